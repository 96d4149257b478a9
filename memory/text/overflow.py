"""Making what a file holds fit a record, without losing any of it."""

import re
from collections.abc import Iterator

from memory.text import limits

SUMMARY = 300
"""The length at which a summary that is too long is split. The rest begins the details."""

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def fit_to_record(summary: str, details: str) -> tuple[str, list[str]]:
    """Return a summary that fits, and the details in as many parts as they need."""
    first, _, rest = summary.strip().partition("\n")
    if len(first) > limits.SUMMARY:
        head = next(split(first, SUMMARY))
        rest = f"{first[len(head) :].lstrip()}\n{rest}"
        first = head
    details = "\n\n".join(filter(None, [rest.strip(), details.strip()]))
    return first.strip(), [*split(details, limits.DETAILS)] or [""]


def continuation_summary(summary: str, part: int, parts: int) -> str:
    return f"{limits.shorten(summary, SUMMARY)} (continued, {part} of {parts})"


def split(text: str, limit: int) -> Iterator[str]:
    """Split the text into pieces of at most `limit`, at a paragraph, line, sentence or word where there is one."""
    start = 0
    while len(text) - start > limit:
        found = ((text.rfind(mark, start + limit // 2, start + limit), mark) for mark in _BREAKS)
        end = next((place + len(mark) for place, mark in found if place > 0), start + limit)
        yield text[start:end].rstrip()
        start = end
    if start < len(text):
        yield text[start:]
