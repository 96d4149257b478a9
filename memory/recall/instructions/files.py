"""Finding and reading the instruction files that an app loads in a working folder."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memory.git import paths
from memory.recall.instructions.apps import App, Location

MOST_FILES = 200
"""No more files than this are read of one folder of rules, or for the imports of one file."""
MOST_HOPS = 4
IMPORTED_BYTES = 250_000

_FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?)^---", re.S | re.M)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_IMPORT = re.compile(r"(?<!\S)@([\w.][\w./-]{0,200})")


class Workplace(NamedTuple):
    root: Path
    """The checkout, or the tied folder if that is in no repository."""
    folder: Path
    """The app's working folder, which is the root or inside it."""


def read(app: App, place: Workplace, imported: Collection[PurePosixPath]) -> Iterator[tuple[Location, str]]:
    """Yield the text of each file that the app loads. In subfolders, only the `imported` files are looked for."""
    inside = place.folder.relative_to(place.root)
    bases = [place.root / path for path in [*reversed(inside.parents), inside]]
    found = [pair for base in bases for pair in _files_in(base, app)]
    for location in app.in_subfolders:
        files = (place.root / path for path in sorted(imported) if location.base_of(path) and ".." not in path.parts)
        found += [(location, file) for file in files if place.folder in file.parent.parents]
    room = app.most_bytes
    for location, file in found:
        content = _read(file, room)
        room -= len(content)
        text = content.decode("utf-8-sig", errors="replace")
        if _meets_condition(location, text):
            yield location, "\n".join([text, *_imports(file, text, place.root)]) if app.follows_imports else text


def presumed(app: App, imported: Collection[PurePosixPath]) -> dict[PurePosixPath, Location]:
    """Return those of the imported files that the app would load at the root, for when the disk cannot be asked."""
    found: dict[PurePosixPath, Location] = {}
    for location in app.locations:
        if found and app.loads_only_the_first:
            break
        if location.condition:  # Only the file itself says whether it is loaded.
            continue
        for path in imported:
            base = location.base_of(path)
            if base is not None and (not base.parts or location in app.in_subfolders):
                found.setdefault(path, location)
    return found


def _files_in(base: Path, app: App) -> Sequence[tuple[Location, Path]]:
    found = []
    for location in app.locations:
        path = base / location.path
        if location.suffix:
            below = (Path(folder, name) for folder, _, names in os.walk(path) for name in sorted(names))
            found += [(location, file) for file in islice(below, MOST_FILES) if file.name.endswith(location.suffix)]
        elif _is_file(path):
            found.append((location, path))
    return found[:1] if app.loads_only_the_first else found


def _meets_condition(location: Location, text: str) -> bool:
    if not location.condition:
        return True
    matter = _FRONT_MATTER.match(text)
    return bool(matter and re.search(f"^(?:{location.condition})", matter[1], re.M))


def _imports(file: Path, text: str, root: Path) -> Iterator[str]:
    """Yield the texts that the file pulls in with "@path", and those that they pull in. All are inside the root."""
    seen = {file}
    waiting = [(file, text, 0)]
    while waiting:
        source, text, hops = waiting.pop(0)
        if hops == MOST_HOPS or "@" not in text:
            continue
        for name in _IMPORT.findall(_CODE.sub("", text)):
            path = Path(os.path.normpath(source.parent / name))
            if path not in seen and path.is_relative_to(root) and len(seen) < MOST_FILES:
                seen.add(path)
                pulled_in = _read(path, IMPORTED_BYTES).decode("utf-8-sig", errors="replace")
                waiting.append((path, pulled_in, hops + 1))
                yield pulled_in


def _is_file(path: Path) -> bool:
    return not paths.is_on_network(path) and os.path.isfile(path)  # noqa: PTH113 - Path's version can raise


def _read(path: Path, most: int) -> bytes:
    """Return the start of a file, or nothing if anything else is there. A pipe would never end."""
    if not _is_file(path):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError:  # The app cannot have read it either, so its lines are shown.
        return b""
