"""Markdown and plain text as a stream of blocks.

markdown-it-py would want the whole file in memory, and would run a list with a word processor's bullets together
into one paragraph.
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
SHORTEST_WRAPPED_LINE = 60
LONGEST_LEAD_IN = 200

# "- text", "• text" or "1) text". The groups are the indentation and the text.
_BULLET = re.compile(r"(\s*+)(?:[-*+\u2013\u2014]\s+|[•◦▪▫‣·●○■□➤►→\u2043\uf0b7]\s*|\(?\d{1,6}[.)]\s+)(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BOLD_LINE = re.compile(r"\s*(?:\*\*|__)([^*_]{1,80})(?:\*\*|__):?\s*")
_HORIZONTAL_RULE = re.compile(r"\s*([-=*_])(?: ?\1){2,}+\s*")
_FENCE = re.compile(r"\s*(```|~~~)[`~]*+\s*([^`]*)")
_TOO_MANY_QUOTES = re.compile(rf"\s*(?:> ?){{{MOST_LEVELS + 1}}}")


class BlockType(Enum):
    HEADING = auto()
    ITEM = auto()
    TEXT = auto()
    CODE = auto()
    COMMENT = auto()


@dataclass
class Block:
    type: BlockType
    line: int
    lines: list[str]
    level: int = 0
    """A heading's level, or an item's indentation. A bold line counts as a heading of level 3."""
    more: list[str] = field(default_factory=list)
    """The lines that belong to the block: the items under an item, and code that follows."""

    @property
    def text(self) -> str:
        is_table = "".join(self.lines[:1]).lstrip().startswith("|")
        if self.type in (BlockType.CODE, BlockType.COMMENT) or is_table:
            return "\n".join(self.lines)
        return " ".join(line.strip() for line in self.lines)

    @property
    def rest(self) -> str:
        indent = min((len(line) - len(line.lstrip()) for line in self.more if line.strip()), default=0)
        return "\n".join(line[indent:] for line in self.more).strip("\n")


_END_OF_FILE = Block(BlockType.HEADING, 0, [])

NumberedLines = Iterator[tuple[int, str]]


def split_front_matter(document: Document) -> tuple[dict[str, Any], NumberedLines]:
    """Return the front matter, with every value as text, and the lines after it."""
    lines = enumerate(document.lines(), 1)
    number, first = next(((number, line) for number, line in lines if line.strip()), (1, ""))
    ahead = list(islice(lines, FRONT_MATTER_LINES)) if first.strip() == "---" else []
    end = next((at for at, (_, line) in enumerate(ahead) if line.strip() in ("---", "...")), None)
    if end is not None:
        matter = _parse_yaml([line for _, line in ahead[:end]], document)
        if matter is not None:
            return matter, chain(ahead[end + 1 :], lines)
    return {}, chain([(number, first)], ahead, lines)


def blocks(
    lines: Iterable[tuple[int, str]], name: str, *, by_line: bool = False, flat: bool = False
) -> Iterator[Block]:
    """Group the lines into blocks.

    With `by_line`, each line is a block unless it continues a wrapped one. With `flat`, so is each nested item.
    """
    current: Block | None = None
    follows_gap = False
    indents = [0]
    for block in _line_blocks(iter(lines), name):
        if block is None:
            follows_gap = True
            continue
        if block.type is BlockType.ITEM:
            indents = [*(indent for indent in indents if indent < block.level), block.level]
            if len(indents) > MOST_LEVELS:
                raise too_deep(name)
        if not (current and _try_to_join(current, block, follows_gap=follows_gap, by_line=by_line, flat=flat)):
            if current:
                yield current
            current = block if block.lines else None  # A horizontal rule only separates two blocks.
        follows_gap = False
    if current:
        yield current


def under_headings(all_blocks: Iterable[Block]) -> Iterator[tuple[Block, str]]:
    """Yield each block that is neither heading nor comment, with the heading above it. A title is no heading.

    A sentence that is only set like a heading, with nothing under it, counts as text. A line that leads into a list
    is put before each of its items, which might otherwise say the opposite.
    """
    above: list[Block] = []
    lead = None
    content = (block for block in all_blocks if block.type is not BlockType.COMMENT)
    for block, following in pairwise(chain(content, [_END_OF_FILE])):
        if block.type is not BlockType.ITEM:
            lead = None
        if block.type is BlockType.HEADING:
            above = [heading for heading in above if heading.level < block.level]
            is_bare = following.type is BlockType.HEADING and following.level <= block.level
            if not (is_bare and block.level > 1 and len(block.text.split()) > 2):
                if block.level > 1:
                    above.append(block)
                continue
            block = replace(block, type=BlockType.TEXT)
        elif block.type is BlockType.TEXT and following.type is BlockType.ITEM and _leads_in(block):
            lead = block.text
            continue
        if lead:
            block = replace(block, lines=[lead, *block.lines])
        yield block, above[-1].text if above else ""


def _leads_in(block: Block) -> bool:
    return block.text.rstrip("*_ ").endswith(":") and not block.more and len(block.text) <= LONGEST_LEAD_IN


def without_comments(text: str) -> str:
    first, *others = text.split("<!--")
    return first + "".join(part.partition("-->")[2] if "-->" in part else f"<!--{part}" for part in others)


def _try_to_join(current: Block, new: Block, *, follows_gap: bool, by_line: bool, flat: bool) -> bool:
    """Add the new piece to the current block if it belongs there, and return whether it did."""
    if current.type not in (BlockType.ITEM, BlockType.TEXT):
        return False
    if new.type is BlockType.HEADING and not new.lines:  # An underline.
        if current.type is BlockType.TEXT and len(current.lines) == 1 and not (follows_gap or current.more):
            current.type, current.level = BlockType.HEADING, new.level
            return True
        return False
    least_indent = current.level + (2 if new.type is BlockType.ITEM else 1)
    is_inside = current.type is BlockType.ITEM and new.level >= least_indent
    if new.type is BlockType.CODE:
        current.more += new.lines
    elif is_inside and new.type is BlockType.ITEM and not flat:
        current.more.append(f"{' ' * new.level}- {new.lines[0]}")
    elif new.type is not BlockType.TEXT:
        return False
    elif is_inside and (follows_gap or current.more or new.lines[0].lstrip().startswith(">")):
        if follows_gap and current.more:
            current.more.append("")
        current.more += new.lines
    elif is_inside or not (
        follows_gap or current.more or (by_line and not _is_wrapped(current.lines[-1], new.lines[0]))
    ):
        current.lines += new.lines
    else:
        return False
    return True


def _is_wrapped(line: str, following: str) -> bool:
    return len(line) >= SHORTEST_WRAPPED_LINE and line.rstrip()[-1:] not in ".!?" and following.lstrip()[:1].islower()


def _line_blocks(lines: NumberedLines, name: str) -> Iterator[Block | None]:
    """Yield a block for each line, but one for all the lines of code or a comment, and None for a blank line."""
    for number, raw in lines:
        line = raw.replace("\u00a0", " ").expandtabs(4).rstrip()
        stripped = line.lstrip()
        if not stripped:
            yield None
        elif _TOO_MANY_QUOTES.match(line):
            raise too_deep(name)
        elif fence := _FENCE.fullmatch(line):
            yield Block(BlockType.CODE, number, [line, *_up_to(lines, fence[1], at_start=True)])
        elif stripped.startswith("-----BEGIN "):  # A PEM key is one block, so that all of it is left out.
            yield Block(BlockType.CODE, number, _through(line, lines, "-----END "))
        elif stripped.startswith("<!--"):
            yield from _comment(number, _through(stripped, lines, "-->"))
        else:
            yield _parse_line(number, line)


def _parse_line(number: int, line: str) -> Block:
    if _HORIZONTAL_RULE.fullmatch(line):
        return Block(BlockType.HEADING, number, [], 1 if "=" in line else 2)
    if heading := _HEADING.fullmatch(line):
        title = heading[2].rstrip("#").strip() if " #" in line[-8:] else heading[2]
        return Block(BlockType.HEADING, number, [title], len(heading[1]))
    if bold := _BOLD_LINE.fullmatch(line):
        return Block(BlockType.HEADING, number, [bold[1].rstrip(": ")], 3)
    if item := _BULLET.fullmatch(line):
        return Block(BlockType.ITEM, number, [item[2]], len(item[1]))
    return Block(BlockType.TEXT, number, [line], len(line) - len(line.lstrip()))


def _comment(number: int, lines: list[str]) -> Iterator[Block | None]:
    if "-->" not in lines[-1]:  # A comment that is never closed is read as text.
        yield from (_parse_line(number + at, line) if line.strip() else None for at, line in enumerate(lines))
        return
    lines[-1], _, after = lines[-1].partition("-->")
    yield Block(BlockType.COMMENT, number, [lines[0].removeprefix("<!--"), *lines[1:]])
    if after := without_comments(after).strip():
        yield _parse_line(number + len(lines) - 1, after)


def _through(first: str, lines: NumberedLines, end: str) -> list[str]:
    """Return the lines from `first` to the one that holds `end`, which may be `first` itself."""
    return [first] if end in first else [first, *_up_to(lines, end)]


def _up_to(lines: NumberedLines, end: str, *, at_start: bool = False) -> Iterator[str]:
    for _, line in lines:
        yield line.rstrip()
        if line.lstrip().startswith(end) if at_start else end in line:
            return


def _parse_yaml(lines: list[str], document: Document) -> dict[str, Any] | None:
    """Parse front matter. Return None if the lines are only text between two rules."""
    text = "\n".join(lines)
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > MOST_LEVELS:
                raise too_deep(str(document.path))
            if isinstance(event, yaml.AliasEvent):  # A few lines of aliases can stand for gigabytes.
                raise yaml.YAMLError
        matter = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError:  # Models write values with a colon in them, and no quotes.
        pairs = (re.fullmatch(r"\s*([\w-]+):\s+(.*)", line) for line in lines)
        matter = {pair[1]: pair[2].strip("\"' ") for pair in pairs if pair} or None
    return {key.lower(): value for key, value in matter.items()} if isinstance(matter, dict) else None
