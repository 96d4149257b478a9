"""Following a repository that has been renamed or moved.

What tells a repository from a copy of it holds only on this computer, and a hook must never wait for the database. So
that, and where the repository was last seen, is kept in a small file for each tie and capture, outside the journal.
"""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import connection

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.git import checkouts, paths
from memory.git.checkouts import Checkout, Identity
from memory.models import Capture, Folder, snapshots

logger = logging.getLogger(__name__)

MOST_NEIGHBOURS = 500


class Sighting(NamedTuple):
    root: Path
    remote: str
    identity: Identity


def current_path(row: Folder | Capture, candidates: Iterable[Checkout] = ()) -> Path:
    """Return where the row's folder is now, or was last seen. If it has gone, try the candidates and its neighbours."""
    subfolder = row.subfolder if isinstance(row, Folder) else ""
    last = _last_sighting(row)
    root = last.root if last else _root(Path(row.path), subfolder)
    there = checkouts.checkout_at(root)
    if there and _is_still_there(there, row, last):
        remember(row, there)
        return root / subfolder
    if not (last or (isinstance(row, Folder) and row.anchor)):  # A plain folder has nothing to be known by.
        return root / subfolder
    for candidate in chain(candidates, _neighbours(root)):
        if _is_moved_to(candidate, row, last):
            remember(row, candidate)
            return candidate.root / subfolder
    return root / subfolder


def remember(row: Folder | Capture, checkout: Checkout) -> None:
    sighting = Sighting(checkout.root, checkout.remote, checkout.identity)
    if sighting == _last_sighting(row):
        return
    try:
        private_files.write(_file(row), json.dumps([str(sighting.root), sighting.remote, *sighting.identity]))
    except (OSError, Refusal) as error:  # A full disk must not cost the brief. The next look tries again.
        logger.warning("Could not note where the repository of %s is (%s).", row.reference, type(error).__name__)


def was_seen_as(row: Folder | Capture, checkout: Checkout) -> bool:
    """Whether the checkout has the very .git folder last seen, whatever has become of its history and remotes."""
    last = _last_sighting(row)
    return last is not None and last.identity.is_same(checkout.identity)


def forget_all_but(rows: Iterable[Folder | Capture]) -> None:
    """Remove the files of other rows. They are listed before the rows are read, so that a new one is spared."""
    files = set(_folder().glob("*.json"))
    for file in files - {_file(row) for row in rows}:
        private_files.remove(file)


def last_change() -> int:
    """Return a number that changes once any process has seen a repository in a new place."""
    try:
        return _folder().stat().st_mtime_ns
    except OSError:
        return 0


def _is_still_there(there: Checkout, row: Folder | Capture, last: Sighting | None) -> bool:
    """Whether the checkout in the old place is the row's. There, a fresh clone of the same remote will do as well."""
    if last:
        return last.identity.continues_in(there.identity) or last.remote in there.remotes
    return not isinstance(row, Folder) or there.fits(row.remote, row.anchor)


def _is_moved_to(candidate: Checkout, row: Folder | Capture, last: Sighting | None) -> bool:
    if isinstance(row, Folder) and not candidate.fits(row.remote, row.anchor):
        return last is not None and last.identity.is_same(candidate.identity)
    if last:
        return last.identity.continues_in(candidate.identity)
    # The repository moved before it was ever noted. A clone or a copy has the first commit too, but did not make it.
    return isinstance(row, Folder) and candidate.began_with(row.anchor)


def _neighbours(root: Path) -> Iterator[Checkout]:
    """Yield the checkouts where the repository would be if it, or a folder above it, had only been renamed."""
    if paths.is_on_network(root):
        return
    renamed = next((path for path in reversed(root.parents) if not os.path.lexists(path)), root)
    with suppress(OSError):
        for neighbour in islice(renamed.parent.iterdir(), MOST_NEIGHBOURS):
            found = checkouts.checkout_at(neighbour / root.relative_to(renamed))
            if found and found.main_root == found.root and not neighbour.is_symlink():
                yield found


def _root(path: Path, subfolder: str) -> Path:
    return Path(*path.parts[: len(path.parts) - len(Path(subfolder).parts)])


def _last_sighting(row: Folder | Capture) -> Sighting | None:
    try:
        root, remote, *identity = json.loads(private_files.read(_file(row)))
        return Sighting(Path(root), remote, Identity(*identity))
    except (OSError, ValueError, TypeError):  # The file is missing or damaged, and will be written anew.
        return None


def _file(row: Folder | Capture) -> Path:
    return _folder() / f"{snapshots.digest(row.uuid, row.path)}.json"


def _folder() -> Path:
    """Return this database's folder for the files. Several may share a data folder, and each clears away unknowns."""
    return Path(settings.DATA_FOLDER, "repositories", snapshots.digest(connection.settings_dict["NAME"]))
