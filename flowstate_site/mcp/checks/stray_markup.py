"""The markup of a tool call that has ended up inside one of its arguments.

Many models write a call as tags, which their app turns into JSON. If the model closes an argument with the wrong tag,
the app reads on, and the arguments that follow arrive as the end of that one's text. This module calls that a slip.
A text that is only about such markup goes on after it, quotes it as code, or opens each tag that it closes.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from memory.text.limits import one_line

WHOLE_CALL_TAGS = frozenset({"invoke", "function", "function_calls", "tool_call", "tool_calls"})
CALL_TAGS = WHOLE_CALL_TAGS | {"parameter"}
NAMING_TAGS = frozenset({"parameter", "param", "argument", "arg"})
"""The tags that give an argument's name in an attribute."""
LAST_TAGS = 100
LAST_CHARACTERS = 30_000
"""No call has so many arguments, or such long ones, that its markup could begin further back."""

# A prefix is a namespace, or a special token between bars.
_TAG = re.compile(
    r"<(?P<slash>/?)(?:[\w-]{1,20}:|[|\uff5c]{1,2}\w{1,20}[|\uff5c]{1,2})?(?P<name>[A-Za-z_][\w-]{0,60}+)"
    r"(?P<rest>[\s=\"'][^<>]{0,200})?>"
)
_NAMED = re.compile(r"""(?:\s+name\s*)?=\s*\\?["']?(\w+)""")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)
_KEY_AND_VALUE = re.compile(r"<arg_key>\s*+(\w++)\s*+</arg_key>\s*+<arg_value>")
_SENTENCE_GOES_ON = re.compile(r"[,.]? \w")


class Tag(NamedTuple):
    name: str
    closes: bool
    argument_name: str
    """The argument that the tag names in an attribute."""
    text_before: str
    """The text in front of it, back to the previous tag."""
    text_after: str
    """What follows, up to the next tag."""
    is_stray: bool
    """Whether the tag closes what the text never opened."""
    closes_a_mention: bool
    """Whether all that could have opened the tag is a word of a sentence, as in "Use a <details> element"."""
    is_in_a_call: bool
    """Whether the text has opened a call's tag before this one, as an example does."""

    @property
    def is_word_of_a_sentence(self) -> bool:
        return self.text_before.endswith(" ")

    @property
    def is_presented(self) -> bool:
        """Whether the writer seems to be showing it: within a sentence, or after a colon."""
        return self.is_word_of_a_sentence or self.text_before.rstrip().endswith(":")


def check(raw: Mapping[str, object], argument_names: Collection[str], prose_arguments: Collection[str]) -> None:
    """Refuse a text that ends in the call's markup. `prose_arguments` are those that can hold a sentence."""
    for field, value in raw.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and "<" in text:
                lost = _swallowed(text, field, argument_names, prose_arguments)
                if lost is not None:
                    # The app chose the name, so it may be huge. Cut it before `one_line` goes through it.
                    raise _refusal(one_line(field[:80], 40), lost)


def _swallowed(
    text: str, field: str, argument_names: Collection[str], prose_arguments: Collection[str]
) -> list[str] | None:
    """Return the arguments in the markup that the text ends in, or None if it ends in no markup.

    An empty list means that there is stray markup, but that no argument was lost.
    """
    tags = list(_tags(_in_one_dialect(_CODE.sub("code", text[-LAST_CHARACTERS:]))))[-LAST_TAGS:]
    for start, tag in enumerate(tags):
        opens_an_argument = tag.name == "parameter" and tag.argument_name in argument_names
        if tag.is_in_a_call or not (tag.is_stray or tag.closes_a_mention or opens_an_argument):
            continue
        tail = tags[start:]
        lost = _arguments_in(tail, argument_names, prose_arguments)
        if lost is not None and _is_a_slip(tail, field, lost, argument_names):
            return lost
    return None


def _in_one_dialect(text: str) -> str:
    """Rewrite an argument that is two elements, its key and its value, as one `<parameter>`."""
    return _KEY_AND_VALUE.sub(r'<parameter name="\1">', text).replace("</arg_value>", "</parameter>")


