"""The tasks of Backlog.md, a file each. Its decisions are decision records."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from memory.models import Kind, LinkType
from review.imports import markdown, statuses
from review.imports.found import Found, FoundLink, Remark, UnreadableError, labelled, paragraphs, text_of
from review.imports.markdown import BlockType
from review.imports.readers import FileType, Reader
from review.imports.sources import Document, Source
from review.imports.statuses import Progress

READ_FIELDS = {"id", "title", "status", "priority", "dependencies", "parent_task_id", "created_date", "due_date"}
OWN_BOOKKEEPING = {"ordinal", "updated_date"}


def recognises(document: Document) -> bool:
    return _is_task(markdown.front_matter_of(document))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    body = [block for block in blocks if block.type is not BlockType.HEADING or block.text != "Description"]
    others = {key: value for key, value in matter.items() if key not in READ_FIELDS | OWN_BOOKKEEPING}
    found = Found(
        kind=Kind.PROBLEM if text_of(matter.get("type")).lower() == "bug" else Kind.TODO,
        name=_name(matter),
        is_name_shown=False,
        heading=text_of(matter.get("id")),
        text=text_of(matter.get("title")),
        details=paragraphs(markdown.source_of(body), labelled(**others)),
        line=1,
        when=matter.get("created_date"),
        version=matter.get("updated_date"),
        due=matter.get("due_date"),
    )
    names = _names(document.source)
    for blocker in filter(None, text_of(matter.get("dependencies")).strip("[]").split(", ")):
        found.links.append(FoundLink(names.get(_number(blocker), ""), LinkType.BLOCKS, found.name))
    if parent := text_of(matter.get("parent_task_id")):
        found.links.append(FoundLink(found.name, LinkType.SUBTASK_OF, names.get(_number(parent), "")))
    found = statuses.with_priority(found, text_of(matter.get("priority")))
    yield from statuses.with_status(found, _status(document, text_of(matter.get("status"))))


def _is_task(matter: dict[str, Any]) -> bool:
    has_own_field = bool(matter.keys() & {"created_date", "dependencies", "assignee"})
    return has_own_field and matter.keys() >= {"id", "title", "status"}


def _status(document: Document, written: str) -> str:
    """Return the task's status. Backlog.md archives a task, or makes it a draft, by only moving its file."""
    folders = document.place.parent.parts
    if statuses.progress_of(written) in (Progress.DONE, Progress.DROPPED):
        return written
    if "archive" in folders:
        return "archived"
    return "draft" if "drafts" in folders else written


def _name(matter: dict[str, Any]) -> str:
    """The id of an archived task is given out again, so it does not name a task by itself."""
    return f"{_number(text_of(matter.get('id')))}\n{text_of(matter.get('title'))}"


def _number(task_id: str) -> str:
    """Return 4.1 for TASK-04.1. The prefix is a setting, and older files keep the one that they were written with."""
    bare = re.sub(r"^(?!draft)[a-z]++-", "", task_id.lower().strip("\"' "))
    return re.sub(r"(?<!\d)0+(?=\d)", "", bare)


@lru_cache(maxsize=1)
def _names(source: Source) -> dict[str, str]:
    """Return each task's name by its number. Of two with one number, the one that is not archived is meant."""
    names = {}
    for document in sorted(source.documents.values(), key=lambda document: "archive" not in document.path.parts):
        with suppress(UnreadableError):
            if document.path.suffix == ".md" and _is_task(matter := markdown.front_matter_of(document)):
                names[_number(text_of(matter["id"]))] = _name(matter)
    return names


READER = Reader(
    name="Backlog.md",
    title="Backlog.md",
    file_type=FileType.TEXT,
    order=65,
    recognises=recognises,
    read=read,
)
