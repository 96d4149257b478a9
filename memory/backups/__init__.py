"""Backing up and restoring: each day, each night, off-site and in git."""
