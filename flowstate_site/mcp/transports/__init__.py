"""The two ways in: HTTP, with its sign-in and rate limits, and the stream from a shim."""
