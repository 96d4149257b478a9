"""The owner's pages. Each works as a plain form first; htmx then swaps in parts of the same templates."""
