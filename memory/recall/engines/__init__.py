"""The search index on each database engine. `recall.index` is the only way to it."""
