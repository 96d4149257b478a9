"""The issues and memories that `bd export` writes."""

import re
from collections.abc import Iterator
from typing import Any

from memory.models import Kind, LinkType, Priority, Record
from review.imports import json_values
from review.imports.found import Found, Remark, Tie, labelled, paragraphs, text_of
from review.imports.sources import Document

NAME = "beads"

KINDS = {"bug": Kind.PROBLEM, "decision": Kind.DECISION}
INTERNAL = ("message", "molecule", "gate", "event")
PRIORITIES = {"0": Priority.CRITICAL, "1": Priority.URGENT, "2": Priority.NORMAL, "3": Priority.LOW, "4": Priority.LOW}
Status = Record.Status
UNDER_WAY = (Status.IN_PROGRESS, Status.INVESTIGATING)
STATUSES = {
    "in_progress": UNDER_WAY,
    "hooked": UNDER_WAY,
    "blocked": (Status.BLOCKED, Status.BLOCKED),
    "closed": (Status.DONE, Status.SOLVED),
}
"""For a todo, and for a problem."""
OTHER_FIELDS = (
    *("design", "acceptance_criteria", "notes", "close_reason", "closed_at"),
    *("assignee", "owner", "labels", "external_ref", "defer_until"),
)

_TYPE = re.compile(r'"(?:issue_type|_type)"\s*:')


def recognises(document: Document) -> bool:
    return bool(_TYPE.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    for each in json_values.values(document):
        fields = each.value if isinstance(each, json_values.Value) and isinstance(each.value, dict) else {}
        if isinstance(each, Remark):
            yield each
        elif fields.get("_type") == "memory":
            yield Found(text=text_of(fields.get("value")), heading=text_of(fields.get("key")), line=each.line)
        elif text_of(fields.get("id")) and (text_of(fields.get("title")) or fields.get("status") == "tombstone"):
            if _priority(fields) not in ("", *PRIORITIES):
                yield Remark(each.line, "its priority is none of 0 to 4, and is taken as normal")
            yield _issue(fields, each.line)
        else:
            yield Remark(each.line, "it is neither a memory nor an issue with an id and a title")


def _issue(fields: dict[str, Any], line: int) -> Found:
    name, issue_type, status = (text_of(fields.get(key)) for key in ("id", "issue_type", "status"))
    kind = KINDS.get(issue_type, Kind.TODO)
    is_internal = issue_type in INTERNAL or fields.get("ephemeral") or fields.get("is_template")
    ties, related = [], []
    for dependency in _objects(fields.get("dependencies")):
        other, relation = text_of(dependency.get("depends_on_id")), text_of(dependency.get("type"))
        if tie := _tie(name, relation, other):
            ties.append(tie)
        else:
            related.append(f"{other} ({relation})")
    comments = map(_comment, _objects(fields.get("comments")))
    facts = labelled(**{key: fields.get(key) for key in OTHER_FIELDS}, related=related)
    return Found(
        kind=kind,
        name=name,
        line=line,
        text=text_of(fields.get("title")),
        details=paragraphs(text_of(fields.get("description")), facts, *comments),
        status=STATUSES.get(status, ("", ""))[kind == Kind.PROBLEM],
        priority=PRIORITIES.get(_priority(fields), Priority.NORMAL),
        when=fields.get("created_at"),
        version=fields.get("updated_at"),
        due=fields.get("due_at"),
        ties=ties,
        left_out_as="deleted" if status == "tombstone" else "internal to beads" if is_internal else "",
    )


def _priority(fields: dict[str, Any]) -> str:
    return text_of(fields.get("priority")).lstrip("Pp").removesuffix(".0")


def _comment(fields: dict[str, Any]) -> str:
    who = text_of([fields.get("author") or "Comment", text_of(fields.get("created_at"))[:10]])
    return f"{who}: {text_of(fields.get('text'))}"


def _tie(name: str, relation: str, other: str) -> Tie | None:
    return {
        "blocks": Tie(other, LinkType.BLOCKS, name),
        "parent-child": Tie(name, LinkType.SUBTASK_OF, other),
        "supersedes": Tie(name, LinkType.SUPERSEDES, other),
    }.get(relation)


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
