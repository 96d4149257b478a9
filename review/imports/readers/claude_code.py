"""The notes that Claude Code keeps for itself: a file each, and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from typing import Any

from review.imports import markdown, notes
from review.imports.found import PERSONAL, Found, Remark, text_of
from review.imports.markdown import Block
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

TYPES = ("user", "feedback", "project", "reference")

_INDEX_LINK = re.compile(r"\[[^\]]{1,300}\]\((?:\./)?([^):]{1,300}\.md)\)")


def recognises(document: Document) -> bool:
    index = document if _is_index(document) else document.beside("MEMORY.md")
    if index and _INDEX_LINK.search(index.head()):
        return True
    matter = _flatten(markdown.front_matter_of(document))
    return matter.get("type") in TYPES and "description" in matter


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    if _is_index(document):
        yield from _read_index(document, blocks)
        return
    matter = _flatten(matter)
    body = list(blocks)
    first = next(markdown.statements(body, str(document.path)), None)
    title = text_of(matter.get("description")) or (first.summary if first else "")
    details = markdown.source_of(body)
    yield Found(
        text=title,
        details="" if details == title else details,
        line=1,
        when=matter.get("modified"),
        collection=PERSONAL if matter.get("type") == "user" else "",
    )


def _read_index(document: Document, blocks: Iterator[Block]) -> Iterator[Found | Remark]:
    """Yield the content that was written straight into the index, and remark on listed files that are missing."""
    for statement in markdown.statements(blocks, str(document.path), document.source.project_names):
        entry = _INDEX_LINK.match(statement.text)
        if not entry:
            yield notes.record(statement)
        elif not document.beside(entry[1]):
            yield Remark(statement.line, "the file that it lists is not here: import the whole folder")


def _is_index(document: Document) -> bool:
    return document.path.name.lower() == "memory.md"


def _flatten(matter: dict[str, Any]) -> dict[str, Any]:
    nested = matter.get("metadata")
    return matter | nested if isinstance(nested, dict) else matter


READER = Reader(
    name="Claude Code's memory",
    title="Claude Code's memory",
    file_type=FileType.TEXT,
    order=80,
    recognises=recognises,
    read=read,
)
