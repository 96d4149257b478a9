"""`flowstate hook`: the brief when a chat starts, and later the records that bear on its work."""
