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
# Both patterns match strings first, so that what is inside a string is skipped.
_COMMENTS = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
# Group 1 is a trailing comma. That of "[,]" is matched without it, and so stays an error.
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_decoder = json.JSONDecoder(parse_int=str)  # Only ever asked where a value ends.


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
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
        text = _with_empty_object(text)
    plain = _strict(text)
    at = len(plain) - len(plain.lstrip())
    for depth, key in enumerate(route):
        members, closing = _members(plain, at)
        found = [member for member in members if member.key == key]
        if not found:
            for inner in reversed(route[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _append(text, members, at, closing, key, value)
        at, end = found[-1].value_start, found[-1].end  # Of a repeated key, readers take the last.
    return text[:at] + _dumps(value, text, _indent_at(text, at)) + text[end:]


def remove(text: str, route: Route) -> str:
    """Take out a value that is there."""
    plain = _strict(text)
    opening = _locate(plain, route[:-1])
    members, closing = _members(plain, opening)
    found = [member for member in members if member.key == route[-1]]
    before, after = _cut_out(text, found[-1], members, closing)
    is_now_empty = not before[opening + 1 :].strip() and after.lstrip()[0] in "]}"
    if is_now_empty:
        return before[: opening + 1] + after.lstrip()
    is_line_now_blank = re.match(r"[ \t]*\r?\n", after) and before.rstrip(" \t").endswith("\n")
    if is_line_now_blank:
        before, after = before.rstrip(" \t"), after.partition("\n")[2]
    if len(found) > 1:  # The key is repeated, so remove the earlier ones too.
        return remove(before + after, route)
    return before + after


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _with_empty_object(text: str) -> str:
    """Add {} to a text that holds at most comments."""
    with_object = f"{text.rstrip()}\n{{}}\n".lstrip()
    return with_object.replace("\r", "").replace("\n", newline_of(text))


def _locate(plain: str, route: Route) -> int:
    """Return the position at which the route's value starts."""
    at = len(plain) - len(plain.lstrip())
    for key in route:
        members, _ = _members(plain, at)
        at = [member for member in members if member.key == key][-1].value_start
    return at


def _cut_out(text: str, member: _Member, members: list[_Member], closing: int) -> tuple[str, str]:
    """Return the text before and after the member, without the comma that follows it or else the one before it."""
    before, after = text[: member.start], text[member.end :]
    with_commas = _without_comments(text)
    if (comma := with_commas.find(",", member.end, closing)) >= 0:
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(members) > 1:
        comma = with_commas.index(",", members[-2].end)
        before = text[:comma] + text[comma + 1 : member.start]
    return before, after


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
        key, value_start = len(members), at
        if plain[opening] == "{":
            key, key_end = _decoder.raw_decode(plain, at)
            value_start = past_gap(key_end)
        _, end = _decoder.raw_decode(plain, value_start)
        members.append(_Member(key, at, value_start, end))
        at = past_gap(end)
    return members, at


def _append(text: str, members: list[_Member], opening: int, closing: int, key: str | int, value: object) -> str:
    """Add a last member, on a line of its own. It gets a trailing comma if the member before it had one.

    `head` is the text before the new line, and `tail` the text after it:

        {                     {
          "a": 1 // note        "a": 1, // note
        }                       "b": 2
                              }
    """
    newline, outer = newline_of(text), _indent_at(text, opening)
    on_own_lines = members and "\n" in text[opening : members[-1].start]
    indent = _indent_at(text, members[-1].start) if on_own_lines else outer + _indent_step(text)
    name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    head = text[:closing].rstrip()  # After any comment on the last member, so that it stays with that member.
    tail = text[len(head) :] if "\n" in text[len(head) : closing] else newline + outer + text[closing:]
    last_end = members[-1].end if members else closing
    trailing_comma = "," if "," in _without_comments(text)[last_end:closing] else ""
    if members and not trailing_comma:
        head = f"{head[:last_end]},{head[last_end:]}"
    return f"{head}{newline}{indent}{name}{_dumps(value, text, indent)}{trailing_comma}{tail}"


def _dumps(value: object, text: str, indent: str) -> str:
    return json.dumps(value, indent=_indent_step(text), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def _indent_step(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.M)
    return first[1] if first else "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
