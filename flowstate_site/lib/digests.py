"""BLAKE2b, for the processes that have to start quickly."""

try:
    from _blake2 import blake2b  # What hashlib itself uses. Importing that loads OpenSSL, 4 MB for every window.
except ImportError:
    from hashlib import blake2b


def short_name(data: bytes) -> str:
    return blake2b(data, digest_size=6).hexdigest()


def keyed(data: bytes, key: bytes) -> str:
    return blake2b(data, key=key, digest_size=32).hexdigest()
