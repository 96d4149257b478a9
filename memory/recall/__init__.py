"""Getting knowledge back: the search index, search, and the brief."""
