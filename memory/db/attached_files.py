"""The copies of attached files. Each is named by its hash, so no user's text is ever part of a path."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies

BLOCK = 384 * 1024

_NAME = re.compile("[0-9a-f]{64}")


def store(blocks: Iterable[bytes]) -> tuple[str, int]:
    """Returns its SHA-256 and its size, once it is on disk."""
    digest, size, folder = hashlib.sha256(), 0, _folder()
    handle, draft = tempfile.mkstemp(prefix=".", dir=private_files.make_folder(folder))
    try:
        with os.fdopen(handle, "wb") as file:
            for block in blocks:
                digest.update(block)
                size += file.write(block)
            file.flush()
            private_files.sync(file.fileno())
        Path(draft).replace(folder / digest.hexdigest())  # This replaces a link, where a write would follow it.
    finally:
        private_files.remove(Path(draft))
    private_files.flush_folder(folder)
    return digest.hexdigest(), size


def find(sha256: str) -> Path | None:
    """The copy. One that was set aside counts, since the delete that did so may have been undone."""
    if not _NAME.fullmatch(sha256):
        return None
    path = _folder() / sha256
    if path.is_file() and not path.is_symlink():
        return path
    return next(copies.folder().glob(f"*-attachment-{sha256}"), None)


def in_place() -> set[str]:
    return {path.name for path in _folder().glob("*") if _NAME.fullmatch(path.name)}


def destroy(sha256: str) -> None:
    while path := find(sha256):
        private_files.remove(path)


def set_aside(sha256: str) -> None:
    """Move it to the safety copies."""
    if (path := find(sha256)) and path.parent == _folder():
        target = copies.new_path(f"attachment-{sha256}")
        private_files.make_folder(target.parent)
        path.replace(target)


def _folder() -> Path:
    folder: Path = settings.DATA_FOLDER / "attachments"
    if folder.is_symlink():
        message = f"{folder} is a link, and FlowState keeps attached files only inside its own folder."
        raise Refusal("flowstate_unavailable", message, "The user has to put a real folder in its place.")
    return folder
