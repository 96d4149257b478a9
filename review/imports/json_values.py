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
RECORD_KEYS = {"type", "_type", "id"}
"""An object with one of these keys is a record, and not a wrapper."""
MOST_PREAMBLE_WORDS = 80
LONGEST_TOKEN = 10
"""The decoder puts an error at the start of a token such as -Infinity, which is shorter than this."""

# The start of an object or a list: {" or {} or [{ or [" or [] or [[
_VALUE_START = re.compile(r'\{\s*["}]|\[\s*[{"\]\[]')
# The start of a wrapper, up to its list: {"total": 3, "memories": [
_WRAPPER_START = re.compile(
    rf'\{{\s*+(?:"\w++"\s*+:\s*+(?:"[^"\\]*+"|[\w.+-]++)\s*+,\s*+)*?"(?:{"|".join(LIST_KEYS)})"\s*+:\s*+\['
)
_GAP = re.compile(r"[\s,\ufeff]*")
_MARKDOWN_BULLET = re.compile(r"^[^\S\n]*(?:[-*+•]|\d+[.)])\s", re.M)
_SUBHEADING = re.compile(r"^##+ \w", re.M)
_DECODER = json.JSONDecoder()


class Value(NamedTuple):
    line: int
    value: object


def looks_like_json(document: Document) -> bool:
    if document.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return True
    head = document.head()
    start = re.search(rf"^[ \t]*(?:{_VALUE_START.pattern})", head, re.M)
    # "[[Name]]" is a wiki link and "[ ] Paint" is a todo, and neither is a list.
    if start is None or re.match(r"\s*\[(?:\[\w| ?\] +\S)", head[start.start() :]):
        return False
    before = head[: start.start()]
    is_short_preamble = len(before.split()) < MOST_PREAMBLE_WORDS
    has_front_matter = before.startswith("---")
    if _SUBHEADING.search(head):  # The JSON is only an example in a document.
        return False
    return is_short_preamble and not has_front_matter and not _MARKDOWN_BULLET.search(before)


def values(document: Document) -> Iterator[Value | Remark]:
    """Yield each value at the top level, or in a list there."""
    with document.text() as file:
        yield from _Scanner(file, str(document.path)).values()


def parse(text: object, file_name: str) -> object:
    """Parse a value that is stored as text. Return None if it is not JSON."""
    if not isinstance(text, str):
        return None
    try:
        return _check_depth(json.loads(text), file_name, most_brackets=len(text))
    except ValueError:
        return None
    except RecursionError:
        raise too_deep(file_name) from None


def objects_in(value: object) -> list[dict[str, Any]]:
    """Return the objects in a field that should be a list of them, and may be anything."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class _Scanner:
    """Reads a file through the buffer `text`. `at` is the position in it, on line `line`, indented by `indent`."""

    def __init__(self, file: IO[str], file_name: str) -> None:
        self.file = file
        self.file_name = file_name
        self.text = ""
        self.at = 0
        self.line = 1
        self.indent = 0

    def values(self) -> Iterator[Value | Remark]:
        while self._skip_gap():
            if wrapper := _WRAPPER_START.match(self.text, self.at):
                self._move(wrapper.end())
                yield from self._list()
                yield from self._rest_of_wrapper()
            elif self.text[self.at] == "[" and _VALUE_START.match(self.text, self.at):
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
        """Skip the members that follow a wrapper's list, with a remark on any that could hold records."""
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
                raise too_deep(self.file_name) from None
            except ValueError as error:
                # A ValueError that is no JSONDecodeError comes from int()'s limit on digits.
                place = getattr(error, "pos", self.at)
                why = getattr(error, "msg", "a number is too long")
                may_be_cut = why.startswith("Unterminated") or place > len(self.text) - LONGEST_TOKEN
                if may_be_cut and self._read(len(self.text)):  # Double the buffer, and try again.
                    continue
                # In a file that is one long value, its first line would be no help.
                lines_in = self.text.count("\n", self.at, place)
                if line == 1 and lines_in > 1:
                    line += lines_in
                self._skip_rest(indent)
                return Remark(
                    line, f"it is not valid JSON ({why.removesuffix(' at').removesuffix(' starting').lower()})"
                )
            brackets = self.text.count("[", self.at, end) + self.text.count("{", self.at, end)
            _check_depth(value, self.file_name, most_brackets=brackets)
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
    """Return the items in a wrapper object's lists. Anything else is returned as the only item.

    This is for a wrapper that `_WRAPPER_START` missed, as when a nested value comes before its list.
    """
    if isinstance(found, Remark) or not isinstance(found.value, dict) or found.value.keys() & RECORD_KEYS:
        return [found]
    lists = [found.value[key] for key in LIST_KEYS if isinstance(found.value.get(key), list)]
    return [Value(found.line, item) for items in lists for item in items] if lists else [found]


def _check_depth(value: object, file_name: str, *, most_brackets: int) -> object:
    """Return the value, unless it is nested too deeply. A value with few brackets cannot be, and is not walked."""
    if most_brackets <= MOST_LEVELS:
        return value
    level = [value]
    for _ in range(MOST_LEVELS):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inner for item in items]
    if any(isinstance(item, dict | list) for item in level):
        raise too_deep(file_name)
    return value
