"""Evidence for a claim: a place in the code, or some output, each with a short excerpt."""

import re
from collections.abc import Sequence
from typing import TypedDict

from flowstate_site.lib.refusal import Refusal
from memory.text import limits

MOST, LABEL, EXCERPT = 2, 160, 240
LONGEST = LABEL + len(" -- ") + EXCERPT

_OUTPUT = re.compile(r"(output):\s*(.+)", re.I | re.S)
# Such as "src/app.py:12-20 -- excerpt". The excerpt may be left out.
_PLACE = re.compile(r"(\S[^\n]*?:\d+(?:-\d+)?)(?:\s+(?:\u2014|\||--)\s+(.+))?", re.S)


class Snippet(TypedDict):
    label: str
    excerpt: str


def parse(texts: Sequence[str], field: str = "evidence") -> list[Snippet]:
    if len(texts) > MOST:
        message = f"`{field}` has {len(texts)} snippets, and the limit is {MOST}."
        raise Refusal("too_much_evidence", message, "Send the strongest.", field=field)
    return [_parse_one(text.strip(), field) for text in texts]


def to_text(snippet: Snippet) -> str:
    if snippet["label"] == "output":
        return f"output: {snippet['excerpt']}"
    return " -- ".join(part for part in (snippet["label"], snippet["excerpt"]) if part)


def _parse_one(text: str, field: str) -> Snippet:
    output = _OUTPUT.fullmatch(text)
    match = output or _PLACE.fullmatch(text)
    if match is None:
        forms = 'Write "path:line", "path:line -- excerpt" or "output: excerpt".'
        raise Refusal("bad_evidence", f"`{field}` names no place in the code and no output.", forms, field=field)
    snippet = Snippet(label="output" if output else match[1], excerpt=match[2] or "")
    limits.check_text(field, snippet["label"], LABEL)
    limits.check_text(field, snippet["excerpt"], EXCERPT)
    return snippet
