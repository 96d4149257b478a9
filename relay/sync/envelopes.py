"""The wrapping of every file on the carrier. All its cryptography is libsodium's, through PyNaCl.

    MAGIC · the writer's public key · an Ed25519 signature of all that follows
    a line of JSON: the format, the file's name and the id of the key
    the content, compressed and then encrypted with XChaCha20-Poly1305

This much, and a card's header, must stay the same in every format, so that a newer one is known for what it is, and
cannot be faked.
"""

import hashlib
import json
from typing import Any, NamedTuple

import zstandard
from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.secret import Aead
from nacl.signing import SigningKey, VerifyKey

FORMAT = 1
"""Raise this when a line gains anything that an older FlowState would not understand, such as a model's field."""
MAGIC = b"flowstate-sync\n"
PUBLIC_KEY_BYTES = 32
MALFORMED = "is whole, but has content that FlowState does not write"


class UnreadableError(Exception):
    """Its text completes the sentence "The file …"."""


class Envelope(NamedTuple):
    """A file whose signature holds. That says who wrote it, and nothing about whether they may."""

    public_key: str
    header: dict[str, Any]
    ciphertext: bytes

    @property
    def writer(self) -> str:
        return computer_id(self.public_key)

    def open(self, key: bytes) -> bytes:
        try:
            return zstandard.decompress(Aead(key).decrypt(self.ciphertext, bytes.fromhex(self.public_key)))
        except (CryptoError, ValueError, zstandard.ZstdError):
            raise UnreadableError("was not encrypted with this memory's key") from None


def computer_id(public_key: str) -> str:
    return hashlib.sha256(bytes.fromhex(public_key)).hexdigest()[:16]


def check_public_key(public_key: str) -> str:
    """Return it as it is written everywhere, or raise ValueError if no key could be wrapped for it."""
    try:
        key = VerifyKey(bytes.fromhex(public_key))
        key.to_curve25519_public_key()
    except CryptoError:
        raise ValueError("It is no public key.") from None
    return bytes(key).hex()


def key_id(key: bytes) -> str:
    return hashlib.sha256(b"id of a sync key" + key).hexdigest()[:8]


def seal(name: str, content: bytes, key: bytes, writer: SigningKey, **header: object) -> bytes:
    public_key = bytes(writer.verify_key)
    line = json.dumps({"format": FORMAT, "name": name, "key": key_id(key), **header}).encode()
    # With the public key as associated data, nobody can pass another's ciphertext off as their own.
    ciphertext = Aead(key).encrypt(zstandard.compress(content), public_key)
    return MAGIC + public_key + bytes(writer.sign(line + b"\n" + ciphertext))


def verify(data: bytes) -> Envelope:
    if not data.startswith(MAGIC) and not MAGIC.startswith(data):
        raise UnreadableError("is not one of FlowState's")
    public_key = data[len(MAGIC) :][:PUBLIC_KEY_BYTES]
    try:
        line, _, ciphertext = VerifyKey(public_key).verify(data[len(MAGIC) + PUBLIC_KEY_BYTES :]).partition(b"\n")
        header = json.loads(line)
        if [type(header[name]) for name in ("format", "name", "key")] != [int, str, str]:
            raise TypeError
    except (CryptoError, ValueError, TypeError, KeyError, RecursionError):
        raise UnreadableError("is damaged, or has not been copied whole yet") from None
    return Envelope(public_key.hex(), header, ciphertext)


def wrap_key(key: bytes, public_key: str) -> str:
    """Encrypt the key for one computer alone."""
    return SealedBox(VerifyKey(bytes.fromhex(public_key)).to_curve25519_public_key()).encrypt(key).hex()


def unwrap_key(wrapped: str, reader: SigningKey) -> bytes:
    try:
        return SealedBox(reader.to_curve25519_private_key()).decrypt(bytes.fromhex(wrapped))
    except (CryptoError, ValueError):
        raise UnreadableError("has a damaged key") from None
