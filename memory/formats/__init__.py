"""Files in and out: a reader for each format that people bring, and the two exports."""
