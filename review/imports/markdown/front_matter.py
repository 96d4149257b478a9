"""A Markdown file as its front matter and its blocks."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import yaml

from review.imports.found import MOST_LEVELS, too_deep
from review.imports.markdown.blocks import Block, parse
from review.imports.sources import Document

MOST_LINES = 300
BOOKKEEPING = {
    *("title", "description", "status", "date", "created", "modified", "updated", "globs", "paths", "applyto"),
    *("alwaysapply", "trigger", "tags", "type", "id", "name", "permalink", "aliases", "layout", "author", "version"),
}
"""These keys of front matter are read for what they mean, or say nothing about the project. Any other is content."""

_PAIR = re.compile(r"\s*+([\w-]++):(?!//)\s*+(.*)")


class Page(NamedTuple):
    matter: dict[str, Any]
    """The front matter, with its keys in lower case and every value as text."""
    blocks: Iterator[Block]


def read(document: Document, *, keeps_secrets: bool = False) -> Page:
    return _read(document.lines(), str(document.path), keeps_secrets=keeps_secrets)


def read_text(text: str, file_name: str) -> Page:
    """Read Markdown that is a field of another format."""
    return _read(text.splitlines(), file_name)


def front_matter_of(document: Document) -> dict[str, Any]:
    return read(document).matter if document.head().lstrip().startswith("---") else {}


def _read(all_lines: Iterable[str], file_name: str, *, keeps_secrets: bool = False) -> Page:
    lines = iter(all_lines)
    number, first = next(((number, line) for number, line in enumerate(lines, 1) if line.strip()), (1, ""))
    ahead = list(islice(lines, MOST_LINES)) if first.strip() == "---" else []
    end = next((at for at, line in enumerate(ahead) if line.rstrip() in ("---", "...")), None)
    matter = None if end is None else _parse_yaml([line.replace("\u00a0", " ") for line in ahead[:end]], file_name)
    if end is None or matter is None:
        return Page({}, parse(chain([first], ahead, lines), file_name, number, keeps_secrets=keeps_secrets))
    return Page(matter, parse(chain(ahead[end + 1 :], lines), file_name, number + end + 2, keeps_secrets=keeps_secrets))


def _parse_yaml(lines: list[str], file_name: str) -> dict[str, Any] | None:
    """Parse front matter. Return None if the lines are only text between two rules."""
    text = "\n".join(lines)
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > MOST_LEVELS:
                raise too_deep(file_name)
            if isinstance(event, yaml.AliasEvent):  # A few lines of aliases can stand for gigabytes.
                raise yaml.YAMLError
        matter = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError:
        matter = _parse_loosely(lines) or None
    # To YAML, "tag:Web" without a space is one word.
    if isinstance(matter, str) and all(_PAIR.fullmatch(line) for line in lines if line.strip()):
        matter = _parse_loosely(lines)
    return {key.lower(): value for key, value in matter.items()} if isinstance(matter, dict) else None


def _parse_loosely(lines: list[str]) -> dict[str, Any]:
    """Read what YAML refuses: models leave a colon in a value unquoted, and Cursor writes `globs: *.py`."""
    matter: dict[str, Any] = {}
    items: list[str] = []
    for line in lines:
        if pair := _PAIR.fullmatch(line):
            items = []
            matter[pair[1]] = pair[2].strip("\"' ") or items
        elif line.lstrip().startswith("- "):
            items.append(line.lstrip()[2:].strip("\"' "))
    return matter
