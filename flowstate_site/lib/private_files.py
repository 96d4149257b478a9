"""Files that only the owner can read. Standard library only, because the shim uses it too."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from flowstate_site.lib.refusal import Refusal

T = TypeVar("T")

PATIENCE_SECONDS = 1


def expand_user(text: str) -> Path:
    """Expand a leading ~. `Path.expanduser` would raise on the name of a user who is not there."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def with_retries(
    act: Callable[[], T], *, on: type[Exception] = PermissionError, seconds: float = PATIENCE_SECONDS
) -> T:
    """Call `act`, and again for a while if it raises `on`.

    The default is for Windows, which refuses to touch a file while another process reads or scans it.
    """
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(on):
            return act()
        time.sleep(0.02)
    return act()


def make_folder(folder: Path) -> Path:
    """Create the folder and any missing parent, each closed to other users."""
    try:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
            missing.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise Refusal(
            "flowstate_unavailable",
            f"Cannot create the folder {folder}: {cause}.",
            "Mend that, or set FLOWSTATE_HOME to another folder.",
        ) from error
    return folder


def write(path: Path, content: str | bytes, *, like: os.stat_result | None = None) -> None:
    with writing(path, like=like) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def writing(path: Path, *, like: os.stat_result | None = None) -> Iterator[BinaryIO]:
    """Replace the file in one step, so that a reader or a crash finds the old text or the new, never a part.

    The new file gets the owner and permissions of `like`, where the drive has such things.
    """
    draft = make_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            sync(file.fileno())
        if like:
            with suppress(OSError, AttributeError):  # Windows has no chown.
                os.chown(draft, like.st_uid, like.st_gid)
            with suppress(OSError):
                draft.chmod(stat.S_IMODE(like.st_mode))
        with_retries(lambda: draft.replace(path))
    finally:
        remove(draft)


def sync(descriptor: int) -> None:
    """Wait until the file is on the disk. On macOS, `fsync` alone leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Some drives, such as those on a network, refuse this.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut. Windows and some drives cannot, and do without."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            sync(handle)
        finally:
            os.close(handle)


def copy_as(path: Path, name: str) -> Path:
    """Copy the file beside itself, and never over an earlier copy."""
    copy = unused_path(path.with_name(name))
    write(copy, with_retries(path.read_bytes))
    return copy


def unused_path(path: Path) -> Path:
    """Return the path, with a number after it if it is taken."""
    free, number = path, 1
    while os.path.lexists(free):
        number += 1
        free = path.with_name(f"{path.name}-{number}")
    return free


def remove(path: Path) -> None:
    with_retries(lambda: path.unlink(missing_ok=True))


def remove_tree(folder: Path) -> None:
    import shutil  # The hooks load this module, and would feel that import.

    for path in folder.rglob("*"):
        if path.is_file():
            path.chmod(0o600)  # Git's objects are read-only, and Windows deletes no such file.
    shutil.rmtree(folder, ignore_errors=True)


def read(path: Path) -> str:
    """Return the text of one of our own files without surrounding white space, or "" if there is no such file."""
    try:
        return with_retries(lambda: path.read_text(encoding="utf-8-sig", errors="replace")).strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
