"""The manual's reference pages, written from what the code declares."""
