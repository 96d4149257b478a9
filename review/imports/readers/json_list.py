"""A JSON list of memories, as browser tools take them from ChatGPT."""

from collections.abc import Iterator

from review.imports import json_values
from review.imports.found import Found, Remark, labelled
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

TEXTS = ("content", "memory", "text", "value", "fact", "note")
DETAILS = ("title", "details", "description", "tags")
DATES = ("created_at", "created", "create_time", "date", "timestamp", "updated_at")


def recognises(document: Document) -> bool:
    return "memor" in document.path.name.lower() or '"memories"' in document.head()


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
            continue
        fields = item.value if isinstance(item.value, dict) else {"text": item.value}
        text = next((fields[key] for key in TEXTS if isinstance(fields.get(key), str)), None)
        if text is None:
            yield Remark(item.line, f"it has no text under {', '.join(TEXTS)}")
        else:
            details = labelled(**{key: fields.get(key) for key in DETAILS})
            when = next((fields[key] for key in DATES if fields.get(key)), None)
            yield Found(text=str(text), details=details, line=item.line, when=when)


READER = Reader(
    name="a list of memories",
    title="Claude's and ChatGPT's memories",
    file_type=FileType.JSON,
    order=40,
    recognises=recognises,
    read=read,
    may_be_transcript=True,
)
