"""A large project is deleted, cleared and brought back a chunk at a time. Here a handful of rows counts as large."""
