"""Seeing the hooks arrive in the real apps."""
