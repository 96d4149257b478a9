"""Taking in the changes that another memory has made, for sync and for an import alike. Start at `merge.py`."""
