"""The memories in a Claude account export."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from review.imports import json_values, markdown, notes
from review.imports.found import PERSONAL, Found, Remark, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

_KEYS = re.compile(r'"(?:conversations_memory|project_memories|memory_files)"\s*:')


def recognises(document: Document) -> bool:
    return bool(_KEYS.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    names = dict(_project_names(document))
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
        elif isinstance(item.value, dict):
            yield from _account(item.value, item.line, document, names)
        else:
            yield Remark(item.line, "it is not an account's memories")


def _account(account: dict[str, Any], line: int, document: Document, names: dict[str, str]) -> Iterator[Found | Remark]:
    yield from _split(account.get("conversations_memory"), document, line, collection=PERSONAL)
    projects = account.get("project_memories")
    if isinstance(projects, dict):
        for key, text in projects.items():
            yield from _split(text, document, line, collection=names.get(key) or f"Claude project {key[:8]}")
    for file in json_values.objects_in(account.get("memory_files")):
        path = text_of(file.get("path"))
        collection = PERSONAL if re.search(r"/(?:profile|preferences|people)\b", path) else ""
        yield from _split(
            file.get("content"), document, line, collection=collection, path=path, when=file.get("updated_at")
        )


def _split(
    text: object, document: Document, line: int, *, collection: str, path: str = "", when: object = None
) -> Iterator[Found | Remark]:
    if not isinstance(text, str | None):
        yield Remark(line, "one of its memories is not text")
        return
    name = str(document.path)
    matter, blocks = markdown.read_text(text or "", name)
    for statement in markdown.statements(blocks, name, matter=matter):
        found = notes.record(statement)
        yield replace(found, line=line, when=found.when or when, collection=collection, heading=path)


def is_project_list(document: Document) -> bool:
    return "projects" in (document.path.stem, document.path.parent.name) and document.path.suffix == ".json"


def _project_names(document: Document) -> Iterator[tuple[str, str]]:
    for listing in filter(is_project_list, document.source.documents.values()):
        for _, project, *_ in json_values.values(listing):
            if isinstance(project, dict):
                yield text_of(project.get("uuid")), text_of(project.get("name"))


READER = Reader(
    name="a Claude export",
    title="Claude's account export",
    file_type=FileType.JSON,
    order=10,
    recognises=recognises,
    read=read,
    may_be_transcript=True,
)
