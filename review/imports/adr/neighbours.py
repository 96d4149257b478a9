"""Finding the record that another one names, as in "Superseded by [Title](0005-x.md)" or "Supersedes ADR-3"."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from review.imports import markdown
from review.imports.adr import parts as record_parts
from review.imports.adr import standing
from review.imports.adr.parts import Parts
from review.imports.adr.standing import Standing
from review.imports.found import UnreadableError
from review.imports.sources import Document, Source

# "0007-use-sqlite", "adr-007", "decision-7 - Use SQLite" or "ADR 7: Use SQLite", but not a date.
NUMBERED = re.compile(
    r"(?:(?:[a-z]+-)?(?:adr|decision)[-_ ]?(?:[a-z]+-)?|d-?)?(?!\d{4}-\d\d-\d\d)(\d{1,5})(?![\da-z])", re.I
)

_LINK = re.compile(r"\[([^\[\]]*+)\]\(<?([^()#>]*+)[^()]*+\)")
_NUMBER = re.compile(r"(?<![\w.])(?:(?:adr|decision|d)[-_ ]?)?(\d{1,5})(?![\w-]|\.\d)", re.I)
_AFTER_THE_NAMES = re.compile(r"[(;]|\. | (?:on|in|as of|since|because|for|which) |\d{4}-\d\d-\d\d")


class Neighbour(NamedTuple):
    name: str
    standing: Standing


class Records:
    """The records that one can name: those in its own file, and the files beside it."""

    def __init__(self, document: Document, in_the_file: list[Parts]) -> None:
        self.document = document
        self.in_the_file = {
            int(number[1]): parts for parts in in_the_file if (number := NUMBERED.match(parts.title.lstrip("[*")))
        }

    def named_in(self, text: str) -> list[Neighbour]:
        if links := _LINK.findall(text):
            found = [self._by_path(address) or self._by_number(NUMBERED.match(words)) for words, address in links]
        else:
            found = [self._by_number(number) for number in _NUMBER.finditer(_AFTER_THE_NAMES.split(text)[0])]
        return list(filter(None, found))

    def _by_path(self, address: str) -> Neighbour | None:
        path = posixpath.normpath(self.document.path.parent / unquote(address))
        other = self.document.source.documents.get(PurePosixPath(path))
        return _describe(other or self.document.beside(posixpath.basename(path)))

    def _by_number(self, match: re.Match[str] | None) -> Neighbour | None:
        if not match:
            return None
        if parts := self.in_the_file.get(int(match[1])):
            return _neighbour(self.document, parts)
        return _describe(_index(self.document.source).by_number.get((self.document.path.parent, int(match[1]))))


def name_of(document: Document, title: str) -> str:
    """Name a record by its file and title.

    The folder's path depends on what the user imports, so it is added only to tell two records apart.
    """
    name = f"{document.path.name}\n{title}"
    namesakes = _index(document.source).by_file_name[document.path.name]
    earlier = namesakes[: namesakes.index(document)] if document in namesakes else []
    is_taken = any(parts and parts.title == title for parts in map(_parts_of, earlier))
    return f"{name}\n{document.path.parent}" if is_taken else name


def _describe(document: Document | None) -> Neighbour | None:
    parts = _parts_of(document) if document and document.path.suffix.lower() in (".md", ".markdown", ".txt") else None
    return _neighbour(document, parts) if document and parts else None


def _neighbour(document: Document, parts: Parts) -> Neighbour:
    return Neighbour(name_of(document, parts.title), standing.read(parts.fields.get("status", "")))


@lru_cache(maxsize=256)
def _parts_of(document: Document) -> Parts | None:
    """Return only the title and the fields, which are small enough to keep."""
    with suppress(UnreadableError):
        matter, blocks = markdown.read(document)
        parts = record_parts.read(matter, list(blocks))
        return Parts(parts.title, fields=parts.fields)
    return None


class _Index(NamedTuple):
    by_number: dict[tuple[PurePosixPath, int], Document]
    by_file_name: dict[str, list[Document]]


@lru_cache(maxsize=1)
def _index(source: Source) -> _Index:
    index = _Index({}, defaultdict(list))
    for path, document in source.documents.items():
        index.by_file_name[path.name].append(document)
        if path.suffix.lower() in (".md", ".markdown", ".txt") and (number := NUMBERED.match(path.stem)):
            index.by_number[path.parent, int(number[1])] = document
    return index
