"""The safety copy for a delete: just the rows that go, in a file of their own.

The file is JSON with one row on each line, so that a large one is written and read without being held in memory.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies
from memory.models import Journaled, Project, snapshots

FORMAT = 1
OPENING = b', "rows": [\n'
"""The end of the first line. FlowState 3.0.0 wrote a bundle as one line, and without a checksum."""

Row = Mapping[str, Any]


def describe(row: Journaled, fate: str) -> Row:
    return {"model": row._meta.label_lower, "fate": fate, "fields": snapshots.take(row)}


def save(rows: Iterable[Row], reason: str) -> Path:
    return save_as(copies.new_path(f"{reason}.json"), rows, {})


def save_as(target: Path, rows: Iterable[Row], header: Mapping[str, object]) -> Path:
    """Write the rows, then read them back from the disk and compare."""
    try:
        _remove_drafts(target.name)
        if _write(target, {"format": FORMAT, **header}, rows) != checksum_of(target):
            raise ValueError("what was read back differs from what was written")
    except (OSError, ValueError, Refusal) as error:
        with suppress(OSError):
            private_files.remove(target)
        raise copies.failure(error) from error
    return target


def checksum_of(path: Path) -> str:
    """Return the checksum of a bundle that is as it was written, or raise ValueError."""
    digest = hashlib.sha256()
    last = b""
    with path.open("rb") as file:
        for line in file:
            digest.update(last)
            last = line
    if last != _closing(digest.hexdigest()):
        raise ValueError("it is damaged")
    return digest.hexdigest()


def header_of(path: Path) -> dict[str, Any]:
    """Return all that a bundle has beside its rows."""
    with path.open("rb") as file:
        first = file.readline()
    whole = json.loads(first + b"]}" if first.endswith(OPENING) else first)
    return {name: whole[name] for name in whole if name != "rows"}


def rows_of(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        first = file.readline()
        if first.endswith(OPENING):
            yield from (json.loads(line.removeprefix(b",")) for line in file if not line.startswith(b"]"))
        else:
            yield from json.loads(first)["rows"]


def drop(uuids: Collection[str]) -> None:
    """Take these rows out of every bundle. The copy of a project goes whole with the project's own row."""
    _remove_drafts("*.json")
    for path in copies.folder().glob("*.json"):
        try:
            found = {(row["model"], row["fields"]["uuid"] in uuids) for row in rows_of(path)}
        except (FileNotFoundError, ValueError, KeyError, TypeError):  # The file was pruned, or is no bundle.
            continue
        is_erased = {is_of_these for _, is_of_these in found}
        if False not in is_erased or ((Project._meta.label_lower, True) in found and "project" in header_of(path)):
            private_files.remove(path)
        elif True in is_erased:
            _write(path, header_of(path), (row for row in rows_of(path) if row["fields"]["uuid"] not in uuids))


def _write(target: Path, header: Mapping[str, object], rows: Iterable[Row]) -> str:
    digest = hashlib.sha256()
    with private_files.writing(target) as file:
        for line in _lines(header, rows):
            digest.update(line)
            file.write(line)
        file.write(_closing(digest.hexdigest()))
    private_files.flush_folder(target.parent)
    return digest.hexdigest()


def _lines(header: Mapping[str, object], rows: Iterable[Row]) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    yield encode(header).encode().removesuffix(b"}") + OPENING
    separator = ""
    for row in rows:
        yield f"{separator}{encode(row)}\n".encode()
        separator = ","


def _closing(checksum: str) -> bytes:
    return f'], "sha256": "{checksum}"}}\n'.encode()


def _remove_drafts(name: str) -> None:
    """Remove what a writer that was killed has left of a bundle."""
    for draft in copies.folder().glob(f".{name}.*"):
        private_files.remove(draft)
