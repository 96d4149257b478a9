"""Markdown and plain text as a stream of blocks.

A Markdown library would want the whole file in memory, and would not know the bullets that word processors write.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, islice, pairwise
from typing import Any

import yaml

from review.imports.found import MOST_LEVELS, too_deep
from review.imports.sources import Document

FRONT_MATTER_LINES = 300
WRAPPED_AT = 60
LONGEST_LEAD = 200

_BULLET = re.compile(r"(\s*+)(?:[-*+\u2013\u2014]\s+|[•◦▪▫‣·●○■□➤►→\u2043\uf0b7]\s*|\(?\d{1,6}[.)]\s+)(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BOLD = re.compile(r"\s*(?:\*\*|__)([^*_]{1,80})(?:\*\*|__):?\s*")
_RULE = re.compile(r"\s*([-=*_])(?: ?\1){2,}+\s*")
_FENCE = re.compile(r"\s*(```|~~~)[`~]*+\s*([^`]*)")
_QUOTES = re.compile(rf"\s*(?:> ?){{{MOST_LEVELS + 1}}}")


class Is(Enum):
    HEADING = auto()
    ITEM = auto()
    TEXT = auto()
    CODE = auto()
    COMMENT = auto()


@dataclass
class Block:
    what: Is
    line: int
    lines: list[str]
    level: int = 0
    """A heading's, or an item's indentation. A bold line counts as a heading of level 3."""
    more: list[str] = field(default_factory=list)
    """What belongs to it: the items under an item, and code that follows."""

    @property
    def text(self) -> str:
        is_table = "".join(self.lines[:1]).lstrip().startswith("|")
        if self.what in (Is.CODE, Is.COMMENT) or is_table:
            return "\n".join(self.lines)
        return " ".join(line.strip() for line in self.lines)

    @property
    def rest(self) -> str:
        indent = min((len(line) - len(line.lstrip()) for line in self.more if line.strip()), default=0)
        return "\n".join(line[indent:] for line in self.more).strip("\n")


_END = Block(Is.HEADING, 0, [])

Numbered = Iterator[tuple[int, str]]


def with_front_matter(document: Document) -> tuple[dict[str, Any], Numbered]:
    """The front matter with every value as text, and the lines after it."""
    lines = (each for each in enumerate(document.lines(), 1))
    first = next((each for each in lines if each[1].strip()), (1, ""))
    ahead = list(islice(lines, FRONT_MATTER_LINES)) if first[1].strip() == "---" else []
    end = next((at for at, (_, line) in enumerate(ahead) if line.strip() in ("---", "...")), None)
    matter = _yaml([line for _, line in ahead[:end]], document) if end is not None else None
    if matter is None:
        return {}, chain([first], ahead, lines)
    return matter, chain(ahead[(end or 0) + 1 :], lines)


def blocks(
    lines: Iterable[tuple[int, str]], name: str, *, by_line: bool = False, flat: bool = False
) -> Iterator[Block]:
    """`by_line`: a new line is a new block, unless the last seems to have been wrapped. `flat`: so is a nested item."""
    held: Block | None = None
    follows_gap, indents = False, [0]
    for block in _pieces(iter(lines), name):
        if block is None:
            follows_gap = True
            continue
        if block.what is Is.ITEM:
            indents = [*(indent for indent in indents if indent < block.level), block.level]
            if len(indents) > MOST_LEVELS:
                raise too_deep(name)
        if not (held and _joins(held, block, follows_gap=follows_gap, by_line=by_line, flat=flat)):
            yield from [held] if held else []
            held = block if block.lines else None  # A rule only parts two blocks.
        follows_gap = False
    yield from [held] if held else []


def under_headings(all_blocks: Iterable[Block]) -> Iterator[tuple[Block, str]]:
    """What is neither heading nor comment, each with the heading above it. A title is no heading.

    A sentence that is only set like a heading, with nothing under it, counts as text. A line that leads into a list
    is put before each of its items, which might otherwise say the opposite.
    """
    above: list[Block] = []
    lead = None
    for block, following in pairwise(chain((each for each in all_blocks if each.what is not Is.COMMENT), [_END])):
        lead = lead if block.what is Is.ITEM else None
        if block.what is Is.HEADING:
            above = [each for each in above if each.level < block.level]
            is_bare = following.what is Is.HEADING and following.level <= block.level
            if not (is_bare and block.level > 1 and len(block.text.split()) > 2):
                above += [block] * (block.level > 1)
                continue
            block = replace(block, what=Is.TEXT)
        elif block.what is Is.TEXT and following.what is Is.ITEM and _leads_in(block):
            lead = block.text
            continue
        yield replace(block, lines=[lead, *block.lines]) if lead else block, above[-1].text if above else ""


def _leads_in(block: Block) -> bool:
    return block.text.rstrip("*_ ").endswith(":") and not block.more and len(block.text) <= LONGEST_LEAD


def without_comments(text: str) -> str:
    first, *others = text.split("<!--")
    return first + "".join(part.partition("-->")[2] if "-->" in part else f"<!--{part}" for part in others)


def _joins(held: Block, new: Block, *, follows_gap: bool, by_line: bool, flat: bool) -> bool:
    """Add the new piece to the block, if it belongs there."""
    if held.what not in (Is.ITEM, Is.TEXT):
        return False
    if new.what is Is.HEADING and not new.lines:  # An underline.
        if held.what is Is.TEXT and len(held.lines) == 1 and not (follows_gap or held.more):
            held.what, held.level = Is.HEADING, new.level
            return True
        return False
    is_inside = held.what is Is.ITEM and new.level > held.level + (new.what is Is.ITEM)
    if new.what is Is.CODE or (is_inside and new.what is Is.ITEM and not flat):
        held.more += new.lines if new.what is Is.CODE else [f"{' ' * new.level}- {new.lines[0]}"]
    elif new.what is not Is.TEXT:
        return False
    elif is_inside and (follows_gap or held.more or new.lines[0].lstrip().startswith(">")):
        held.more += [""] * (follows_gap and bool(held.more)) + new.lines
    elif is_inside or not (follows_gap or held.more or (by_line and not _is_wrapped(held.lines[-1], new.lines[0]))):
        held.lines += new.lines
    else:
        return False
    return True


def _is_wrapped(line: str, following: str) -> bool:
    return len(line) >= WRAPPED_AT and line.rstrip()[-1:] not in ".!?" and following.lstrip()[:1].islower()


def _pieces(lines: Numbered, name: str) -> Iterator[Block | None]:
    """A block for each line, but one for all the lines of code or a comment. None for a blank line."""
    for number, raw in lines:
        line = raw.replace("\u00a0", " ").expandtabs(4).rstrip()
        stripped = line.lstrip()
        if not stripped:
            yield None
        elif _QUOTES.match(line):
            raise too_deep(name)
        elif fence := _FENCE.fullmatch(line):
            yield Block(Is.CODE, number, [line, *_up_to(lines, fence[1], at_start=True)])
        elif stripped.startswith("-----BEGIN "):  # A key is one thing, so that none of its lines is kept.
            yield Block(Is.CODE, number, [line, *([] if "-----END " in line else _up_to(lines, "-----END "))])
        elif stripped.startswith("<!--"):
            yield from _comment(number, [stripped, *([] if "-->" in line else _up_to(lines, "-->"))])
        else:
            yield _of_line(number, line)


def _of_line(number: int, line: str) -> Block:
    if _RULE.fullmatch(line):
        return Block(Is.HEADING, number, [], 1 if "=" in line else 2)
    if heading := _HEADING.fullmatch(line):
        return Block(
            Is.HEADING, number, [heading[2].rstrip("#").strip() if " #" in line[-8:] else heading[2]], len(heading[1])
        )
    if bold := _BOLD.fullmatch(line):
        return Block(Is.HEADING, number, [bold[1].rstrip(": ")], 3)
    if item := _BULLET.fullmatch(line):
        return Block(Is.ITEM, number, [item[2]], len(item[1]))
    return Block(Is.TEXT, number, [line], len(line) - len(line.lstrip()))


def _comment(number: int, lines: list[str]) -> Iterator[Block | None]:
    if "-->" not in lines[-1]:  # It never ends, so it is none.
        yield from (_of_line(number + at, line) if line.strip() else None for at, line in enumerate(lines))
        return
    lines[-1], _, after = lines[-1].partition("-->")
    yield Block(Is.COMMENT, number, [lines[0].removeprefix("<!--"), *lines[1:]])
    if after := without_comments(after).strip():
        yield _of_line(number + len(lines) - 1, after)


def _up_to(lines: Numbered, end: str, *, at_start: bool = False) -> Iterator[str]:
    for _, line in lines:
        yield line.rstrip()
        if line.lstrip().startswith(end) if at_start else end in line:
            return


def _yaml(lines: list[str], document: Document) -> dict[str, Any] | None:
    """None if the lines are no front matter, but text between two rules."""
    text, depth = "\n".join(lines), 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_LEVELS:
                raise too_deep(str(document.path))
            if isinstance(event, yaml.AliasEvent):  # A few lines of these can stand for gigabytes.
                raise yaml.YAMLError
        matter = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError:  # Models write values with a colon in them, and no quotes.
        pairs = (re.fullmatch(r"\s*([\w-]+):\s+(.*)", line) for line in lines)
        matter = {pair[1]: pair[2].strip("\"' ") for pair in pairs if pair} or None
    return {key.lower(): value for key, value in matter.items()} if isinstance(matter, dict) else None
