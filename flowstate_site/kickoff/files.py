"""Writing into the user's project without ever losing a word of theirs.

A file of ours carries a digest of itself. So it is known again in any clone, and any edit makes it the user's.
"""

import hashlib
import json
import os
import re
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from flowstate_site.lib import decoding, private_files
from flowstate_site.lib.refusal import Refusal

MOST_BYTES = 2_000_000
NOTE = "Written by FlowState, which leaves it alone once you edit it."

_DIGEST = re.compile(rf"(?<={re.escape(NOTE)} )[0-9a-f]{{16}}")


def read(path: Path) -> str | None:
    """Return a plain file's text, or None if there is no such file. Raises OSError or ValueError."""
    try:
        found = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(found.st_mode):
        raise ValueError("it is a link, or no plain file")
    if found.st_size > MOST_BYTES:
        raise ValueError(f"it has more than {MOST_BYTES // 10**6} MB")
    with path.open("rb") as file:
        return decoding.reader(file).read().lstrip("\ufeff")


def write(path: Path, text: str) -> None:
    """Write a file as open to others as its folder is: unlike the memory, it is the project's, and gets committed."""
    try:
        nearest = next(parent for parent in path.parents if parent.exists()).stat()
        for folder in reversed([parent for parent in path.parents if not parent.exists()]):
            folder.mkdir()
            folder.chmod(stat.S_IMODE(nearest.st_mode))
        # A new file takes its folder's owner and permissions, without the bits that make it executable.
        like = path.stat() if path.exists() else os.stat_result((nearest.st_mode & 0o664, *nearest[1:]))
        private_files.write(path, text.encode(errors="replace"), like=like)
    except OSError as error:
        raise _unwritable(path, error) from error


def check_writable(path: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=next(parent for parent in path.parents if parent.exists())).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def is_free(folder: Path, name: str) -> bool:
    """Return whether there is no such file, or it is ours and unedited. A link may lead anywhere: none is followed."""
    path = folder / name
    with suppress(OSError, ValueError):
        if any(parent.is_symlink() or parent.is_file() for parent in path.parents if folder in parent.parents):
            return False
        return (text := read(path)) is None or _is_ours(text)
    return False


def is_ours(path: Path) -> bool:
    return path.is_file() and is_free(path.parent, path.name)


def write_marked(folder: Path, name: str, content: str | dict[str, object]) -> bool:
    """Write a file with our mark in it, or return False if the file there is the user's."""
    if not is_free(folder, name):
        return False
    mark = f"{NOTE} {'0' * 16}"
    if isinstance(content, str):
        text = f"<!-- {mark} -->\n{content.strip()}\n"
    else:
        text = json.dumps({"generated": mark, **content}, indent=2, ensure_ascii=False) + "\n"
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    text = _DIGEST.sub(_digest_of(text), text, count=1)
    if text != read(folder / name):
        write(folder / name, text)
    return True


def free_name(folder: Path, name: str) -> str:
    """Return the name, with a number if it is the user's: a model's answer has been paid for, and must go somewhere."""
    stem, _, ending = name.rpartition(".")
    for candidate in (name, *(f"{stem}-{number}.{ending}" for number in range(2, 101))):
        if is_free(folder, candidate):
            return candidate
        if not os.path.lexists(folder / candidate):
            break
    message = f"Cannot write {folder / name}: its folder is a file or a link, or is full of such names."
    raise Refusal("bad_request", message, "Move that out of the way.")


def content_of(folder: Path, name: str) -> str:
    """Return a file's text without our mark, or "" if it cannot be read or lies outside the folder."""
    with suppress(OSError, ValueError):
        if (folder / name).resolve().is_relative_to(folder) and (text := read(folder / name)):
            return re.sub(rf"\A<!-- {re.escape(NOTE)} \w+ -->\n", "", text).strip()
    return ""


def _unwritable(path: Path, error: OSError) -> Refusal:
    return Refusal("bad_request", f"Cannot write {path}: {error.strerror}.", "Mend that, and run it again.")


def _is_ours(text: str) -> bool:
    found = _DIGEST.search(text)
    return found is not None and found[0] == _digest_of(text)


def _digest_of(text: str) -> str:
    """Return a digest that stays the same after git, or an editor, has changed the line endings."""
    return hashlib.sha256(_DIGEST.sub("", text, count=1).strip().encode(errors="replace")).hexdigest()[:16]
