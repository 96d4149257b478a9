"""The one process that serves a database: its start, its ports, its jobs and its watchers."""
