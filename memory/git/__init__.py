"""The user's folders and repositories. They are only ever read."""
