"""JSON as people keep it in settings files: with comments and trailing commas. Standard library only.

An edit changes only the characters of the value that it is about, so every comment and all layout stay. A JSON5
parser would drop the comments on saving, and the shim would have to import it at every start.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Route = Sequence[str | int]
"""The keys and positions that lead to a value."""

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_decoder = json.JSONDecoder(parse_int=str)  # Only ever asked where a value ends.


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    """Parse the text, taking an empty one as an empty object. A JSONDecodeError has the right line number."""
    plain = _strict(text)
    try:
        return json.loads(plain) if plain.strip() else {}
    except RecursionError:
        raise json.JSONDecodeError("Nested too deeply", text, 0) from None


def put(text: str, route: Route, value: object) -> str:
    """Set a value, making the objects that lead to it. A position past the end of a list appends."""
    if not _strict(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip().replace("\r", "").replace("\n", newline_of(text))
    plain = _strict(text)
    at = len(plain) - len(plain.lstrip())
    for depth, key in enumerate(route):
        members, closing = _members(plain, at)
        found = [member for member in members if member.key == key]
        if not found:
            for inner in reversed(route[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _append(text, members, at, closing, key, value)
        at, end = found[-1].value, found[-1].end  # Of a repeated key, readers take the last.
    return text[:at] + _dumps(value, text, _indent_at(text, at)) + text[end:]


def remove(text: str, route: Route) -> str:
    """Take out a value that is there."""
    plain = _strict(text)
    at = len(plain) - len(plain.lstrip())
    for key in route:
        opening = at
        members, closing = _members(plain, at)
        found = [member for member in members if member.key == key]
        at = found[-1].value
    start, end = found[-1].start, found[-1].end
    with_commas = _without_comments(text)
    if (comma := with_commas.find(",", end, closing)) >= 0:
        text = text[:comma] + text[comma + 1 :]
    elif len(members) > 1:
        comma = with_commas.index(",", members[-2].end)
        text = text[:comma] + text[comma + 1 :]
        start, end = start - 1, end - 1
    before, after = text[:start], text[end:]
    if not before[opening + 1 :].strip() and after.lstrip()[0] in "]}":
        return before[: opening + 1] + after.lstrip()
    # Its line goes too, if nothing else is on it.
    if re.match(r"[ \t]*\r?\n", after) and before.rstrip(" \t").endswith("\n"):
        before, after = before.rstrip(" \t"), after.partition("\n")[2]
    return remove(before + after, route) if isinstance(key, str) and len(found) > 1 else before + after


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _without_comments(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        is_comment = match[0].startswith("//") or (match[0].startswith("/*") and match[0][2:].endswith("*/"))
        return re.sub(r"[^\n]", " ", match[0]) if is_comment else match[0]

    return _COMMENTS.sub(blank, text)


def _strict(text: str) -> str:
    """Return strict JSON, with comments and trailing commas blanked so that every position stays the same."""
    return _TRAILING_COMMAS.sub(lambda match: " " if match[1] else match[0], _without_comments(text))


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens here, and where it closes."""

    def past_gap(at: int) -> int:
        gap = _GAP.match(plain, at)
        assert gap
        return gap.end()

    members: list[_Member] = []
    at = past_gap(opening + 1)
    while plain[at] not in "]}":
        key, value = len(members), at
        if plain[opening] == "{":
            key, value = _decoder.raw_decode(plain, at)
            value = past_gap(value)
        members.append(_Member(key, at, value, _decoder.raw_decode(plain, value)[1]))
        at = past_gap(members[-1].end)
    return members, at


def _append(text: str, members: list[_Member], opening: int, closing: int, key: str | int, value: object) -> str:
    newline, outer = newline_of(text), _indent_at(text, opening)
    on_own_lines = members and "\n" in text[opening : members[-1].start]
    indent = _indent_at(text, members[-1].start) if on_own_lines else outer + _indent_step(text)
    name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    head = text[:closing].rstrip()  # After any comment on the last member, so that it stays with that member.
    tail = text[len(head) :] if "\n" in text[len(head) : closing] else newline + outer + text[closing:]
    last = members[-1].end if members else closing
    trailing = "," if "," in _without_comments(text)[last:closing] else ""
    if members and not trailing:
        head = f"{head[:last]},{head[last:]}"
    return f"{head}{newline}{indent}{name}{_dumps(value, text, indent)}{trailing}{tail}"


def _dumps(value: object, text: str, indent: str) -> str:
    return json.dumps(value, indent=_indent_step(text), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def _indent_step(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.M)
    return first[1] if first else "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
