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
        place = f"{self.repository}@{self.profile}" if self.profile else self.repository
        return f"{place}:{spell(self.key)}"

    @classmethod
    def parse(cls, text: str) -> "Code":
        """Parse a code however it was typed. The part before the key may be missing."""
        place, _, letters = "".join(text.split()).strip("\"'`").rpartition(":")
        if (key := read_spelt(letters)) is None:
            message = "That is no recovery code: a letter is wrong or missing. Nothing was changed."
            raise Refusal("wrong_recovery_code", message, "Compare it with the one that you saved.")
        repository, _, profile = place.partition("@")
        return cls(key, repository, profile)


def spell(key: bytes) -> str:
    """Return the key in groups of letters that a person can copy, with a checksum."""
    return "-".join(re.findall(".{7}", base64.b32encode(key + _checksum(key)).decode()))


def read_spelt(letters: str) -> bytes | None:
    """Return the key however it was typed, or None if a letter is wrong or missing."""
    try:
        decoded = base64.b32decode(re.sub(r"\W", "", letters).upper().translate(_LOOK_ALIKES))
    except ValueError:
        return None
    key = decoded[:KEY_BYTES]
    return key if len(key) == KEY_BYTES and decoded == key + _checksum(key) else None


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
