"""A file compressed and then encrypted with AES-256-GCM, a block at a time.

It starts with MAGIC and a random salt, from which HKDF makes the file's own key. Each block's nonce is its number and
whether it is the last, so that none can be moved, dropped or added unnoticed.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

MAGIC = b"flowstate-offsite 1\n"
SALT, TAG, BLOCK = 32, 16, 1 << 20


class UndecipherableError(Exception):
    pass


def encrypt(pieces: Iterable[bytes], key: bytes) -> Iterator[bytes]:
    salt = os.urandom(SALT)
    cipher = _cipher(key, salt)
    yield MAGIC + salt
    for nonce, block in _with_nonces(in_blocks(_compressed(pieces), BLOCK)):
        yield cipher.encrypt(nonce, block, None)


def decrypt(pieces: Iterable[bytes], key: bytes) -> Iterator[bytes]:
    """Yield the plain bytes. They can be trusted only once this has ended without an error."""
    rest = iter(pieces)
    head = b""
    for piece in rest:
        head += piece
        if len(head) >= len(MAGIC) + SALT:
            break
    if not head.startswith(MAGIC):
        raise UndecipherableError("it is in no format that this FlowState knows")
    salt, first = head[len(MAGIC) :][:SALT], head[len(MAGIC) + SALT :]
    cipher = _cipher(key, salt)
    decompressor = zlib.decompressobj()
    for nonce, block in _with_nonces(in_blocks(chain([first], rest), BLOCK + TAG)):
        try:
            packed = cipher.decrypt(nonce, block, None)
        except InvalidTag:
            raise UndecipherableError("it has been changed or cut short") from None
        while packed:
            yield decompressor.decompress(packed, BLOCK)
            packed = decompressor.unconsumed_tail
    yield decompressor.flush()
    if not decompressor.eof:
        raise UndecipherableError("it has been cut short")


def in_blocks(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        while len(buffer) >= size:
            yield bytes(buffer[:size])
            del buffer[:size]
    if buffer:
        yield bytes(buffer)


def _cipher(key: bytes, salt: bytes) -> AESGCM:
    return AESGCM(HKDF(SHA256(), 32, salt, MAGIC).derive(key))


def _compressed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(3)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


def _with_nonces(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    for number, (block, following) in enumerate(pairwise(chain(blocks, [b""]))):
        yield number.to_bytes(11) + (b"\0" if following else b"\1"), block
