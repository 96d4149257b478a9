"""Search by meaning. It is optional: only `current` may be imported where its packages might be missing."""
