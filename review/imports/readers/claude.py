"""The memories in a Claude account export."""

import re
from collections.abc import Iterator
from dataclasses import replace

from review.imports import json_values, markdown
from review.imports.found import PERSONAL, Found, Remark, text_of
from review.imports.markdown import Is
from review.imports.readers import pasted
from review.imports.sources import Document

NAME = "a Claude export"

_KEYS = re.compile(r'"(?:conversations_memory|project_memories|memory_files)"\s*:')


def recognises(document: Document) -> bool:
    return bool(_KEYS.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    names = dict(_project_names(document))
    for each in json_values.values(document):
        if isinstance(each, Remark) or not isinstance(each.value, dict):
            yield Remark(each.line, each.text if isinstance(each, Remark) else "it is not an account's memories")
            continue
        account, line = each.value, each.line
        yield from _split(account.get("conversations_memory"), document, line, pile=PERSONAL)
        projects = account.get("project_memories")
        for key, text in projects.items() if isinstance(projects, dict) else ():
            yield from _split(text, document, line, pile=names.get(key) or f"Claude project {key[:8]}")
        files = account.get("memory_files")
        for file in files if isinstance(files, list) else ():
            if isinstance(file, dict):
                path = text_of(file.get("path"))
                pile = PERSONAL * bool(re.search(r"/(?:profile|preferences|people)\b", path))
                yield from _split(
                    file.get("content"), document, line, pile=pile, path=path, when=file.get("updated_at")
                )


def _split(
    text: object, document: Document, line: int, *, pile: str, path: str = "", when: object = None
) -> Iterator[Found | Remark]:
    if not isinstance(text, str | None):
        yield Remark(line, "one of its memories is not text")
        return
    heading = ""
    body = re.sub(r"\A---\r?\n(?:[\w-]++:.*+\n)++---", "", text or "")
    for block in markdown.blocks(enumerate(body.splitlines()), str(document.path)):
        if block.what is Is.HEADING:
            heading = block.text
        elif block.what is not Is.COMMENT:
            found = pasted.entry(block, pile=pile, heading=heading or path)
            yield replace(found, line=line, when=found.when or when)


def is_project_list(document: Document) -> bool:
    return "projects" in (document.path.stem, document.path.parent.name) and document.path.suffix == ".json"


def _project_names(document: Document) -> Iterator[tuple[str, str]]:
    for listing in filter(is_project_list, document.source.documents.values()):
        for _, project, *_ in json_values.values(listing):
            if isinstance(project, dict):
                yield text_of(project.get("uuid")), text_of(project.get("name"))
