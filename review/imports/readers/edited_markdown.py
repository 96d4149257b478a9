"""Reading a project's Markdown export after the owner has edited it. FlowState 2.4's has the same markers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from memory.export.markdown_copy import SECTIONS
from memory.models import Category, Kind, Record
from memory.models.records import PRIORITIES
from memory.text.neutral import BROKEN_AMPERSAND, BROKEN_ANGLE, neutralise
from review.imports import markdown
from review.imports.found import Found, Remark
from review.imports.markdown import Is
from review.imports.sources import Document

NAME = "a Markdown export"
_EXPORT = re.compile(r"<!--\s*flowstate-export project=\d+(?: exported=(\d{4}-\d\d-\d\d \d\d:\d\d))?")
_EXACTLY = re.compile(r"<!-- flowstate-as-of (\d{4}-[\d-]{5}T[\d:.]{8,15}\+00:00) -->")
_MARKER = re.compile(rf"<!--\s*fs:({'|'.join(Kind.values)}):(\d{{1,9}})\s*-->")
_TICK = re.compile(r"\[([ xX]?)\]\s*")
_PRIORITY = re.compile(rf" \(({'|'.join(PRIORITIES)})\)$")
_CATEGORY = re.compile(rf"\[({'|'.join(Category.values)})\]\s*")


@dataclass(frozen=True)
class Marked:
    """A line that stands for a record, as it reads now."""

    kind: Kind
    number: int
    found: Found
    whole: str


def is_same(written: str, stored: str) -> bool:
    """Whether a text is only the stored one as an export spells it, ours or the older product's."""

    def bare(text: str) -> str:
        text = " ".join(neutralise(text).split()).replace(BROKEN_ANGLE, "<").replace(BROKEN_AMPERSAND, "&")
        return text.replace("! [", "![").replace(" :", ":").replace("[", "(")

    return bare(written) in (bare(stored), bare(" ".join(stored.split())))


def recognises(document: Document) -> bool:
    head = document.head()
    return bool(_EXPORT.search(head) or re.search(rf"^[^\S\n]*[-*+•] .*{_MARKER.pattern}", head, re.M))


def exported_at(document: Document) -> tuple[datetime | None, bool]:
    """When, and whether it was by this FlowState and not an older one."""
    head = document.head()
    exact, rough = _EXACTLY.search(head), _EXPORT.search(head)
    try:
        if exact:
            return datetime.fromisoformat(exact[1]), True
        minute = datetime.fromisoformat(rough[1]).replace(tzinfo=UTC) if rough and rough[1] else None
        return minute and minute + timedelta(minutes=1), False
    except (ValueError, OverflowError):
        return None, bool(exact)


def read(document: Document) -> Iterator[Found | Marked | Remark]:
    kind = None
    for block in markdown.blocks(enumerate(document.lines(), 1), str(document.path), by_line=True, flat=True):
        marker = _MARKER.search(block.text)
        if block.what is Is.HEADING:
            kind = SECTIONS.get(block.text.strip().lower())
        elif block.what is Is.ITEM and (own := Kind(marker[1]) if marker else kind):
            text = markdown.without_comments(block.text).strip()
            found = _found(own, text, block.line)
            found.details = "\n".join(re.sub(r"^\s*> ?", "", line) for line in block.rest.split("\n"))
            yield Marked(own, int(marker[2]), found, text) if marker else found
        elif kind and block.what is not Is.COMMENT:
            yield Remark(block.line, "it is not a list item")


def _found(kind: Kind, text: str, line: int) -> Found:
    found = Found(kind=kind, text=text, line=line)
    if kind == Kind.TODO and (tick := _TICK.match(text)):
        found.text, found.status = text[tick.end() :], Record.Status.DONE if tick[1].strip() else Record.Status.PENDING
    if kind == Kind.PROBLEM and (tick := _TICK.match(text)):
        found.text, found.status = text[tick.end() :], Record.Status.SOLVED if tick[1].strip() else ""
    if kind == Kind.TODO and (priority := _PRIORITY.search(found.text)):
        found.text, found.priority = found.text[: priority.start()], PRIORITIES[priority[1]]
    if kind == Kind.LEARNING and (category := _CATEGORY.match(text)):
        found.text = re.sub(r" \(replaced by #\d+\)$", "", text[category.end() :])
        found.category = Category(category[1])
    if kind == Kind.DECISION and (dated := re.match(r"(\d{4}-\d\d-\d\d): ", text)):
        found.text, found.when = text[dated.end() :], dated[1]
    return found
