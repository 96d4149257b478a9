"""Database plumbing that `identity` needs as well as `memory`."""
