"""Keeping the data closed to other users, after a copy or an unpacked archive has opened it."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from flowstate_site.lib import folder_contents, home, options

OTHERS = stat.S_IRWXG | stat.S_IRWXO


def is_shared(folder: Path) -> bool:
    """Return whether the folder serves much besides FlowState, so that closing all of it would do harm."""
    return Path.home().resolve().is_relative_to(folder) or bool(folder.stat().st_mode & stat.S_ISVTX)


def data_paths(*, with_strangers: bool) -> list[Path]:
    """Return the data folder with what is in it, and the database wherever it lies.

    A folder that also holds files of other programs is itself left out, with those, unless `with_strangers`.
    """
    folder, database = home.data_folder(), options.database_file()
    paths = [path for end in ("", "-wal", "-shm") if (path := database.with_name(database.name + end)).exists()]
    if folder.is_dir():
        ours = [path for pattern in folder_contents.ENTRIES for path in folder.glob(pattern)]
        is_all_ours = with_strangers or set(folder.iterdir()) <= {*ours, *paths}
        paths += [folder] if is_all_ours and not is_shared(folder) else ours
    return list(dict.fromkeys(inner for path in paths for inner in tree(path)))


def tree(top: Path) -> Iterator[Path]:
    yield top
    if not top.is_symlink():
        for folder, folders, files in os.walk(top):
            yield from (Path(folder, name) for name in [*folders, *files])


def open_to_others(paths: Iterable[Path]) -> list[Path]:
    """Return the paths that other users can get at. Links are left out, since their targets may be anywhere."""
    if os.name != "posix":
        return []  # On Windows a mode says nothing.
    found = []
    for path in paths:
        with suppress(OSError):  # The path has gone meanwhile.
            mode = path.lstat().st_mode
            if mode & OTHERS and not stat.S_ISLNK(mode):
                found.append(path)
    return found


def close(paths: list[Path]) -> str:
    """Close the paths. Returns one warning for all that stay open, or "" if none does."""
    for path in paths:
        with suppress(OSError):  # A path that stays open is reported below.
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~OTHERS)
    if not (still_open := open_to_others(paths)):
        return ""
    return (
        f"{first_of(still_open)} cannot be closed to other users: the drive keeps no permissions, or they are "
        "another user's. FlowState works all the same, but anyone who can read there can read your memory."
    )


def first_of(paths: list[Path]) -> str:
    return f"{paths[0]} and {len(paths) - 1} more" if len(paths) > 1 else str(paths[0])


def close_our_own() -> str:
    return close(open_to_others(data_paths(with_strangers=False)))
