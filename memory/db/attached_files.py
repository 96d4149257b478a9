"""The copies of attached files. Each is named by its hash, so no user's text is ever part of a path."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies

BLOCK = 384 * 1024

_NAME = re.compile("[0-9a-f]{64}")


def store(blocks: Iterable[bytes]) -> tuple[str, int]:
    """Write a copy to disk, and return its SHA-256 and its size."""
    folder = _folder()
    digest = hashlib.sha256()
    size = 0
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
    """Return the copy's path. One that was set aside counts, since the delete that did so may have been undone."""
    if not _NAME.fullmatch(sha256):
        return None
    path = _folder() / sha256
    if path.is_file() and not path.is_symlink():
        return path
    return next(copies.folder().glob(f"*-attachment-{sha256}"), None)


def is_intact(sha256: str) -> bool:
    """Return whether the copy can be read and still has the hash that it is named by."""
    try:
        with open_copy(sha256) as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False


def open_copy(sha256: str) -> BufferedReader:
    if (path := find(sha256)) is None:
        raise FileNotFoundError(f"the attached file {sha256} is missing")
    return path.open("rb")


def read_blocks(sha256: str) -> Iterator[bytes]:
    with open_copy(sha256) as file:
        yield from iter(partial(file.read, BLOCK), b"")


def in_place() -> set[str]:
    """Return the hashes of the copies that have not been set aside."""
    return {path.name for path in _folder().glob("*") if _NAME.fullmatch(path.name)}


def destroy(sha256: str) -> None:
    while path := find(sha256):
        private_files.remove(path)


def set_aside(sha256: str) -> None:
    """Move a copy to the safety copies."""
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
