"""Notes in Markdown or plain text, and memories as Claude or ChatGPT writes them out: one a line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from review.imports import markdown, notes, orders, pasted_text
from review.imports.found import Found, Remark, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

_TODO_LIST = re.compile(r"to-?dos?\.(?:md|txt)", re.I)


def recognises(document: Document) -> bool:
    if is_known_by_name(document):
        return True
    return not document.source.is_repository and any(map(notes.DATED.match, document.head().splitlines()))


def is_known_by_name(document: Document) -> bool:
    return bool(_TODO_LIST.fullmatch(document.path.name)) or document.path.name.lower() == "decisions.md"


def read(document: Document) -> Iterator[Found | Remark]:
    name = str(document.path)
    form = pasted_text.form_of(document)
    matter, blocks = markdown.read(document)
    chatter: list[int] = []
    blocks = pasted_text.tidy(blocks, form, name, chatter)
    status = text_of(matter.get("status"))
    yield from notes.remarks_on(status)
    is_todo_list = _TODO_LIST.fullmatch(document.path.name)
    for statement in markdown.statements(blocks, name, document.source.project_names, matter):
        if is_todo_list:
            statement = replace(statement, path=("Todo", *statement.path))
        found = notes.record(statement)
        if not (form.is_answer or found.kind or is_todo_list):
            found.rule_rank = orders.rank(statement)
        found.when = found.when or matter.get("date") or matter.get("created")
        yield notes.under_status(found, status, statement)
    yield from (Remark(line, "it was taken for a remark around the list") for line in chatter)


READER = Reader(
    name="a list of memories",
    title="Claude's and ChatGPT's memories",
    file_type=FileType.TEXT,
    order=100,
    recognises=recognises,
    read=read,
)
