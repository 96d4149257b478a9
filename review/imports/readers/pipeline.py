"""The `memory.db` of the project kick-off tool that is also called flowstate."""

from collections.abc import Iterator
from typing import Any

from memory.models import Category, Kind, LinkType
from review.imports import json_values, sqlite_files
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

KINDS = {"decision": Kind.DECISION, "strategy": Kind.DECISION, "tool_run": Kind.PROBLEM}


def recognises(document: Document) -> bool:
    return {"kind", "run_id"} <= sqlite_files.tables(sqlite_files.path_of(document)).get("memories", set())


def read(document: Document) -> Iterator[Found | Remark]:
    with sqlite_files.copy_of(document) as database:
        for number, row in enumerate(sqlite_files.rows(database.execute("SELECT * FROM memories ORDER BY rowid")), 1):
            yield _found(row, number, str(document.path))


def _found(row: dict[str, Any], number: int, file: str) -> Found:
    name, kind, newer = (text_of(row.get(key)) for key in ("id", "kind", "superseded_by"))
    summary, content = text_of(row.get("summary")), text_of(row.get("content"))
    tags = json_values.parse(row.get("tags"), file)
    if not isinstance(tags, list):
        tags = []
    metadata = json_values.parse(row.get("metadata"), file)
    if not isinstance(metadata, dict):
        metadata = {}
    facts = {key: metadata.get(key) for key in ("severity", "count", "first_seen", "last_seen")}
    is_log = kind == "run" or (kind == "tool_run" and "failure" not in tags)
    return Found(
        kind=KINDS.get(kind, Kind.LEARNING),
        name=name,
        line=number,
        text=summary or content,
        details=paragraphs(content if summary else "", labelled(tags=tags, source=row.get("source"), **facts)),
        category=Category.GOTCHA if "gotcha" in tags else Category.OTHER,
        when=row.get("created_at"),
        links=[FoundLink(newer, LinkType.SUPERSEDES, name)] if newer else [],
        left_out_as="logs of runs" if is_log else "",
    )


READER = Reader(
    name="the flowstate pipeline",
    title="the flowstate pipeline",
    file_type=FileType.SQLITE,
    order=110,
    recognises=recognises,
    read=read,
)
