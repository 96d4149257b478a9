"""`flowstate hook`: the brief, handed to an app when a session starts."""
