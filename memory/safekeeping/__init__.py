"""The database as a file: opening, migrating and copying it. Specific to SQLite."""
