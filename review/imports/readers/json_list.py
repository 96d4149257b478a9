"""A JSON list of memories, as browser tools take them from ChatGPT."""

from collections.abc import Iterator

from review.imports import json_values
from review.imports.found import Found, Remark, labelled
from review.imports.sources import Document

NAME = "a list of memories"

TEXTS = ("content", "memory", "text", "value", "fact", "note")
MORE = ("title", "details", "description", "tags")
DATES = ("created_at", "created", "create_time", "date", "timestamp", "updated_at")


def recognises(document: Document) -> bool:
    return "memor" in document.path.name.lower() or '"memories"' in document.head()


def read(document: Document) -> Iterator[Found | Remark]:
    for each in json_values.values(document):
        if isinstance(each, Remark):
            yield each
            continue
        fields = each.value if isinstance(each.value, dict) else {"text": each.value}
        text = next((fields[key] for key in TEXTS if isinstance(fields.get(key), str)), None)
        if text is None:
            yield Remark(each.line, f"it has no text under {', '.join(TEXTS)}")
        else:
            details, when = labelled(**{key: fields.get(key) for key in MORE}), filter(None, map(fields.get, DATES))
            yield Found(text=str(text), details=details, line=each.line, when=next(when, None))
