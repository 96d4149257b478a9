"""The knowledge graph of the official MCP memory server."""

import re
from collections.abc import Iterator
from typing import Any

from review.imports import json_values
from review.imports.found import Found, Remark, text_of
from review.imports.sources import Document

NAME = "the MCP memory server"

_TYPE = re.compile(r'"type"\s*:\s*"(?:entity|relation)"')


def recognises(document: Document) -> bool:
    return bool(_TYPE.search(document.head()))


def read(document: Document) -> Iterator[Found | Remark]:
    for each in json_values.values(document):
        if isinstance(each, Remark):
            yield each
            continue
        fields = each.value if isinstance(each.value, dict) else {}
        texts = {"entity": _entity(fields), "relation": _relation(fields)}.get(text_of(fields.get("type")), [])
        if not texts:
            yield Remark(each.line, "it is neither an entity with a name nor a relation with both ends")
        for text in texts:
            yield Found(text=text, line=each.line, heading=text_of(fields.get("entityType")))


def _entity(fields: dict[str, Any]) -> list[str]:
    name, seen = text_of(fields.get("name") or fields.get("entityName")), fields.get("observations")
    facts = [*filter(None, map(text_of, seen if isinstance(seen, list) else [seen]))]
    return [f"{name}: {fact}" for fact in facts or [text_of(fields.get("entityType")) or "an entity"]] if name else []


def _relation(fields: dict[str, Any]) -> list[str]:
    source, target = (text_of(fields.get(end) or fields.get(f"{end}_id")) for end in ("from", "to"))
    verb = text_of(fields.get("relationType") or fields.get("relation_type")) or "relates to"
    return [f"{source} {verb.replace('_', ' ')} {target}"] if source and target else []
