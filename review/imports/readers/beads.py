"""The issues and memories that `bd export` writes."""

import re
from collections.abc import Iterator
from typing import Any

from memory.models import Kind, LinkType, Priority, Record
from review.imports import json_values
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

KINDS = {"bug": Kind.PROBLEM, "decision": Kind.DECISION}
INTERNAL = ("message", "molecule", "gate", "event")
PRIORITIES = {"0": Priority.CRITICAL, "1": Priority.URGENT, "2": Priority.NORMAL, "3": Priority.LOW, "4": Priority.LOW}
Status = Record.Status
STATUSES = {
    Kind.TODO: {
        "in_progress": Status.IN_PROGRESS,
        "hooked": Status.IN_PROGRESS,
        "blocked": Status.BLOCKED,
        "closed": Status.DONE,
    },
    Kind.PROBLEM: {
        "in_progress": Status.INVESTIGATING,
        "hooked": Status.INVESTIGATING,
        "blocked": Status.BLOCKED,
        "closed": Status.SOLVED,
    },
}
OTHER_FIELDS = (
    "design",
    "acceptance_criteria",
    "notes",
    "close_reason",
    "closed_at",
    "assignee",
    "owner",
    "labels",
    "external_ref",
    "defer_until",
)

_TYPE = re.compile(r'"(?:issue_type|_type)"\s*:')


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
            yield _issue(fields, item.line)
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
    facts = labelled(**{key: fields.get(key) for key in OTHER_FIELDS}, related=related)
    return Found(
        kind=kind,
        name=name,
        line=line,
        text=text_of(fields.get("title")),
        details=paragraphs(text_of(fields.get("description")), facts, *comments),
        status=STATUSES.get(kind, {}).get(status, ""),
        priority=PRIORITIES.get(_priority(fields), Priority.NORMAL),
        when=fields.get("created_at"),
        version=fields.get("updated_at"),
        due=fields.get("due_at"),
        links=links,
        left_out_as=left_out_as,
    )


def _priority(fields: dict[str, Any]) -> str:
    return text_of(fields.get("priority")).lstrip("Pp").removesuffix(".0")


def _comment(fields: dict[str, Any]) -> str:
    who = text_of([fields.get("author") or "Comment", text_of(fields.get("created_at"))[:10]])
    return f"{who}: {text_of(fields.get('text'))}"


def _link(name: str, relation: str, other: str) -> FoundLink | None:
    return {
        "blocks": FoundLink(other, LinkType.BLOCKS, name),
        "parent-child": FoundLink(name, LinkType.SUBTASK_OF, other),
        "supersedes": FoundLink(name, LinkType.SUPERSEDES, other),
    }.get(relation)


READER = Reader(
    name="beads",
    title="beads",
    file_type=FileType.JSON,
    order=30,
    recognises=recognises,
    read=read,
)
