"""Finding the record that another one names, as in "Superseded by [Title](0005-x.md)" or "Supersedes ADR-3"."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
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

SUFFIXES = (".md", ".markdown", ".txt")
# "0007-use-sqlite", "adr-007", "decision-7 - Use SQLite" or "ADR 7: Use SQLite", but not a date.
NUMBERED = re.compile(
    r"(?:(?:[a-z]+-)?(?:adr|decision)[-_ ]?(?:[a-z]+-)?|d-?)?(?!\d{4}-\d\d-\d\d)(\d{1,5})(?![\da-z])", re.I
)

# One name in a list of them, with what joins it to the next: a link, "ADR-3", or a number that counts nothing.
_NAME = re.compile(
    r"[\s*_,&]*+(?:and )?(?:(?:the )?(?:adr|decision) (?=\[))?"
    r"(?:\[(?P<words>[^\[\]]*+)\](?:\(<?(?P<address>[^()#>]*+)[^()]*+\))?"
    r"|(?P<named>(?:adr|decision|d)[-_ #]{0,2}\d{1,5})\b(?!\.\d)"
    r"|(?P<number>0\d{2,4}\b|\d{1,5}(?=$|[,;)]|\.(?!\d)| (?:and|on|in)\b)))",
    re.I,
)


class Neighbour(NamedTuple):
    name: str
    standing: Standing


class Records:
    """The records of one file, and those in other files that they can name."""

    def __init__(self, document: Document, log: list[Parts]) -> None:
        self.document = document
        self._folder = _folder_of(document.source)
        self._names: dict[int, str] = {}
        self._by_number: dict[int, Neighbour] = {}
        times: Counter[str] = Counter()
        for parts in log:
            times[parts.title] += 1
            name = f"{self._folder.name_of(document, parts.title)}\n{times[parts.title]}"
            self._names[parts.line] = name
            if number := NUMBERED.match(parts.title.lstrip("[*")):
                self._by_number[int(number[1])] = Neighbour(name, standing.read(parts.status))

    def name_of(self, parts: Parts) -> str:
        return self._names.get(parts.line) or self._folder.name_of(self.document, parts.title)

    def named_at_start_of(self, text: str) -> tuple[list[Neighbour], str]:
        """Return the records that the text begins by naming, and the rest of it."""
        found, at = [], 0
        while match := _NAME.match(text, at):
            at = match.end()
            words = match["words"] or match["named"] or match["number"] or ""
            found.append(self._at(match["address"] or "") or self._numbered(words.replace("#", "")))
        return list(filter(None, found)), text[at:]

    def _at(self, address: str) -> Neighbour | None:
        path = posixpath.normpath(self.document.path.parent / unquote(address))
        other = self.document.source.documents.get(PurePosixPath(path))
        return self._folder.describe(other or self.document.beside(posixpath.basename(path)))

    def _numbered(self, words: str) -> Neighbour | None:
        if not (match := NUMBERED.match(words)):
            return None
        beside = self._folder.by_number.get((self.document.path.parent, int(match[1])))
        return self._by_number.get(int(match[1])) or self._folder.describe(beside)


class _Folder:
    """A source's files as records. Each is read at most once for this, and only its title and status are kept."""

    def __init__(self, source: Source) -> None:
        self.by_number: dict[tuple[PurePosixPath, int], Document] = {}
        self._by_file_name: dict[str, list[Document]] = defaultdict(list)
        self._first: dict[str, dict[str, Document]] = {}
        """For a file name that several folders have, the first file with each title."""
        self._headers: dict[Document, Parts] = {}
        for path, document in source.documents.items():
            self._by_file_name[path.name].append(document)
            if path.suffix.lower() in SUFFIXES and (number := NUMBERED.match(path.stem)):
                self.by_number[path.parent, int(number[1])] = document

    def name_of(self, document: Document, title: str) -> str:
        """Name a record by its file and title.

        The folder's path depends on what the user imports, so it is added only to tell two records apart.
        """
        file_name = document.path.name
        if len(self._by_file_name[file_name]) == 1:
            return f"{file_name}\n{title}"
        if file_name not in self._first:
            self._first[file_name] = {self.header(file).title: file for file in self._by_file_name[file_name][::-1]}
        is_first = self._first[file_name].get(title) is document
        return f"{file_name}\n{title}" if is_first else f"{file_name}\n{title}\n{document.path.parent}"

    def describe(self, document: Document | None) -> Neighbour | None:
        if not document or document.path.suffix.lower() not in SUFFIXES:
            return None
        header = self.header(document)
        return Neighbour(self.name_of(document, header.title), standing.read(header.status))

    def header(self, document: Document) -> Parts:
        if document not in self._headers:
            try:
                matter, blocks = markdown.read(document)
                parts = record_parts.read(matter, list(blocks))
            except UnreadableError:  # That is reported when its own turn comes.
                parts = Parts()
            self._headers[document] = Parts(parts.title, fields=parts.fields)
        return self._headers[document]


_folder_of = lru_cache(maxsize=1)(_Folder)


def numbered_statuses(source: Source) -> Iterator[tuple[Document, str]]:
    """Yield each file that has a number, with its status."""
    folder = _folder_of(source)
    yield from ((document, folder.header(document).status) for document in folder.by_number.values())
