"""Connecting the user's apps: their config files, hooks, the skill and the desktop shortcut."""
