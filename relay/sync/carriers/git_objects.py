"""Clearing up in a repository on this computer that is the user's, and may have branches that are not ours."""

import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from flowstate_site.lib import private_files
from flowstate_site.lib.git import TRANSFER_SECONDS, Git

LOCK_SECONDS = 600
"""Git holds a branch's lock for an instant. One of this age was left by a process that was killed."""


def is_repository(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def local_repository(address: str) -> Git | None:
    path = Path(url2pathname(urlsplit(address).path) if address.startswith("file://") else address)
    return Git(path) if path.is_absolute() and is_repository(path) else None


def held(repository: Git) -> set[str]:
    return set(repository.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def reachable(repository: Git) -> set[str]:
    listed = repository.run("rev-list", "--objects", "--all", "--reflog", seconds=TRANSFER_SECONDS)
    return {line.partition(" ")[0] for line in listed.splitlines()}


def remove_stale_lock(repository: Git, branch: str) -> None:
    lock = repository.folder / f"{branch}.lock"
    with suppress(OSError):
        if abs(time.time() - lock.stat().st_mtime) > LOCK_SECONDS:
            lock.unlink()


def delete(repository: Git, branch: str, objects: set[str]) -> None:
    """Delete these former objects of the branch, unless something still leads to them.

    `git prune` would also take what the user may want to recover, and the objects of a push that is under way.
    """
    repository.attempt("reflog", "expire", "--expire=all", branch)
    if not (dead := (objects & held(repository)) - reachable(repository)):
        return
    folder = repository.folder / "objects"
    _delete_loose(folder, dead)
    if dead & held(repository):
        # This takes unreachable objects out of their packs, and deletes none.
        repository.run("repack", "-A", "-d", "-l", "-q", seconds=TRANSFER_SECONDS)
        _delete_loose(folder, dead)
    if any(folder.glob("info/commit-graph*")):
        repository.run("commit-graph", "write", "--reachable")


def _delete_loose(folder: Path, objects: set[str]) -> None:
    for name in objects:
        path = folder / name[:2] / name[2:]
        with suppress(OSError):
            path.chmod(0o600)  # Git's objects are read-only, and Windows deletes no such file.
        private_files.remove(path)
