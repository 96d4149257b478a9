"""The place through which the computers exchange files. It is trusted with nothing, not even to keep them."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from relay.sync.carriers.base import Carrier
from relay.sync.carriers.folder import FolderCarrier
from relay.sync.carriers.git import GitCarrier
from relay.sync.carriers.git_objects import is_repository

# This is a URL, or SSH's host:path. A single letter before the colon is a drive of Windows.
_REMOTE = re.compile(r"[^/\\:]{2,}:.+")
_NAME_ANOTHER = "Name a folder that Dropbox, iCloud or Syncthing carries, or the address of a git remote."


def resolve(typed: str) -> str:
    """Return the place as it is stored: a remote's address, or an absolute path. Refuse one that would not do."""
    typed = typed.strip()
    if not typed or typed.startswith("-"):
        raise Refusal("bad_request", "A place cannot be empty, or begin with a dash.", _NAME_ANOTHER)
    if _REMOTE.fullmatch(typed):
        _check_address(typed)
        return typed
    path = private_files.expand_user(typed).resolve()
    if path.is_relative_to(settings.DATA_FOLDER.resolve()):
        raise Refusal("bad_request", f"{path} is in the data folder, which stays on this computer.", _NAME_ANOTHER)
    if (path / ".git").exists():
        message = f"{path} is the working folder of a git repository, and nothing would commit or push files in it."
        raise Refusal(
            "bad_request", message, "Name the address of its remote, or a bare repository, or another folder."
        )
    if path.suffix == ".git" and not is_repository(path):
        raise Refusal("bad_request", f"{path} is no git repository.", "Make it with `git init --bare`, and try again.")
    return str(path)


def is_git(place: str) -> bool:
    return bool(_REMOTE.fullmatch(place)) or is_repository(Path(place))


def at(place: str, *, is_git: bool, workspace: Path) -> Carrier:
    """Return the carrier. `workspace` is a folder of this computer's that it may use."""
    return GitCarrier(place, workspace) if is_git else FolderCarrier(Path(place))


def _check_address(address: str) -> None:
    """Refuse a URL in which git would take a part of the password for the host, and so quote it in its errors."""
    try:
        parts = urlsplit(address)
        is_plain = parts.port != 0 and not re.search(r"@.*@|\s", parts.netloc)
    except ValueError:
        is_plain = False
    if not is_plain:
        next_step = (
            "Leave the password to git's credential helper, or write its signs as in a URL: %40 for @, %2F for /."
        )
        raise Refusal("bad_request", "Git would misread that address.", next_step)
