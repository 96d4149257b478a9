"""The files that a name stands for. Every look at the disk is bounded, and none opens a network share."""

# ruff: noqa: PTH112, PTH114, PTH118, PTH119, PTH206 - pathlib is slower, and raises on names that a model may well send.

import fnmatch
import ntpath
import os
import posixpath
import sys
from collections import deque
from itertools import islice

from memory.git import paths

MOST_ENTRIES = 5_000
MOST_NAMES = 200
_DEEPEST = 64
_LONGEST_GLOB = 1_000
REBUILT = {"node_modules", ".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".next"}
"""Folders that tools fill. The `package.json` of a dependency is not the one that a guard means."""

BUILT = {"build", "dist", "target"}
"""Folders that tools usually fill, but which can hold source too."""


def full_path(name: str, folder: str, platform: str = sys.platform) -> str:
    system = ntpath if platform == "win32" else posixpath
    if platform == "win32" or ":" in name or ":" in folder:  # Otherwise a hook is spared two regular expressions.
        name, folder = paths.to_native(name, platform), paths.to_native(folder, platform)
    name = name.strip().replace("\0", "")
    if name[:2] in ("~", "~/", "~\\"):
        name = system.expanduser("~") + name[1:]
    return str(system.normpath(system.join(folder, name)))


def shell_path(word: str, folder: str) -> str:
    """Return a word's full path. One that starts with an unknown value, as `$BACKUPS/.env` does, is in no project."""
    first, slash, _ = word.partition("/")
    if first.startswith("$") and slash and not exists(os.path.join(folder, first)):
        folder = os.sep
    return full_path(word, folder)


def real_path(path: str) -> str:
    if path.count(os.sep) > _DEEPEST or paths.is_on_network(path):
        return path
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return path


def is_folder(path: str) -> bool:
    return not paths.is_on_network(path) and os.path.isdir(path)


def exists(path: str) -> bool:
    return not paths.is_on_network(path) and os.path.lexists(path)


def with_braces_expanded(word: str) -> list[str]:
    """Return `a.py` and `b.py` for `{a,b}.py`. Ranges and nested braces stay as they are."""
    if "," not in word or len(word) > paths.LIMIT:
        return [word]
    first, *pieces = word.split("{")
    words = [first]
    for piece in pieces:
        inside, closed, after = piece.partition("}")
        endings = [choice + after for choice in inside.split(",")] if closed and "," in inside else ["{" + piece]
        words = list(islice((start + ending for start in words for ending in endings), MOST_NAMES))
    return words


class Look:
    """One command's look at the disk, which ends after a number of entries."""

    def __init__(self, entries: int) -> None:
        self.entries_left = entries

    def expand(self, path: str) -> list[str]:
        """Return the paths that a glob names, or the path itself if there are none, as a shell does."""
        if not _is_glob(path) or len(path) > _LONGEST_GLOB or exists(path):
            return [path]
        first, *parts = path.split(os.sep)
        found = [first + os.sep]
        for part in parts:
            if _is_glob(part):
                found = [path for folder in found for path in self._fitting(folder, part)][:MOST_NAMES]
            else:
                found = [os.path.join(folder, part) for folder in found]
        return sorted(filter(exists, found)) or [path]

    def below(self, top: str) -> list[str]:
        """Return what a folder holds, named from that folder, nearest first."""
        found = []
        folders = deque([""])
        if paths.is_on_network(top) or os.path.islink(top) or os.path.basename(top) in REBUILT:
            return []
        while folders:
            folder = folders.popleft()
            for entry in self._entries(os.path.join(top, folder)):
                found.append(folder + entry.name)
                if entry.name not in REBUILT and entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                    folders.append(folder + entry.name + os.sep)
        return found

    def _fitting(self, folder: str, glob: str) -> list[str]:
        shown = (entry for entry in self._entries(folder) if glob.startswith(".") or not entry.name.startswith("."))
        return [entry.path for entry in shown if entry.name == glob or fnmatch.fnmatch(entry.name, glob)]

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if self.entries_left <= 0 or paths.is_on_network(folder):
            return []
        try:
            with os.scandir(folder) as listing:
                entries = list(islice(listing, self.entries_left))
        except (OSError, ValueError):
            entries = []
        self.entries_left -= len(entries) + 1
        return entries


def _is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text
