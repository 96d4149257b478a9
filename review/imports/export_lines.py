"""Reading the lines of an export, which `memory.export.archive` writes."""

import re
from collections.abc import Iterator

from flowstate_site.lib.refusal import Refusal
from memory.export.archive import END, FILE, FORMAT, TYPES, VERSION, Line
from review.imports import json_values
from review.imports.found import Remark
from review.imports.sources import Document

NAME = "a FlowState export"
_HEADER = re.compile(rf'"format"\s*:\s*"{FORMAT}"')


def recognises(document: Document) -> bool:
    return bool(_HEADER.search(document.head()[:1_000]))


def read(document: Document) -> Iterator[Line | Remark]:
    has_ended = False
    line = 0
    for item in json_values.values(document):
        fields = item.value if isinstance(item, json_values.Value) and isinstance(item.value, dict) else {}
        line = item.line
        name = fields.pop("type", None)
        if isinstance(item, Remark):
            yield item
        elif fields.get("format") == FORMAT:
            if fields.get("version") != VERSION:
                message = (
                    f"{document.path} is not in version {VERSION} of the format, the newest that this FlowState knows."
                )
                raise Refusal("unknown_format", message, "Update FlowState. Nothing was imported.")
        elif name == END:
            has_ended = True
        elif name == FILE or (isinstance(name, str) and name in TYPES):
            yield Line(name, fields, line)
        else:
            yield Remark(line, "its type is unknown")
    if not has_ended:
        yield Remark(line, "the file stops here, short of its last line, so part of the memory is missing")
