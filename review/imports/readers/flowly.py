"""The MEMORY.md and the daily notes of flowly."""

import re
from collections.abc import Iterator

from review.imports import dates, markdown
from review.imports.found import PERSONAL, Found, Remark
from review.imports.markdown import BlockType
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

PERSONAL_HEADINGS = ("profile", "relationships")
EMPTY = "_No active memory yet._"

_FLOWLY_COMMENT = re.compile(rf"<!--\s*(?:FLOWLY-GENERATED-START|{dates.SPELLING})\s*-->", re.I)
_STAMP = re.compile(dates.SPELLING, re.I)
_DAILY_NOTE_NAME = re.compile(r"\d{4}-\d\d-\d\d\.md")


def recognises(document: Document) -> bool:
    memory = document.beside("MEMORY.md") if _DAILY_NOTE_NAME.fullmatch(document.path.name) else None
    return any(_FLOWLY_COMMENT.search(file.head()) for file in (document, memory) if file)


def read(document: Document) -> Iterator[Found | Remark]:
    day = document.path.stem if _DAILY_NOTE_NAME.fullmatch(document.path.name) else None
    heading, stamp = "", None
    for block in markdown.blocks(enumerate(document.lines(), 1), str(document.path)):
        if block.type is BlockType.COMMENT:
            stamp = block.text.strip() if _STAMP.fullmatch(block.text.strip()) else None
            if stamp or "FLOWLY-GENERATED-END" in block.text:
                heading = ""
        elif block.type is BlockType.HEADING:
            heading = block.text if block.level > 1 else ""
        elif block.text != EMPTY:
            collection = PERSONAL if heading.lower() in PERSONAL_HEADINGS else ""
            yield Found(
                text=block.text,
                details=block.rest,
                line=block.line,
                when=stamp or day,
                heading=heading,
                collection=collection,
            )
            if block.type is not BlockType.ITEM:  # A stamp dates one paragraph, or a whole list.
                stamp = None


READER = Reader(
    name="flowly",
    title="flowly",
    file_type=FileType.TEXT,
    order=60,
    recognises=recognises,
    read=read,
)
