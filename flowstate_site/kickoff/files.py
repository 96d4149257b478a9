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
from itertools import count
from pathlib import Path

from flowstate_site.lib import decoding, private_files
from flowstate_site.lib.refusal import Refusal

MOST_BYTES = 2_000_000
NOTE = "Written by FlowState, which leaves it alone once you edit it."

_DIGEST = re.compile(rf"(?<={re.escape(NOTE)} )[0-9a-f]{{16}}")


def read(path: Path) -> str | None:
    """None if there is none. Raises OSError or ValueError."""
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
    """As open to others as the folder is: unlike the memory, these are the project's, and get committed."""
    try:
        nearest = next(each for each in path.parents if each.exists()).stat()
        for folder in reversed([each for each in path.parents if not each.exists()]):
            folder.mkdir()
            folder.chmod(stat.S_IMODE(nearest.st_mode))
        like = path.stat() if path.exists() else os.stat_result((nearest.st_mode & 0o664, *nearest[1:]))
        private_files.write(path, text.encode(errors="replace"), like=like)
    except OSError as error:
        raise _unwritable(path, error) from error


def check_writable(path: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=next(each for each in path.parents if each.exists())).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def is_free(folder: Path, name: str) -> bool:
    """Whether there is no such file, or it is ours and as we left it. A link may lead anywhere, so none is followed."""
    path = folder / name
    with suppress(OSError, ValueError):
        if any(each.is_symlink() or each.is_file() for each in path.parents if folder in each.parents):
            return False
        return (text := read(path)) is None or _is_ours(text)
    return False


def is_ours(path: Path) -> bool:
    return path.is_file() and is_free(path.parent, path.name)


def put(folder: Path, name: str, content: str | dict[str, object]) -> bool:
    """False if that place is the user's."""
    if not is_free(folder, name):
        return False
    mark = f"{NOTE} {'0' * 16}"
    if isinstance(content, str):
        text = f"<!-- {mark} -->\n{content.strip()}\n"
    else:
        text = json.dumps({"generated": mark, **content}, indent=2, ensure_ascii=False) + "\n"
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    if (text := _DIGEST.sub(_digest_of(text), text, count=1)) != read(folder / name):
        write(folder / name, text)
    return True


def free_name(folder: Path, name: str) -> str:
    """For what has been paid for, and so must go somewhere."""
    stem, _, ending = name.rpartition(".")
    for number in count(1):
        if is_free(folder, candidate := f"{stem}-{number}.{ending}" if number > 1 else name):
            return candidate
        if not os.path.lexists(folder / candidate) or number == 100:
            break
    message = f"Cannot write {folder / name}: its folder is a file or a link, or is full of such names."
    raise Refusal("bad_request", message, "Move that out of the way.")


def content_of(folder: Path, name: str) -> str:
    """Without our mark, and whoever's it is by now. Nothing from outside the folder."""
    with suppress(OSError, ValueError):
        if (folder / name).resolve().is_relative_to(folder) and (text := read(folder / name)):
            return re.sub(rf"\A<!-- {re.escape(NOTE)} \w+ -->\n", "", text).strip()
    return ""


def _unwritable(path: Path, error: OSError) -> Refusal:
    return Refusal("bad_request", f"Cannot write {path}: {error.strerror}.", "Mend that, and run it again.")


def _is_ours(text: str) -> bool:
    return bool((found := _DIGEST.search(text)) and found[0] == _digest_of(text))


def _digest_of(text: str) -> str:
    """The same after git, or an editor, has changed the line endings."""
    return hashlib.sha256(_DIGEST.sub("", text, count=1).strip().encode(errors="replace")).hexdigest()[:16]
