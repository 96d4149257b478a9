"""The processes: a small shim for each app window, and one service for each database."""
