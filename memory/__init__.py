"""What is known: projects, their records, and the journal of every write."""
