"""Plumbing that knows nothing of memories. Every other package may import it."""
