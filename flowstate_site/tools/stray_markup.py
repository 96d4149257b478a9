"""The markup of a tool call that has ended up inside one of its arguments.

Many models write a call as tags, which their app turns into JSON. If the model closes an argument with the wrong tag,
the app reads on, and the arguments that follow arrive as the end of that one's text. A text that is only about such
markup goes on after it, quotes it as code, or opens each tag that it closes.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from identity.refusal import Refusal
from memory.text.limits import one_line

CALL_TAGS = frozenset({"parameter", "invoke", "function", "function_calls", "tool_call", "tool_calls", "arg_value"})
LAST_TAGS, LAST_CHARACTERS = 100, 30_000
"""No call has so many arguments, or such long ones, that its markup could begin further back."""

# A prefix is a namespace, or a special token between bars.
_TAG = re.compile(
    r"<(?P<slash>/?)(?:[\w-]{1,20}:|[|\uff5c]{1,2}\w{1,20}[|\uff5c]{1,2})?(?P<name>[A-Za-z_][\w-]{0,60}+)"
    r"(?P<rest>[\s=\"'][^<>]{0,200})?>"
)
_NAMED = re.compile(r"""(?:\s+name\s*)?=\s*\\?["']?(\w+)""")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)


class Tag(NamedTuple):
    name: str
    closes: bool
    parameter: str
    """The argument that a `parameter` tag opens."""
    before: str
    """The one character in front of it."""
    text: str
    """What follows, up to the next tag."""
    is_stray: bool
    """It closes what the text never opened."""
    is_in_a_call: bool
    """The text has opened a call's tag before it, as an example does."""


def check(raw: Mapping[str, object], names: Collection[str], texts: Collection[str]) -> None:
    """`names` are the tool's arguments, and `texts` those of them that can hold a sentence."""
    for field, value in raw.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and "<" in text and (lost := _swallowed(text, field, names, texts)) is not None:
                raise _refusal(one_line(field[:80], 40), lost)


def _swallowed(text: str, field: str, names: Collection[str], texts: Collection[str]) -> list[str] | None:
    """The arguments in the markup that the text ends in, or None if it ends in none."""
    tags = list(_tags(_CODE.sub("code", text[-LAST_CHARACTERS:])))[-LAST_TAGS:]
    for start, tag in enumerate(tags):
        if tag.is_in_a_call or not (tag.is_stray or tag.parameter in names):
            continue
        tail = tags[start:]
        lost = _arguments_in(tail, names, texts)
        if lost is not None and _is_a_slip(tail, field, lost):
            return lost
    return None


def _is_a_slip(tail: list[Tag], field: str, lost: list[str]) -> bool:
    first = tail[0]
    is_word_of_a_sentence = first.before == " "
    if not first.closes:  # The closing tag was left out. A whole element may be a line of some XML file.
        is_whole = tail[-1].closes and not tail[-1].is_stray
        return not is_word_of_a_sentence and not is_whole
    if not (first.name == field or any(tag.name in CALL_TAGS for tag in tail)):
        return False
    return bool(lost) or not is_word_of_a_sentence


def _arguments_in(tail: list[Tag], names: Collection[str], texts: Collection[str]) -> list[str] | None:
    """None unless it is all arguments and closing tags, to the very end."""
    found: list[str] = []
    opened: Tag | None = None
    for tag in tail:
        if tag.closes:
            ends_argument = opened is None or tag.name in (opened.name, opened.parameter, *CALL_TAGS)
            if ends_argument and tag.text.strip():
                return None
            opened = None if ends_argument else opened
        elif name := tag.parameter or (tag.name if tag.name in names else ""):
            if name not in texts and _is_prose(tag.text):
                return None
            found.append(name)
            opened = tag
        elif opened is None and tag.name not in CALL_TAGS:
            return None
    return found


def _is_prose(value: str) -> bool:
    """Where a choice, a number or a list should stand."""
    return not value.lstrip().startswith(("[", "{")) and len(value.split()) > 2


def _tags(text: str) -> Iterator[Tag]:
    matches = list(_TAG.finditer(text))
    depth: Counter[str] = Counter()
    for match, end in zip(matches, [*(each.start() for each in matches[1:]), len(text)], strict=False):
        name, closes = match["name"], bool(match["slash"])
        named = _NAMED.match(match["rest"] or "") if name == "parameter" and not closes else None
        yield Tag(
            name=name,
            closes=closes,
            parameter=named[1] if named else "",
            before=text[max(0, match.start() - 1) : match.start()],
            text=text[match.end() : end],
            is_stray=closes and not depth[name],
            is_in_a_call=any(depth[each] for each in CALL_TAGS),
        )
        depth[name] = max(0, depth[name] + (-1 if closes else 1))


def _refusal(field: str, lost: list[str]) -> Refusal:
    message = f"`{field}` was not closed with the right tag, so its text ends in the markup of your tool call."
    if lost:
        message += f" These never arrived as arguments: {one_line(', '.join(lost), 200)}."
    next_step = "Send the call again, each argument closed properly. If the markup is meant, put it in backticks."
    return Refusal("bad_request", f"{message} Nothing was done.", next_step, field=field)
