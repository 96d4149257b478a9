"""The place through which the computers exchange files. It is trusted with nothing, not even to keep them."""

import re
from pathlib import Path

from flowstate_site.lib import private_files
from relay.sync.carriers.base import Carrier
from relay.sync.carriers.folder import FolderCarrier
from relay.sync.carriers.git import GitCarrier

# The second form is SSH's host:path. A single letter before the colon is a drive of Windows.
_REMOTE = re.compile(r"[a-z][a-z0-9+]*://.+|[^/\\:]{2,}:.+")


def resolve(typed: str) -> str:
    """Return the place as it is stored: a remote's address, or an absolute path."""
    typed = typed.strip()
    return typed if _REMOTE.fullmatch(typed) else str(private_files.expand_user(typed).resolve())


def is_git(place: str) -> bool:
    is_bare_repository = Path(place, "HEAD").is_file() and Path(place, "objects").is_dir()
    return bool(_REMOTE.fullmatch(place)) or is_bare_repository


def at(place: str, *, is_git: bool, workspace: Path) -> Carrier:
    """Return the carrier. `workspace` is a folder of this computer's that it may use."""
    return GitCarrier(place, workspace) if is_git else FolderCarrier(Path(place))
