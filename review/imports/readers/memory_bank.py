"""The memory bank that Cline, and tools that follow it, keep in a project."""

import re
from collections.abc import Iterator

from review.imports import markdown, notes
from review.imports.found import Found, Remark
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

FOLDERS = ("memory-bank", "memory_bank", "cline_docs")

_CORE = r"project[ _-]?brief|(?:product|active|tech(?:nical)?)[ _-]?context|system[ _-]?patterns"
_CORE_NAME = re.compile(rf"(?:{_CORE})\.md", re.I)
_CORE_TITLE = re.compile(rf"\s*# .{{0,60}}(?:{_CORE})", re.I)


def recognises(document: Document) -> bool:
    """A bank may have any number of further files beside its core ones."""
    if document.path.name.lower() == "readme.md":
        return False
    if {*FOLDERS} & {*document.place.parent.parts, document.source.name} or _CORE_NAME.fullmatch(document.path.name):
        return True
    if document.path.name == "progress.md" and any(map(document.beside, ("activeContext.md", "active-context.md"))):
        return True
    return not document.source.is_repository and bool(_CORE_TITLE.match(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    yield from map(notes.record, markdown.statements(blocks, str(document.path), document.source.project_names, matter))


READER = Reader(
    name="a Cline memory bank",
    title="a Cline memory bank",
    file_type=FileType.TEXT,
    order=75,
    recognises=recognises,
    read=read,
)
