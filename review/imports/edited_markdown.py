"""Reading a project's Markdown export after the owner has edited it. FlowState 2.4's has the same markers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from memory.export.markdown_copy import SECTIONS
from memory.models import Category, Kind, Record
from memory.models.records import PRIORITIES
from memory.text.neutral import BROKEN_AMPERSAND, BROKEN_ANGLE, neutralise
from review.imports import markdown
from review.imports.flowstate2 import markdown_markers
from review.imports.found import Found, Remark
from review.imports.markdown import Block, BlockType
from review.imports.sources import Document

NAME = "a Markdown export"
_HEADER = re.compile(r"<!--\s*flowstate-export project=\d+")
_EXACT_TIME = re.compile(r"<!-- flowstate-as-of (\d{4}-[\d-]{5}T[\d:.]{8,15}\+00:00) -->")
_MARKER = re.compile(rf"<!--\s*fs:({'|'.join(Kind.values)}):(\d{{1,9}})\s*-->")
_STATE = re.compile(r"<!-- flowstate-state (\w+) (\w+) -->")
_BULLET = re.compile(r"^(?:\(?\d+[.)]|\S)\s*")
_TICK = re.compile(r"\[([ xX]?)\]\s*")
_PRIORITY = re.compile(rf" \(({'|'.join(PRIORITIES)})\)$")
_CATEGORY = re.compile(rf"\[({'|'.join(Category.values)})\]\s*")


@dataclass(frozen=True)
class MarkedLine:
    """A line that stands for a record, as it reads now."""

    kind: Kind
    number: int
    found: Found
    text_with_marks: str
    """The line with its tick, date, category and priority still on."""
    state: tuple[str, str] | None
    """The status and the priority that it had at the export, where the line does not show them."""


class Stamp(NamedTuple):
    exported_at: datetime | None
    is_ours: bool
    """False for a file that FlowState 2 exported."""


def is_unedited(written: str, stored: str) -> bool:
    """Return whether a text is only the stored one as an export spells it, ours or FlowState 2's."""

    def bare(text: str) -> str:
        """Take out the marks with which `neutralise` breaks tags, entities, images, URL schemes and brackets."""
        text = " ".join(neutralise(text).split()).replace(BROKEN_ANGLE, "<").replace(BROKEN_AMPERSAND, "&")
        return text.replace("! [", "![").replace(" :", ":").replace("[", "(")

    # A summary is put on one line before it is neutralised, and details are not.
    return bare(written) in (bare(stored), bare(" ".join(stored.split())))


def recognises(document: Document) -> bool:
    head = document.head()
    return bool(_HEADER.search(head) or re.search(rf"^[^\S\n]*[-*+•] .*{_MARKER.pattern}", head, re.M))


def read_stamp(document: Document) -> Stamp:
    """Return when the file was exported, and whether that was by this FlowState and not an older one."""
    head = document.head()
    exact = _EXACT_TIME.search(head)
    if not exact:
        return Stamp(markdown_markers.exported_at(head), is_ours=False)
    try:
        return Stamp(datetime.fromisoformat(exact[1]), is_ours=True)
    except ValueError:
        return Stamp(None, is_ours=True)


def read(document: Document) -> Iterator[Found | MarkedLine | Remark]:
    kind = None
    # Each line is compared with its record, which may hold a secret from before they were refused.
    for block in markdown.read(document, keeps_secrets=True).blocks:
        if block.type is BlockType.HEADING:
            kind = SECTIONS.get(block.text.lower())
        elif block.type is BlockType.ITEM:
            yield from _read_item(block, kind)
        elif kind and block.type is not BlockType.COMMENT:
            yield Remark(block.line, "it is not a list item")


def _read_item(item: Block, kind: Kind | None) -> Iterator[Found | MarkedLine]:
    """Yield the item, and each one that was added under it. A record's own words may look like any Markdown."""
    added = [child for child in item.children if child.type is BlockType.ITEM and child.line > item.line]
    own = item.source[: added[0].line - item.line] if added else item.source
    words = list(takewhile(lambda line: line and not line.lstrip().startswith(">"), own))
    line = _BULLET.sub("", " ".join(map(str.strip, words)), count=1)
    marker, state = _MARKER.search(line), _STATE.search(line)
    if line_kind := Kind(marker[1]) if marker else kind:
        text = markdown.without_comments(_MARKER.sub("", line)).strip()
        found = _parse_item(line_kind, text, item.line)
        found.details = "\n".join(re.sub(r"^\s*> ?", "", line) for line in own[len(words) :]).strip("\n")
        yield (
            MarkedLine(line_kind, int(marker[2]), found, text, (state[1], state[2]) if state else None)
            if marker
            else found
        )
    for child in added:
        yield from _read_item(child, kind)


def _parse_item(kind: Kind, text: str, line: int) -> Found:
    found = Found(kind=kind, text=text, line=line)
    if kind == Kind.TODO and (tick := _TICK.match(text)):
        found.text = text[tick.end() :]
        found.status = Record.Status.DONE if tick[1].strip() else Record.Status.PENDING
    if kind == Kind.PROBLEM and (tick := _TICK.match(text)):
        found.text = text[tick.end() :]
        # An open problem is exported without a box, so an empty box says nothing about its status.
        found.status = Record.Status.SOLVED if tick[1].strip() else ""
    if kind == Kind.TODO and (priority := _PRIORITY.search(found.text)):
        found.text, found.priority = found.text[: priority.start()], PRIORITIES[priority[1]]
    if kind == Kind.LEARNING and (category := _CATEGORY.match(text)):
        found.text = re.sub(r" \(replaced by #\d+\)$", "", text[category.end() :])
        found.category = Category(category[1])
    if kind == Kind.DECISION and (dated := re.match(r"(\d{4}-\d\d-\d\d): ", text)):
        found.text, found.when = text[dated.end() :], dated[1]
    return found
