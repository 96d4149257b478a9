"""Search by meaning. Its packages are optional, so only `current` imports `model` and `vectors`, and only on demand."""
