"""One memory on several computers, through a folder or a git remote. Start at `rounds.py`."""
