"""What a folder already says about its project, and `flowstate import` can read."""

import os
from collections.abc import Iterator
from pathlib import Path

from flowstate_site.kickoff import files

INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
DECISIONS = ("adr", "adrs", "decisions", "architecture/decisions", "architecture/adr")
BELOW = ("", "doc", "docs", "documentation")


def find_importable(folder: Path) -> list[Path]:
    """Return each file or folder once, since one of the instructions is often a link to the other."""
    found: dict[Path, Path] = {}
    for path in _candidates(folder):
        if path.resolve().is_relative_to(folder):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _candidates(folder: Path) -> Iterator[Path]:
    for path in (folder / name for name in INSTRUCTIONS):
        if os.access(path, os.R_OK) and path.is_file() and path.stat().st_size and not files.is_ours(path):
            yield path
    named = files.content_of(folder, ".adr-dir")  # adr-tools names its folder of decisions in this file.
    names = [f"./{top}/{end}" for top in BELOW for end in DECISIONS]
    if 0 < len(named) < 200 and named.isprintable():
        names.insert(0, named)
    for name in names:
        if os.access(folder / name, os.R_OK | os.X_OK) and any((folder / name).glob("*[0-9][0-9][0-9]*.md")):
            yield folder / name
