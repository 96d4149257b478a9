"""The MEMORY.md and the daily notes of flowly."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from review.imports import dates, markdown, notes
from review.imports.found import PERSONAL, Found, Remark
from review.imports.markdown import Block, BlockType
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

PERSONAL_HEADINGS = ("profile", "relationships")
OWN_HEADINGS = (*PERSONAL_HEADINGS, "preferences", "projects", "environment", "procedures", "facts", "knowledge graph")
"""flowly sorts its entries under these headings, which change the meaning of none."""
EMPTY = "_No active memory yet._"

_FLOWLY_COMMENT = re.compile(rf"<!--\s*(?:FLOWLY-GENERATED-START|{dates.SPELLING})\s*-->", re.I)
_STAMP = re.compile(dates.SPELLING, re.I)
_DAILY_NOTE_NAME = re.compile(r"\d{4}-\d\d-\d\d\.md")


def recognises(document: Document) -> bool:
    memory = document.beside("MEMORY.md") if _DAILY_NOTE_NAME.fullmatch(document.path.name) else None
    return any(_FLOWLY_COMMENT.search(file.head()) for file in (document, memory) if file)


def read(document: Document) -> Iterator[Found | Remark]:
    day = document.path.stem if _DAILY_NOTE_NAME.fullmatch(document.path.name) else None
    for stamp, blocks in _entries(markdown.read(document).blocks):
        for statement in markdown.statements(blocks, str(document.path)):
            if statement.text == EMPTY or statement.left_out_as:
                continue
            own = [heading for heading in statement.path if heading.lower() in OWN_HEADINGS]
            found = notes.record(replace(statement, path=tuple(text for text in statement.path if text not in own)))
            found.when, found.heading = found.when or stamp or day, ", ".join(own)
            found.collection = PERSONAL if found.heading.lower() in PERSONAL_HEADINGS else ""
            yield found


def _entries(blocks: Iterable[Block]) -> Iterator[tuple[str | None, list[Block]]]:
    """Part the file at flowly's comments. A stamp dates one paragraph, or a whole list with what leads into it."""
    stamp = None
    entry: list[Block] = []
    for block in blocks:
        is_mark = block.type is BlockType.COMMENT and (_STAMP.fullmatch(block.text) or "FLOWLY-" in block.text)
        has_ended = stamp and entry and entry[-1].type is not BlockType.HEADING and block.type is BlockType.TEXT
        if is_mark or has_ended:
            yield stamp, entry
            stamp, entry = block.text if is_mark and _STAMP.fullmatch(block.text) else None, []
        if not is_mark:
            entry.append(block)
    yield stamp, entry


READER = Reader(
    name="flowly",
    title="flowly",
    file_type=FileType.TEXT,
    order=60,
    recognises=recognises,
    read=read,
)
