"""Rules for text itself, with no database: limits, names, secrets, and making it harmless."""
