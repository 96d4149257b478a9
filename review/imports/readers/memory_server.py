"""The knowledge graph of the official MCP memory server: its own file, or the answer of its `read_graph`."""

import re
from collections.abc import Iterator
from typing import Any

from review.imports import json_values
from review.imports.found import Found, Remark, labelled, text_of
from review.imports.markdown import wording
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

DATES = ("createdAt", "created_at", "created", "timestamp", "updatedAt", "updated_at")
NODE_TYPES = {"entities": "entity", "relations": "relation"}
KNOWN_FIELDS = {
    *(
        "type",
        "name",
        "entityName",
        "entityType",
        "observations",
        "id",
        "version",
        "embedding",
        "text",
        "content",
        "lastModified",
    ),
    *("from", "to", "from_id", "to_id", "relationType", "relation_type", *DATES),
}

_TYPE = re.compile(r'"type"\s*:\s*"(?:entity|relation)"|"(?:entities|relations)"\s*:\s*\[')
_TYPICAL_KEY = re.compile(r'"(?:observations|entityType|relationType|relation_type)"\s*:')

Fields = dict[str, Any]


def recognises(document: Document) -> bool:
    head = document.head()
    if '"entityType"' in head and '"observations"' in head:
        return True
    return bool(_TYPE.search(head) and (document.is_alone or _TYPICAL_KEY.search(head)))


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
            continue
        for fields in _nodes(item.value):
            is_entity = fields.get("type") == "entity" or "observations" in fields
            records = list(_entity(fields) if is_entity else _relation(fields))
            if not records:
                yield Remark(item.line, "it is neither an entity with a name nor a relation with both ends")
            for found in records:
                found.line, found.when = item.line, found.when or _date(fields)
                found.details = _other_fields(fields)
                yield found


def _nodes(value: object) -> list[Fields]:
    """Return the entities and relations of a whole graph, or else the value as the only one."""
    fields = value if isinstance(value, dict) else {}
    if not fields.keys() & {"entities", "relations"} or "type" in fields:
        return [fields]
    nodes = []
    for key, listed in fields.items():
        for node in listed if isinstance(listed, list) else []:
            own = node if isinstance(node, dict) and key in NODE_TYPES else {}
            nodes.append({"entityType": own.get("type")} | own | {"type": NODE_TYPES.get(key)})
    return nodes


def _entity(fields: Fields) -> Iterator[Found]:
    name, sort = text_of(fields.get("name") or fields.get("entityName")), text_of(fields.get("entityType"))
    if not name:
        return
    observations = fields.get("observations")
    if not isinstance(observations, list):
        observations = [observations]
    facts = [fact if isinstance(fact, dict) else {"text": fact} for fact in observations if text_of(fact)]
    if facts and wording.rules_out(sort):
        name = f"{name} ({sort})"
    for fact in facts or [{"text": sort or "an entity"}]:
        others = _other_fields(fact).replace("\n", "; ")
        text = " ".join(filter(None, [text_of(fact.get("text") or fact.get("content")), others and f"({others})"]))
        yield Found(text=f"{name}: {text}", heading=sort, when=_date(fact))


def _relation(fields: Fields) -> Iterator[Found]:
    source, target = (text_of(fields.get(end) or fields.get(f"{end}_id")) for end in ("from", "to"))
    verb = text_of(fields.get("relationType") or fields.get("relation_type") or fields.get("entityType"))
    if source and target:
        yield Found(text=f"{source} {verb.replace('_', ' ') or 'relates to'} {target}")


def _other_fields(fields: Fields) -> str:
    return labelled(**{key: value for key, value in fields.items() if key not in KNOWN_FIELDS})


def _date(fields: Fields) -> object:
    return next((fields[key] for key in DATES if fields.get(key)), None)


READER = Reader(
    name="the MCP memory server",
    title="the MCP memory server",
    file_type=FileType.JSON,
    order=20,
    recognises=recognises,
    read=read,
)
