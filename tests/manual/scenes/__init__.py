"""What a page needs before its examples, in a file named after the page."""
