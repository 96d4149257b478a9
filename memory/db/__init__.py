"""The database: opening it safely on either engine, its schema and numbers, and verified copies of it."""
