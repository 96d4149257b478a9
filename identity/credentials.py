"""Secrets at rest: in the system's credential store, or in an owner-only file where there is none."""

import logging
import secrets
from contextlib import suppress
from enum import StrEnum
from functools import cache
from pathlib import Path

from django.apps import apps
from django.conf import settings
from filelock import FileLock

from flowstate_site.lib import home, private_files
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal

logger = logging.getLogger(__name__)

KEYRING_SERVICE = "flowstate"
SIGNING_KEY = "signing-key"
REFUSED = ".keychain-broken"
# What macOS answers where it has no keychain to show, as over SSH or in a sandbox.
MACOS_OUT_OF_REACH = ("-25291", "-25307", "-25308")


class Store(StrEnum):
    WORKS = "works"
    OUT_OF_REACH = "is not there, or cannot be reached from here"
    REFUSED = "refused to keep a secret"


def file_for(name: str) -> Path:
    folder: Path = settings.DATA_FOLDER / "credentials"
    return folder / name


def lock() -> FileLock:
    """Hold this while deciding whether to make a secret, so that two processes do not each make their own."""
    private_files.make_folder(file_for(".lock").parent)
    return FileLock(file_for(".lock"), mode=0o600)


def save(name: str, secret: str) -> None:
    # A random account name keeps data folders apart, and still fits after the folder has been moved. The entry that
    # this one replaces stays in the store, since a copy of the folder may still name it.
    marker = file_for(f"{name}.keyring")
    account = "-".join(part for part in (name, home.ensure_folder_id(), secrets.token_hex(6)) if part)
    if not file_for(REFUSED).exists() and _try_store(account, secret) is Store.WORKS:
        private_files.write(marker, account)
        private_files.remove(file_for(name))
    else:
        private_files.write(file_for(name), secret)
        private_files.remove(marker)


def load(name: str) -> str:
    """Return the secret, or "" if none was saved. One that is saved but out of reach raises a refusal."""
    account = private_files.read(file_for(f"{name}.keyring"))
    if not account:
        return private_files.read(file_for(name))

    import keyring  # Slow to import, and most processes never need it.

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


def is_in_store(name: str) -> bool:
    return file_for(f"{name}.keyring").exists()


def in_files() -> list[str]:
    """Return the names of the secrets that lie in files for want of a store."""
    return sorted(path.name for path in file_for("").glob("*") if "." not in path.name and path.name != SIGNING_KEY)


def state() -> Store:
    """Find out whether the store works. Nothing is written, since that could make the store ask the user."""
    import keyring

    if file_for(REFUSED).exists():
        return Store.REFUSED
    try:
        keyring.get_password(KEYRING_SERVICE, "probe")
    except Exception:  # noqa: BLE001 - each system's backend raises its own types
        return Store.OUT_OF_REACH
    return Store.WORKS if keyring.get_keyring().priority > 0 else Store.OUT_OF_REACH


def retry() -> Store:
    """Forget a refusal and, if the store works now, move the secrets from their files into it."""
    import keyring

    with lock():
        private_files.remove(file_for(REFUSED))
        outcome = _try_store("probe", secrets.token_hex(6))
        if outcome is Store.WORKS:
            with suppress(keyring.errors.KeyringError):  # It holds nothing of value.
                keyring.delete_password(KEYRING_SERVICE, "probe")
            for name in in_files():
                save(name, load(name))
    return outcome


@cache
def signing_key() -> str:
    """Return Django's SECRET_KEY. It is always a file: the service needs it where no store can be reached.

    Servers that share a database all take the key of the first one.
    """
    path = file_for(SIGNING_KEY)
    with lock():
        if not private_files.read(path):
            private_files.write(path, secrets.token_urlsafe(50))
    if is_postgres():
        shared = apps.get_model("identity", "SharedValue")  # A joined window loads this module, and no model.
        return str(shared.objects.get_or_create(key=SIGNING_KEY, defaults={"value": private_files.read(path)})[0].value)
    return private_files.read(path)


def _try_store(account: str, secret: str) -> Store:
    """Try to put a secret into the store. A refusal is remembered, so that the user is not asked again and again.

    Being out of reach is not remembered: the next command may well run where the store can be reached.
    """
    import keyring

    try:
        keyring.set_password(KEYRING_SERVICE, account, secret)
        # A keyring that has been switched off accepts everything and keeps nothing.
        return Store.WORKS if keyring.get_password(KEYRING_SERVICE, account) == secret else Store.OUT_OF_REACH
    except Exception as error:  # noqa: BLE001 - each system's backend raises its own types
        logger.info("The credential store did not take a secret (%s).", type(error).__name__)
        is_refusal = isinstance(error, keyring.errors.PasswordSetError | keyring.errors.KeyringLocked)
        if not is_refusal or any(code in str(error) for code in MACOS_OUT_OF_REACH):
            return Store.OUT_OF_REACH
        private_files.write(file_for(REFUSED), type(error).__name__)
        return Store.REFUSED
