"""A JSON list of memories, as browser tools take them from ChatGPT."""

import re
from collections.abc import Iterator

from review.imports import json_values
from review.imports.found import Found, Remark, labelled
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

TEXTS = ("content", "memory", "text", "value", "fact", "note")
DATES = ("created_at", "createdAt", "created", "create_time", "date", "timestamp", "updated_at", "updatedAt")
USUAL_STATUSES = ("warm", "cold", "active")
"""ChatGPT marks each memory with one of these, and they say nothing about what it holds."""

_MEMORIES = re.compile(r'"memories"\s*:\s*\[')
_BOOKKEEPING = re.compile(r"(?:.*_)?(?:id|uuid|hash|embedding|vector|score|tokens)")


def recognises(document: Document) -> bool:
    if _MEMORIES.search(document.head()):
        return True
    return not document.source.is_repository and "memor" in document.path.name.lower()


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
            continue
        fields = item.value if isinstance(item.value, dict) else {"text": item.value}
        text_key = next((key for key in TEXTS if isinstance(fields.get(key), str)), None)
        if text_key is None:
            yield Remark(item.line, f"it has no text under {', '.join(TEXTS)}")
            continue
        others = {
            key: value
            for key, value in fields.items()
            if key not in (text_key, *DATES) and value not in USUAL_STATUSES and not _BOOKKEEPING.fullmatch(key)
        }
        when = next((fields[key] for key in DATES if fields.get(key)), None)
        yield Found(text=str(fields[text_key]), details=labelled(**others), line=item.line, when=when)


READER = Reader(
    name="a list of memories",
    title="Claude's and ChatGPT's memories",
    file_type=FileType.JSON,
    order=40,
    recognises=recognises,
    read=read,
    may_be_transcript=True,
)
