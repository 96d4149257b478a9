"""The database itself, on either engine: opening, migrating, filling and copying it, and the copies kept elsewhere."""
