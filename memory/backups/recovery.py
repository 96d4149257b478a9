"""The key of the off-site copy, and the recovery code that carries it to another computer."""

import base64
import hashlib
import os
import re
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity import credentials

NAME = "offsite-key"
KEY_BYTES, CHECK_BYTES = 32, 3
ENTER = "If it is lost there, put it back with `flowstate offsite key --enter`."

_LOOK_ALIKES = str.maketrans("018", "OIB")


class Code(NamedTuple):
    key: bytes
    repository: str = ""
    """The repository is written as OWNER/NAME."""
    profile: str = ""

    def __str__(self) -> str:
        letters = base64.b32encode(self.key + _checksum(self.key)).decode()
        place = f"{self.repository}@{self.profile}" if self.profile else self.repository
        return f"{place}:{'-'.join(re.findall('.{7}', letters))}"

    @classmethod
    def parse(cls, text: str) -> "Code":
        """Parse a code however it was typed. The part before the key may be missing."""
        place, _, letters = "".join(text.split()).strip("\"'`").rpartition(":")
        try:
            decoded = base64.b32decode(re.sub(r"\W", "", letters).upper().translate(_LOOK_ALIKES))
        except ValueError:
            decoded = b""
        key = decoded[:KEY_BYTES]
        if len(key) < KEY_BYTES or decoded != key + _checksum(key):
            message = "That is no recovery code: a letter is wrong or missing. Nothing was changed."
            raise Refusal("wrong_recovery_code", message, "Compare it with the one that you saved.")
        repository, _, profile = place.partition("@")
        return cls(key, repository, profile)


def fingerprint(key: bytes) -> str:
    return hashlib.sha256(b"fingerprint" + key).hexdigest()[:16]


def is_saved() -> bool:
    """Return whether there is a key, whether or not it can be read."""
    return credentials.is_in_store(NAME) or credentials.file_for(NAME).exists()


def load() -> bytes:
    try:
        key = bytes.fromhex(credentials.load(NAME))
    except Refusal as refusal:
        raise Refusal(refusal.code, refusal.message, f"{refusal.next_step} {ENTER}") from refusal
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        message = "The key of the off-site copy is missing, empty or damaged. No new one takes its place."
        raise Refusal("credential_unavailable", message, ENTER)
    return key


def load_or_make() -> bytes:
    with credentials.lock():
        if not is_saved():
            credentials.save(NAME, os.urandom(KEY_BYTES).hex())
    return load()


def save(key: bytes) -> None:
    """Store the key. The caller has made sure that it replaces none that the present repository's copy needs."""
    with credentials.lock():
        credentials.save(NAME, key.hex())


def _checksum(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:CHECK_BYTES]
