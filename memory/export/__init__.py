"""Writing the memory out, as JSON Lines or as Markdown."""
