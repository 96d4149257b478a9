"""The issues and memories that `bd export` writes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.utils import timezone

from memory.models import Kind, LinkType, Priority
from review.imports import dates, json_values, statuses
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document
from review.imports.statuses import Progress

KINDS = {"bug": Kind.PROBLEM, "decision": Kind.DECISION}
INTERNAL = ("message", "molecule", "gate", "event")
PRIORITIES = {"0": Priority.CRITICAL, "1": Priority.URGENT, "2": Priority.NORMAL, "3": Priority.LOW, "4": Priority.LOW}
BLOCKING = ("blocks", "conditional-blocks", "waits-for")
OTHER_FIELDS = (
    "design",
    "acceptance_criteria",
    "notes",
    "close_reason",
    "closed_at",
    "assignee",
    "created_by",
    "owner",
    "labels",
    "external_ref",
    "defer_until",
)

_TYPE = re.compile(r'"issue_type"\s*:|"_type"\s*:\s*"(?:issue|memory)"')
_NOT_DONE = re.compile(
    r"\W*+(?:won.?t|will not|not (?:a bug|needed|planned|doing|required|reproducible|applicable)|no longer|duplicate"
    r"|(?:unable to|can.?t|cannot|could not) reproduce|cancell?ed|obsolete|rejected|super[sc]eded|decided against"
    r"|out of scope|abandoned|invalid)",
    re.I,
)


def recognises(document: Document) -> bool:
    return bool(_TYPE.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        fields = item.value if isinstance(item, json_values.Value) and isinstance(item.value, dict) else {}
        if isinstance(item, Remark):
            yield item
        elif fields.get("_type") == "memory":
            yield Found(text=text_of(fields.get("value")), heading=text_of(fields.get("key")), line=item.line)
        elif text_of(fields.get("id")) and (text_of(fields.get("title")) or fields.get("status") == "tombstone"):
            if _priority(fields) not in ("", *PRIORITIES):
                yield Remark(item.line, "its priority is none of 0 to 4, and is taken as normal")
            yield from _with_status(_issue(fields, item.line), _status(fields))
        else:
            yield Remark(item.line, "it is neither a memory nor an issue with an id and a title")


def _issue(fields: dict[str, Any], line: int) -> Found:
    name, issue_type, status = (text_of(fields.get(key)) for key in ("id", "issue_type", "status"))
    kind = KINDS.get(issue_type, Kind.TODO)
    left_out_as = ""
    if status == "tombstone":
        left_out_as = "deleted"
    elif issue_type in INTERNAL or fields.get("ephemeral") or fields.get("is_template"):
        left_out_as = "internal to beads"
    links, related = [], []
    for dependency in json_values.objects_in(fields.get("dependencies")):
        other, relation = text_of(dependency.get("depends_on_id")), text_of(dependency.get("type"))
        if link := _link(name, relation, other):
            links.append(link)
        else:
            related.append(f"{other} ({relation})")
    comments = map(_comment, json_values.objects_in(fields.get("comments")))
    own_type = "" if issue_type in (*KINDS, "task") else issue_type
    facts = labelled(type=own_type, **{key: fields.get(key) for key in OTHER_FIELDS}, related=related)
    return Found(
        kind=kind,
        name=name,
        line=line,
        text=text_of(fields.get("title")),
        details=paragraphs(text_of(fields.get("description")), facts, *comments),
        priority=PRIORITIES.get(_priority(fields), Priority.NORMAL),
        when=fields.get("created_at"),
        version=fields.get("updated_at"),
        due=fields.get("due_at"),
        links=links,
        left_out_as=left_out_as,
    )


def _status(fields: dict[str, Any]) -> str:
    """Return the issue's status, as its other fields qualify it."""
    status = text_of(fields.get("status"))
    if status == "closed":
        return "dropped" if _NOT_DONE.match(text_of(fields.get("close_reason"))) else status
    with suppress(ValueError):
        if fields.get("defer_until") and dates.read(fields["defer_until"]) > timezone.now():
            return "deferred"
    return status


def _with_status(found: Found, status: str) -> Iterator[Found | Remark]:
    progress = statuses.progress_of(status) if status else Progress.OPEN
    if found.left_out_as:
        yield found
    elif found.kind != Kind.DECISION:
        yield from statuses.with_status(found, status)
    elif progress in (Progress.OPEN, Progress.DONE) or status == "pinned":
        yield found
    else:
        if progress is None:
            yield statuses.unknown(status, found.line, "It comes in as a learning")
        yield statuses.not_in_force(found, f"Not in force ({statuses.quoted(status)})")


def _priority(fields: dict[str, Any]) -> str:
    return text_of(fields.get("priority")).lstrip("Pp").removesuffix(".0")


def _comment(fields: dict[str, Any]) -> str:
    who = text_of([fields.get("author") or "Comment", text_of(fields.get("created_at"))[:10]])
    return f"{who}: {text_of(fields.get('text'))}"


def _link(name: str, relation: str, other: str) -> FoundLink | None:
    """Return the link for a dependency of the issue `name`. beads keeps a replacement on the issue that is replaced."""
    if relation in BLOCKING:
        return FoundLink(other, LinkType.BLOCKS, name)
    if relation == "supersedes":
        return FoundLink(other, LinkType.SUPERSEDES, name)
    return FoundLink(name, LinkType.SUBTASK_OF, other) if relation == "parent-child" else None


READER = Reader(
    name="beads",
    title="beads",
    file_type=FileType.JSON,
    order=30,
    recognises=recognises,
    read=read,
)
