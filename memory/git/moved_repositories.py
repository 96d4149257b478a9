"""Following a repository that has been renamed or moved.

What tells a repository from a copy of it holds only on this computer, and a hook must never wait for the database. So
that, and where the repository was last seen, is kept in a small file for each tie and capture, outside the journal.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Protocol

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.git import checkouts, paths
from memory.git.checkouts import Checkout, Identity

MOST_NEIGHBOURS = 500


class Followed(Protocol):
    """A stored path, with what is known of its repository. Any of that may be empty."""

    @property
    def path(self) -> str: ...
    @property
    def remote(self) -> str: ...
    @property
    def subfolder(self) -> str: ...
    @property
    def anchor(self) -> str: ...
    @property
    def sighting_file(self) -> Path: ...


class Sighting(NamedTuple):
    root: Path
    remote: str
    identity: Identity


def current_path(row: Followed, candidates: Iterable[Checkout] = ()) -> Path:
    """Return where the row's folder is now, or was last seen. If it has gone, try the candidates and its neighbours."""
    last = _last_sighting(row)
    root = last.root if last else _root(Path(row.path), row.subfolder)
    there = checkouts.checkout_at(root)
    if there and _is_still_there(there, row, last):
        remember(row, there)
        return root / row.subfolder
    if not (last or row.anchor):  # A plain folder has nothing to be known by.
        return root / row.subfolder
    for candidate in chain(candidates, _neighbours(root)):
        if _is_moved_to(candidate, row, last):
            remember(row, candidate)
            return candidate.root / row.subfolder
    return root / row.subfolder


def remember(row: Followed, checkout: Checkout) -> None:
    sighting = Sighting(checkout.root, checkout.remote, checkout.identity)
    if sighting == _last_sighting(row):
        return
    with suppress(OSError, Refusal):  # A full disk must not cost the brief. The next look tries again.
        private_files.write(row.sighting_file, json.dumps([str(sighting.root), sighting.remote, *sighting.identity]))


def was_seen_as(row: Followed, checkout: Checkout) -> bool:
    """Whether the checkout has the very .git folder last seen, whatever has become of its history and remotes."""
    last = _last_sighting(row)
    return last is not None and last.identity.is_same(checkout.identity)


def _is_still_there(there: Checkout, row: Followed, last: Sighting | None) -> bool:
    """Whether the checkout in the old place is the row's. There, a fresh clone of the same remote will do as well."""
    if last:
        return last.identity.continues_in(there.identity) or last.remote in there.remotes
    return there.fits(row.remote, row.anchor)


def _is_moved_to(candidate: Checkout, row: Followed, last: Sighting | None) -> bool:
    if not candidate.fits(row.remote, row.anchor):
        return last is not None and last.identity.is_same(candidate.identity)
    if last:
        return last.identity.continues_in(candidate.identity)
    # The repository moved before it was ever noted. A clone or a copy has the first commit too, but did not make it.
    return candidate.began_with(row.anchor)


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


def _last_sighting(row: Followed) -> Sighting | None:
    try:
        root, remote, *identity = json.loads(private_files.read(row.sighting_file))
        return Sighting(Path(root), remote, Identity(*identity))
    except (OSError, ValueError, TypeError):  # The file is missing or damaged, and will be written anew.
        return None
