"""Learning of a newer release, and moving to it and back."""
