"""Starting a project: an interview, and steps that fill its memory. The only part that ever calls a model."""
