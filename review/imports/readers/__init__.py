"""A module for each format, with its `NAME`, `recognises` and `read`. `formats.recognition` lists them."""
