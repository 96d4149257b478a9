"""JSON as people bring it: one document or a value a line, with chatter around it, and with lines that are broken.

`json` decodes each value; the scanner only finds where the next one starts. A streaming parser would stop at the first
broken line, where this one reports its number and goes on. A long list costs no more memory than a short one.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from review.imports.found import MOST_LEVELS, Remark, too_deep
from review.imports.sources import Document

BLOCK = 32_768
LIST_KEYS = ("memories", "items", "data", "results")
"""An object with a list under one of these keys is only a wrapper around that list."""

_START = re.compile(r'\{\s*["}]|\[\s*[{"\]\[]')
_WRAPPER = re.compile(
    rf'\{{\s*+(?:"\w++"\s*+:\s*+(?:"[^"\\]*+"|[\w.+-]++)\s*+,\s*+)*?"(?:{"|".join(LIST_KEYS)})"\s*+:\s*+\['
)
_GAP = re.compile(r"[\s,\ufeff]*")
_ITEM = re.compile(r"^[^\S\n]*(?:[-*+•]|\d+[.)])\s", re.M)
_DECODER = json.JSONDecoder()


class Value(NamedTuple):
    line: int
    value: object


def looks_like_json(document: Document) -> bool:
    if document.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return True
    head = document.head()
    start = re.search(rf"^[ \t]*(?:{_START.pattern})", head, re.M)
    if start is None or re.match(r"\s*\[\[\w", start.string[start.start() :]):  # A link in a note.
        return False
    before = head[: start.start()]
    return len(before.split()) < 80 and not _ITEM.search(before) and not before.startswith("---")


def values(document: Document) -> Iterator[Value | Remark]:
    """Yield each value at the top level, or in a list there."""
    with document.text() as file:
        yield from _Scanner(file, str(document.path)).values()


def parse(text: object, name: str) -> object:
    """Parse a value that is stored as text. Return None if it is not JSON."""
    try:
        return _check_depth(json.loads(text), len(text), name) if isinstance(text, str) else None
    except ValueError:
        return None
    except RecursionError:
        raise too_deep(name) from None


def objects_in(value: object) -> list[dict[str, Any]]:
    """Return the objects in a field that should be a list of them, and may be anything."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class _Scanner:
    def __init__(self, file: IO[str], name: str) -> None:
        self.file, self.name = file, name
        self.text = ""
        self.at = 0
        self.line = 1
        self.indent = 0

    def values(self) -> Iterator[Value | Remark]:
        while self._skip_gap():
            if wrapper := _WRAPPER.match(self.text, self.at):
                self._move(wrapper.end())
                yield from self._list()
                yield from self._rest_of_wrapper()
            elif self.text[self.at] == "[" and _START.match(self.text, self.at):
                self._move(self.at + 1)
                yield from self._list()
            elif self.text[self.at] in '{"':
                yield from _unwrap(self._value())
            else:
                if not self.text.startswith(("```", "~~~"), self.at):
                    yield Remark(self.line, "it is not JSON")
                self._skip_line()

    def _list(self) -> Iterator[Value | Remark]:
        while self._skip_gap():
            if self.text[self.at] == "]":
                self._move(self.at + 1)
                return
            yield self._value()
        yield Remark(self.line, "the file ends in the middle of a list")

    def _rest_of_wrapper(self) -> Iterator[Value | Remark]:
        while self._skip_gap() and self.text[self.at] == '"':
            key = self._value()
            if not (isinstance(key, Value) and self._skip_gap() and self.text[self.at] == ":"):
                return
            self._move(self.at + 1)
            if self._skip_gap():
                found = self._value()
                if isinstance(found, Remark) or isinstance(found.value, list | dict):
                    yield Remark(found.line, "only the first list in an object is read")
        if self.text.startswith("}", self.at):
            self._move(self.at + 1)

    def _value(self) -> Value | Remark:
        line, indent = self.line, self.indent
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except RecursionError:
                raise too_deep(self.name) from None
            except ValueError as error:
                place = getattr(error, "pos", self.at)
                why = getattr(error, "msg", "a number is too long")
                may_be_cut = why.startswith("Unterminated") or place > len(self.text) - 10
                if may_be_cut and self._read(len(self.text)):
                    continue
                self._skip_rest(indent)
                return Remark(
                    line, f"it is not valid JSON ({why.removesuffix(' at').removesuffix(' starting').lower()})"
                )
            _check_depth(value, self.text.count("[", self.at, end) + self.text.count("{", self.at, end), self.name)
            self._move(end)
            return Value(line, value)

    def _skip_rest(self, indent: int) -> None:
        """Skip the rest of a broken value: its line, and those after it that are indented further or only close it."""
        self._skip_line()
        while self._skip_gap() and (self.indent > indent or self.text[self.at] == "}"):
            self._skip_line()

    def _skip_gap(self) -> bool:
        """Skip white space and commas. Return False at the end of the file."""
        while True:
            if len(self.text) - self.at < BLOCK // 2:
                self._read(BLOCK)
            gap = _GAP.match(self.text, self.at)
            assert gap
            if "\n" in gap[0]:
                self.indent = len(gap[0].rpartition("\n")[2])
            self._move(gap.end())
            if not gap[0]:
                return self.at < len(self.text)

    def _skip_line(self) -> None:
        while (end := self.text.find("\n", self.at)) < 0:
            self.at = len(self.text)
            if not self._read(BLOCK):
                return
        self._move(end)

    def _move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _read(self, size: int) -> bool:
        if more := self.file.read(size):
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)


def _unwrap(found: Value | Remark) -> list[Value | Remark]:
    """Return the items in a wrapper object's lists. Anything else is returned as the only item."""
    if isinstance(found, Remark) or not isinstance(found.value, dict) or found.value.keys() & {"type", "_type", "id"}:
        return [found]
    lists = [found.value[key] for key in LIST_KEYS if isinstance(found.value.get(key), list)]
    return [Value(found.line, item) for items in lists for item in items] if lists else [found]


def _check_depth(value: object, brackets: int, name: str) -> object:
    """Return the value, unless it is nested too deeply. One with few `brackets` cannot be, and is not walked."""
    if brackets <= MOST_LEVELS:
        return value
    level = [value]
    for _ in range(MOST_LEVELS):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inner for item in items]
    if any(isinstance(item, dict | list) for item in level):
        raise too_deep(name)
    return value
