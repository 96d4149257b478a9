"""The commands and paths that a hard rule forbids. A hook loads this, so it needs only the standard library."""
