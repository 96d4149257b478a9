"""Memories as Claude or ChatGPT writes them out, or as they are copied from a settings page: one a line."""

import re
from bisect import bisect
from collections import deque
from collections.abc import Iterator

from review.imports import dates, markdown
from review.imports.found import Found, Remark, labelled, paragraphs
from review.imports.markdown import Block, BlockType
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

MOST_CHATTER_LINES = 10
"""The most lines on either side of the list that can be taken for chatter."""

# "[2026-01-05] - text", "(unknown) text" or "Jan 5, 2026: text". The date is group 1 or 2, and the text group 3.
_DATED = re.compile(
    rf"(?:\*\*|`)?(?:[\[(]\s*({dates.SPELLING}|\d{{4}}-\d\d|unknown|date unknown|unknown date|no date|n/a)\s*[\])]"
    rf"(?:\*\*|`)?\s*[-:|\u2013\u2014]?|({dates.SPELLING})(?:\*\*|`)?\s*(?::(?:\*\*)?|[-|\u2013\u2014])(?=\s))\s*(.*)",
    re.I | re.S,
)
_CHATTER = re.compile(
    r".*:$|(?:sure|of course|certainly|okay)[,.!]|here(?:'s|\u2019s| is| are)\b|below (?:is|are)\b"
    r"|(?:that|this)(?:'s|\u2019s| is) (?:all|everything|the (?:complete|full|whole))\b|let me know\b|would you like\b"
    r"|(?:saved )?memor(?:y|ies)$|chatgpt (?:tries to )?remembers?\b",
    re.I,
)
_BARE_FENCE = re.compile(r"(?:```|~~~)+\s*+(?:text|txt|plaintext|markdown|md)?\s*")


def recognises(document: Document) -> bool:
    return not document.source.is_repository and has_dated_line(document)


def has_dated_line(document: Document) -> bool:
    return any(map(_DATED.match, document.head().splitlines()))


def is_mostly_dated(document: Document) -> bool:
    lines = [line for line in map(str.strip, document.head().splitlines()) if line and not line.startswith("```")]
    return sum(bool(_DATED.match(line)) for line in lines) * 2 >= max(1, len(lines))


def read(document: Document) -> Iterator[Found | Remark]:
    """Read the file twice: first to learn where the list is, and so what is only chatter around it."""
    chatter, headings = _find_chatter(document)
    yield from (Remark(line, "it was taken for a remark around the list") for line in sorted(chatter))
    for block, heading in markdown.under_headings(block for block, _ in _blocks(document) if block.line not in chatter):
        found = entry(block, heading=heading)
        if headings > 1:  # A single heading is only a title.
            found.details = paragraphs(found.details, labelled(under=heading))
        yield found


def _find_chatter(document: Document) -> tuple[set[int], int]:
    """Return the numbers of the lines that are chatter around the list, and how many headings there are."""
    before: list[Block] = []
    after: deque[Block] = deque(maxlen=MOST_CHATTER_LINES)
    items = prose = headings = 0
    is_dated_or_fenced = False
    for block, is_listed in _blocks(document):
        if block.type is BlockType.HEADING and block.level > 1:
            headings += 1
        if is_listed:
            items += 1
            is_dated_or_fenced = is_dated_or_fenced or block.type is BlockType.TEXT
            after.clear()
        elif block.type is BlockType.TEXT:
            prose += 1
            if not items and len(before) < MOST_CHATTER_LINES:
                before.append(block)
            after.append(block)
    outermost = [*before[:1], *list(after)[-1:]]
    chatter = [block for block in outermost if prose + items > 1 and _CHATTER.match(block.text)]
    for side in (before, after):
        # Beside mere bullets, several plain lines are more likely memories too.
        if items >= prose and (is_dated_or_fenced or len(side) == 1):
            chatter += side
    lead_in = before[-1] if len(before) > 1 and items and not is_dated_or_fenced else None
    return {block.line for block in chatter if not block.more and block != lead_in}, headings


def entry(block: Block, *, heading: str = "", collection: str = "") -> Found:
    dated = _DATED.match(block.text)
    text, when = (dated[3], dated[1] or dated[2]) if dated else (block.text, None)
    return Found(text=text, details=block.rest, line=block.line, when=when, heading=heading, collection=collection)


def _blocks(document: Document) -> Iterator[tuple[Block, bool]]:
    """Yield each block, with whether it is plainly part of a list."""
    fences = list[int]()

    def unwrapped() -> Iterator[tuple[int, str]]:
        """Blank the code fences if no list came before the first: the vendors' prompt asks for the list in one."""
        is_early = True
        for number, line in markdown.split_front_matter(document)[1]:
            if _BARE_FENCE.fullmatch(line.strip()) and (is_early or fences):
                fences.append(number)
                line = ""
            elif line.lstrip().startswith(("```", "~~~", "- ", "* ", "1. ")):
                is_early = False
            if _DATED.match(line.strip()):
                yield number, ""  # A dated line begins an entry, however the last line ended.
                line = line.strip()
            yield number, line

    for block in markdown.blocks(unwrapped(), str(document.path), by_line=True):
        is_fenced = bisect(fences, block.line) % 2 == 1
        is_text = block.type is BlockType.TEXT
        yield block, block.type is BlockType.ITEM or (is_text and (is_fenced or bool(_DATED.match(block.text))))


READER = Reader(
    name="a list of memories",
    title="Claude's and ChatGPT's memories",
    file_type=FileType.TEXT,
    order=100,
    recognises=recognises,
    read=read,
)
