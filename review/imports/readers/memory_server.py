"""The knowledge graph of the official MCP memory server."""

import re
from collections.abc import Iterator
from typing import Any

from review.imports import json_values
from review.imports.found import Found, Remark, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

_TYPE = re.compile(r'"type"\s*:\s*"(?:entity|relation)"')


def recognises(document: Document) -> bool:
    return bool(_TYPE.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
            continue
        fields = item.value if isinstance(item.value, dict) else {}
        texts = {"entity": _entity(fields), "relation": _relation(fields)}.get(text_of(fields.get("type")), [])
        if not texts:
            yield Remark(item.line, "it is neither an entity with a name nor a relation with both ends")
        for text in texts:
            yield Found(text=text, line=item.line, heading=text_of(fields.get("entityType")))


def _entity(fields: dict[str, Any]) -> list[str]:
    name = text_of(fields.get("name") or fields.get("entityName"))
    if not name:
        return []
    observations = fields.get("observations")
    if not isinstance(observations, list):
        observations = [observations]
    facts = [fact for fact in map(text_of, observations) if fact] or [text_of(fields.get("entityType")) or "an entity"]
    return [f"{name}: {fact}" for fact in facts]


def _relation(fields: dict[str, Any]) -> list[str]:
    source, target = (text_of(fields.get(end) or fields.get(f"{end}_id")) for end in ("from", "to"))
    verb = text_of(fields.get("relationType") or fields.get("relation_type")) or "relates to"
    return [f"{source} {verb.replace('_', ' ')} {target}"] if source and target else []


READER = Reader(
    name="the MCP memory server",
    title="the MCP memory server",
    file_type=FileType.JSON,
    order=20,
    recognises=recognises,
    read=read,
)
