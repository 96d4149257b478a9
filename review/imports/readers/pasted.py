"""Memories as Claude or ChatGPT writes them out, or as they are copied from a settings page: one a line."""

import re
from bisect import bisect
from collections import deque
from collections.abc import Iterator

from review.imports import dates, markdown
from review.imports.found import Found, Remark, labelled, paragraphs
from review.imports.markdown import Block, Is
from review.imports.sources import Document

NAME = "a list of memories"

MOST_REMARKS = 10
"""On either side of the list."""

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
    return any(map(_DATED.match, document.head().splitlines()))


def is_mostly_dated(document: Document) -> bool:
    lines = [line for line in map(str.strip, document.head().splitlines()) if line and not line.startswith("```")]
    return sum(bool(_DATED.match(line)) for line in lines) * 2 >= max(1, len(lines))


def read(document: Document) -> Iterator[Found | Remark]:
    """It is gone through twice: first to learn where the list is, and so what is only said around it."""
    around, headings = _around(document)
    yield from (Remark(line, "it was taken for a remark around the list") for line in sorted(around))
    for block, heading in markdown.under_headings(block for block, _ in _blocks(document) if block.line not in around):
        found = entry(block, heading=heading)
        found.details = paragraphs(found.details, labelled(under=heading * (headings > 1)))  # One is only a title.
        yield found


def _around(document: Document) -> tuple[set[int], int]:
    """The lines that are only said around the list, and how many headings there are."""
    before, after = list[Block](), deque[Block](maxlen=MOST_REMARKS)
    items = prose = headings = 0
    is_marked = False
    for block, is_listed in _blocks(document):
        headings += block.what is Is.HEADING and block.level > 1
        if is_listed:
            items, is_marked = items + 1, is_marked or block.what is Is.TEXT
            after.clear()
        elif block.what is Is.TEXT:
            prose += 1
            before += [block] * (not items and len(before) < MOST_REMARKS)
            after.append(block)
    around = [end for end in (*before[:1], *list(after)[-1:]) if prose + items > 1 and _CHATTER.match(end.text)]
    # Beside mere bullets, several plain lines are more likely memories too.
    around += [block for side in (before, after) for block in side if items >= prose and (is_marked or len(side) == 1)]
    is_lead = before[-1:] * (len(before) > 1 and bool(items) and not is_marked)
    return {block.line for block in around if not block.more and block not in is_lead}, headings


def entry(block: Block, *, heading: str = "", pile: str = "") -> Found:
    dated = _DATED.match(block.text)
    text, when = (dated[3], dated[1] or dated[2]) if dated else (block.text, None)
    return Found(text=text, details=block.rest, line=block.line, when=when, heading=heading, pile=pile)


def _blocks(document: Document) -> Iterator[tuple[Block, bool]]:
    """Each with whether it is plainly part of a list."""
    fences = list[int]()

    def unwrapped() -> Iterator[tuple[int, str]]:
        """Without the code fences if no list came before the first: the vendors' prompt asks for the list in one."""
        is_early = True
        for number, line in markdown.with_front_matter(document)[1]:
            if _BARE_FENCE.fullmatch(line.strip()) and (is_early or fences):
                fences.append(number)
                line = ""
            elif line.lstrip().startswith(("```", "~~~", "- ", "* ", "1. ")):
                is_early = False
            if _DATED.match(line.strip()):
                yield number, ""  # It begins an entry, however the last line ended.
                line = line.strip()
            yield number, line

    for block in markdown.blocks(unwrapped(), str(document.path), by_line=True):
        is_fenced = bisect(fences, block.line) % 2 == 1
        is_text = block.what is Is.TEXT
        yield block, block.what is Is.ITEM or (is_text and (is_fenced or bool(_DATED.match(block.text))))
