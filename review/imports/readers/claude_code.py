"""The notes that Claude Code keeps for itself: a file each, and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from typing import Any

from review.imports import markdown
from review.imports.found import PERSONAL, Found, Remark, text_of
from review.imports.markdown import BlockType
from review.imports.readers import FileType, Reader, pasted
from review.imports.sources import Document

TYPES = ("user", "feedback", "project", "reference")

_INDEX_LINK = re.compile(r"\[[^\]]{1,300}\]\((?:\./)?([^):]{1,300}\.md)\)")


def recognises(document: Document) -> bool:
    index = document if _is_index(document) else document.beside("MEMORY.md")
    if index and _INDEX_LINK.search(index.head()):
        return True
    matter = _flatten(markdown.split_front_matter(document)[0])
    return matter.get("type") in TYPES and "description" in matter


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.split_front_matter(document)
    if _is_index(document):
        yield from _read_index(document, lines)
        return
    matter = _flatten(matter)
    body = "\n".join(line.rstrip() for _, line in lines).strip()
    first, _, rest = body.partition("\n")
    title = text_of(matter.get("description"))
    yield Found(
        text=title or first.lstrip("# "),
        details=body if title else rest.strip(),
        line=1,
        when=matter.get("modified"),
        collection=PERSONAL if matter.get("type") == "user" else "",
    )


def _read_index(document: Document, lines: markdown.NumberedLines) -> Iterator[Found | Remark]:
    """Yield the content that was written straight into the index, and remark on listed files that are missing."""
    for block in markdown.blocks(lines, str(document.path), by_line=True, flat=True):
        entry = _INDEX_LINK.match(block.text)
        if entry and not document.beside(entry[1]):
            yield Remark(block.line, "the file that it lists is not here: import the whole folder")
        elif not entry and block.type not in (BlockType.HEADING, BlockType.COMMENT):
            yield pasted.entry(block)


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
