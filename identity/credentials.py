"""Secrets at rest: in the system's credential store, or in an owner-only file where there is none."""

import logging
import secrets
from functools import cache
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from identity import private_files
from identity.refusal import Refusal

logger = logging.getLogger(__name__)

KEYRING_SERVICE = "flowstate"


def file_for(name: str) -> Path:
    folder: Path = settings.DATA_FOLDER / "credentials"
    return folder / name


def lock() -> FileLock:
    """Hold this while deciding whether to make a secret, so that two processes do not each make their own."""
    private_files.make_folder(file_for(".lock").parent)
    return FileLock(file_for(".lock"), mode=0o600)


def save(name: str, secret: str) -> None:
    import keyring  # Slow to import, and most processes never need it.

    # A random account name keeps data folders apart, and still fits after the folder has been moved.
    marker = file_for(f"{name}.keyring")
    account = f"{name}-{secrets.token_hex(6)}"
    try:
        keyring.set_password(KEYRING_SERVICE, account, secret)
        # A keyring that has been switched off accepts everything and keeps nothing.
        kept = keyring.get_password(KEYRING_SERVICE, account) == secret
    except Exception as error:  # noqa: BLE001 - each system's backend raises its own types
        logger.info("The credential store did not take %s (%s); using a file.", name, type(error).__name__)
        kept = False
    if kept:
        private_files.write(marker, account)
        file_for(name).unlink(missing_ok=True)
    else:
        private_files.write(file_for(name), secret)
        marker.unlink(missing_ok=True)


def load(name: str) -> str:
    """The secret, or "" if none was saved. One that is saved but out of reach is a refusal, never "none"."""
    account = private_files.read(file_for(f"{name}.keyring"))
    if not account:
        return private_files.read(file_for(name))

    import keyring

    out_of_reach = Refusal(
        "credential_unavailable",
        f"The {name} is kept in the system's credential store, which is locked, out of reach or no longer has it.",
        "Unlock the store and try again from your desktop session.",
    )
    try:
        secret = keyring.get_password(KEYRING_SERVICE, account)
    except Exception as error:
        raise out_of_reach from error
    if not secret:
        raise out_of_reach
    return secret


@cache
def signing_key() -> str:
    """Django's SECRET_KEY. Always a file: the service needs it where no credential store can be reached."""
    path = file_for("signing-key")
    with lock():
        if not private_files.read(path):
            private_files.write(path, secrets.token_urlsafe(50))
    return private_files.read(path)
