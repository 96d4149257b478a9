"""What the gate checks before a call runs. `validation` is the way in, and none of it needs the database."""
