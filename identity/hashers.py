from django.contrib.auth import hashers


class Passphrase(hashers.ScryptPasswordHasher):  # type: ignore[name-defined, misc]  # The stubs lack it.
    work_factor = 2**17
    parallelism = 1
    maxmem = 256 * 1024 * 1024
    salt_entropy = 120  # With Django's 128, the whole would be one character too long for its column.


class RandomSecret(hashers.PBKDF2PasswordHasher):
    """Hashes an OAuth app's secret, which is too long to guess. A slow hash would only let strangers burn CPU."""

    algorithm = "pbkdf2_random"
    iterations = 1
