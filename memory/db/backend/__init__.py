"""Django's SQLite backend, with the checks that keep it from writing into a file that was replaced."""
