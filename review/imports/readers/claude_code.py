"""The notes that Claude Code keeps for itself: a file each, and MEMORY.md as their index."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from review.imports import markdown, notes
from review.imports.found import PERSONAL, Found, Remark, labelled, paragraphs, text_of
from review.imports.markdown import Statement
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

TYPES = ("user", "feedback", "project", "reference")

_INDEX_LINK = re.compile(r"\W{0,4}?\[[^\]]{1,300}\]\(([^):]{1,300}\.md)\)")


def recognises(document: Document) -> bool:
    index = _index_of(document)
    if index and (_INDEX_LINK.search(index.head()) or ".claude" in index.place.parts):
        return index is document or document.path.parent == index.path.parent or document.path in _listed(index)
    matter = _flatten(markdown.front_matter_of(document))
    return matter.get("type") in TYPES and "description" in matter


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    matter = _flatten(matter)
    index = _index_of(document)
    in_index = _listed(index).get(document.path, "") if index else ""
    collection = PERSONAL if matter.get("type") == "user" else ""
    if description := text_of(matter.get("description")):
        body = markdown.source_of(blocks)
        # The index has a line on each file, which mostly repeats it.
        is_repeated = _words(in_index) <= _words(f"{description} {body}")
        details = paragraphs(body, "" if is_repeated else labelled(in_the_index=in_index))
        yield Found(text=description, details=details, line=1, when=matter.get("modified"), collection=collection)
        return
    if in_index:
        yield Found(text=f"{document.path.stem}: {in_index}", line=1, collection=collection)
    for statement in markdown.statements(blocks, str(document.path), document.source.project_names):
        listed = _listed_file(document, statement) if document is index else None
        if listed is None:
            found = notes.record(statement)
            found.when, found.collection = found.when or matter.get("modified"), collection
            yield found
        elif listed not in document.source.documents:
            yield Remark(statement.line, "the file that it lists is not here: import the whole folder")


def _index_of(document: Document) -> Document | None:
    if document.path.name.lower() == "memory.md":
        return document
    nearest = (document.source.documents.get(folder / "MEMORY.md") for folder in document.path.parents)
    return next(filter(None, nearest), None)


@lru_cache(maxsize=1)
def _listed(index: Document) -> dict[PurePosixPath, str]:
    """Return what the index says of each file that it lists."""
    listed: dict[PurePosixPath, str] = {}
    for statement in markdown.statements(markdown.read(index).blocks, str(index.path)):
        if path := _listed_file(index, statement):
            said = _INDEX_LINK.sub("", statement.text, count=1).lstrip("*:-\u2013\u2014 ")
            listed[path] = paragraphs(listed.get(path, ""), said, statement.details)
    return listed


def _listed_file(index: Document, statement: Statement) -> PurePosixPath | None:
    link = _INDEX_LINK.match(statement.text)
    return PurePosixPath(posixpath.normpath(index.path.parent / link[1])) if link else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _flatten(matter: dict[str, Any]) -> dict[str, Any]:
    nested = matter.get("metadata")
    return matter | nested if isinstance(nested, dict) else matter


READER = Reader(
    name="Claude Code's memory",
    title="Claude Code's memory",
    file_type=FileType.TEXT,
    order=68,
    recognises=recognises,
    read=read,
)