def _is_a_slip(tail: list[Tag], field: str, lost: list[str], argument_names: Collection[str]) -> bool:
    """Return whether markup that runs to the end of the text is the call's own. In the examples, ⏎ is a line break."""
    first, last = tail[0], tail[-1]
    loses_an_argument = any(name in argument_names for name in lost)
    if not first.closes:
        if not last.closes or last.is_stray:
            # The closing tag was left out: `It is lost.⏎<parameter name="priority">urgent`.
            return not first.is_word_of_a_sentence
        # A whole element may be a line of a file, but then something leads up to it:
        # `In testng.xml:⏎<parameter name="priority">5</parameter>`.
        follows_prose = bool(first.text_before.strip()) and "xml" not in first.text_before.casefold()
        return follows_prose and not first.is_presented
    if first.closes_a_mention:
        # `Use a <details> element.</details>` may be HTML, unless `<priority>urgent</priority>` follows.
        return loses_an_argument and (first.name == field or first.name in CALL_TAGS)
    if any(tag.name in CALL_TAGS for tag in tail):
        # `It is lost.</invoke>` is a slip, and `It chokes on a trailing </invoke>` is not.
        return bool(lost) or not first.is_word_of_a_sentence
    if first.name == field:
        # `It is lost.</details>` is a slip, and `It lacks its closing </details>` is not.
        return loses_an_argument or not first.is_word_of_a_sentence
    # The tag has another name: `It is lost.</description>⏎<priority>urgent</priority>`. A piece cut from an XML file
    # begins on a line of its own instead: `It ends in⏎</lastmod>⏎<priority>0.8</priority>`.
    touches_the_text = bool(first.text_before[-1:].strip())
    return loses_an_argument and (touches_the_text or first.name in argument_names) and not first.is_presented


def _arguments_in(
    tail: list[Tag], argument_names: Collection[str], prose_arguments: Collection[str]
) -> list[str] | None:
    """Return the arguments that the tags open, or None if there is anything else before the text or the call ends."""
    found: list[str] = []
    opened: Tag | None = None
    is_presented = tail[0].is_presented
    follows_prose = bool(tail[0].text_before.strip()) and not is_presented
    for tag in tail:
        if tag.closes:
            if opened and tag.name not in (opened.name, opened.argument_name, *CALL_TAGS):
                continue  # It is part of a value, like the `</b>` of `<parameter name="topic">Which <b>form</b>`.
            if found and tag.name in WHOLE_CALL_TAGS and tag.text_before.endswith("\n") and follows_prose:
                return found  # The model may talk on after its call: `⏎</invoke>⏎I have saved it.`
            if tag.text_after.strip():
                return None  # The sentence goes on: `</parameter> in three records.`
            opened = None
        elif tag.argument_name or tag.name in argument_names:
            # It opens an argument: `<parameter name="priority">` or `<priority>`. One that the tool does not have
            # could hold anything, as in `<parameter name="rationale">It is cheap`.
            name = tag.argument_name or tag.name
            may_hold_prose = name in prose_arguments or (name not in argument_names and not is_presented)
            if not may_hold_prose and _is_prose(tag.text_after):
                return None  # The sentence goes on: `<parameter name="priority">urgent and it is lost.`
            found.append(name)
            opened = tag
        elif opened is None and tag.name not in CALL_TAGS:
            if not tag.text_after.strip():
                return None  # An element that holds other elements is a document's: `<url><priority>0.8`.
            # The model made an argument up: `<status>open</status>`.
            found.append(tag.name)
            opened = tag
    return found


def _is_prose(value: str) -> bool:
    """Return whether there is a sentence where a choice, a number or a list should stand."""
    is_list = value.lstrip().startswith(("[", "{")) or all(len(item.split()) == 1 for item in value.split(","))
    return not is_list and len(value.split()) > 2


def _tags(text: str) -> Iterator[Tag]:
    matches = list(_TAG.finditer(text))
    around = _TAG.split(text)[:: _TAG.groups + 1]  # The texts between the tags, without the pattern's groups.
    depth: Counter[str] = Counter()
    mentions: Counter[str] = Counter()
    for match, preceding, following in zip(matches, around, around[1:], strict=False):
        name, closes = match["name"], bool(match["slash"])
        named = _NAMED.match(match["rest"] or "") if name in NAMING_TAGS and not closes else None
        yield Tag(
            name=name,
            closes=closes,
            argument_name=named[1] if named else "",
            text_before=preceding,
            text_after=following,
            is_stray=closes and not depth[name] and not mentions[name],
            closes_a_mention=closes and not depth[name] and bool(mentions[name]),
            is_in_a_call=any(depth[call_tag] for call_tag in CALL_TAGS),
        )
        if closes:
            counter = depth if depth[name] else mentions
            counter[name] = max(0, counter[name] - 1)
        elif not match["rest"] and _SENTENCE_GOES_ON.match(following):
            mentions[name] += 1
        else:
            depth[name] += 1


def _refusal(field: str, lost: list[str]) -> Refusal:
    message = f"`{field}` was not closed with the right tag, so its text ends in the markup of your tool call."
    if lost:
        message += f" These never arrived as arguments: {one_line(', '.join(lost), 200)}."
    next_step = "Send the call again, each argument closed properly. If the markup is meant, put it in backticks."
    return Refusal("bad_request", f"{message} Nothing was done.", next_step, field=field)
