"""The bearer token that apps send to /mcp.

Its hash lies in a file of its own, so that checking a request never opens the credential store. That store may be
locked, may show a dialog, or may be out of reach of a service that an app started.
"""

import hashlib
import hmac
import secrets

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from identity import credentials

NAME = "shared-token"
SHORTEST = 16


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def accepts(token: str) -> bool:
    expected = digest(settings.SHARED_TOKEN) if settings.SHARED_TOKEN else _stored_digest()
    return hmac.compare_digest(digest(token).encode(), expected.encode())


def exists() -> bool:
    return bool(settings.SHARED_TOKEN or _stored_digest())


def ensure() -> None:
    """Make the token unless there is one."""
    with credentials.lock():
        if not exists():
            _make()


def reveal() -> str:
    ensure()
    try:
        token: str = settings.SHARED_TOKEN or credentials.load(NAME)
    except Refusal as refusal:
        next_step = f"{refusal.next_step} If this folder came from another computer, run `flowstate token reset`."
        raise Refusal(refusal.code, refusal.message, next_step) from refusal
    if not accepts(token):
        raise Refusal(
            "credential_unavailable",
            "The stored token is missing or was altered.",
            "Make a new one with `flowstate token reset`.",
        )
    return token


def describe_storage() -> str:
    """Say in words where the token is kept, without its value. Raises a refusal if it is lost."""
    if settings.SHARED_TOKEN:
        return "set by FLOWSTATE_TOKEN"
    if not _stored_digest():
        return "not made yet, since no app needs it over stdio"
    reveal()
    if credentials.is_in_store(NAME):
        return "in the system's credential store"
    return f"in the owner-only file {credentials.file_for(NAME)}"


def reset(token: str = "") -> str:
    """Replace the token with this one or a new one. The old one stops working at once."""
    if settings.SHARED_TOKEN:
        raise Refusal("bad_request", "The token in use comes from FLOWSTATE_TOKEN.", "Change or unset that instead.")
    with credentials.lock():
        return _make(token)


def _stored_digest() -> str:
    return private_files.read(credentials.file_for(f"{NAME}.sha256"))


def _make(token: str = "") -> str:
    token = token or f"fs_st_{secrets.token_urlsafe(32)}"
    credentials.save(NAME, token)
    private_files.write(credentials.file_for(f"{NAME}.sha256"), digest(token))
    return token
