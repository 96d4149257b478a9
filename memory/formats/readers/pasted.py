"""Memories as Claude or ChatGPT writes them out, or as they are copied from a settings page: one a line."""

import re
from collections.abc import Iterator

from memory.formats import dates, markdown
from memory.formats.found import Found, Remark
from memory.formats.markdown import Block, Is
from memory.formats.sources import Document

NAME = "a list of memories"

_DATED = re.compile(
    rf"(?:\*\*|`)?(?:[\[(]\s*({dates.SPELLING}|unknown|date unknown|unknown date|no date|n/a)\s*[\])]"
    rf"(?:\*\*|`)?\s*[-:|\u2013\u2014]?|({dates.SPELLING})(?:\*\*|`)?\s*(?::(?:\*\*)?|[-|\u2013\u2014])(?=\s))\s*(.*)",
    re.I | re.S,
)
_CHATTER = re.compile(
    r".*:$|(?:sure|of course|certainly|okay)[,.!]|here(?:'s|\u2019s| is| are)\b|below (?:is|are)\b"
    r"|(?:that|this)(?:'s|\u2019s| is) (?:all|everything|the (?:complete|full|whole))\b|let me know\b|would you like\b"
    r"|(?:saved )?memor(?:y|ies)$|chatgpt (?:tries to )?remembers?\b",
    re.I,
)
_BARE_FENCE = re.compile(r"(?:```|~~~)+\s*(?:text|txt|plaintext|markdown|md)?\s*")


def recognises(document: Document) -> bool:
    return any(map(_DATED.match, document.head().splitlines()))


def read(document: Document) -> Iterator[Found | Remark]:
    """It is gone through twice: first to learn where the list is, and so what is only said around it."""
    first = last = items = prose = 0
    for block, is_listed in _blocks(document):
        if is_listed:
            first, last, items = first or block.line, block.line, items + 1
        elif block.what is Is.TEXT:
            prose += 1
    heading, seen = "", 0
    for block, is_listed in _blocks(document):
        if block.what is Is.HEADING:
            heading = block.text * (block.level > 1)
        elif block.what is not Is.COMMENT:
            seen += block.what is Is.TEXT and not is_listed
            is_outside = not is_listed and not first < block.line < last and not block.more
            is_at_an_end = seen in (1, prose) and prose + items > 1
            if is_outside and (items >= prose or (is_at_an_end and _CHATTER.match(block.text))):
                yield Remark(block.line, "it was taken for a remark around the list")
            else:
                yield entry(block, heading=heading)


def entry(block: Block, *, heading: str = "", pile: str = "") -> Found:
    dated = _DATED.match(block.text)
    text, when = (dated[3], dated[1] or dated[2]) if dated else (block.text, None)
    return Found(text=text, details=block.rest, line=block.line, when=when, heading=heading, pile=pile)


def _blocks(document: Document) -> Iterator[tuple[Block, bool]]:
    """Each with whether it is plainly part of a list."""
    fenced = [0, 0]

    def unwrapped() -> Iterator[tuple[int, str]]:
        """Without the first code fence if no list came before it: the vendors' prompt asks for the list in one."""
        is_early = True
        for number, line in markdown.with_front_matter(document)[1]:
            if _BARE_FENCE.fullmatch(line.strip()) and (is_early or (fenced[0] and not fenced[1])):
                fenced[bool(fenced[0])], is_early, line = number, False, ""
            elif line.lstrip().startswith(("```", "~~~", "- ", "* ", "1. ")):
                is_early = False
            if _DATED.match(line.strip()):
                yield number, ""  # It begins an entry, however the last line ended.
                line = line.strip()
            yield number, line

    for block in markdown.blocks(unwrapped(), str(document.path), by_line=True):
        is_fenced = 0 < fenced[0] < block.line and (not fenced[1] or block.line < fenced[1])
        is_text = block.what is Is.TEXT
        yield block, block.what is Is.ITEM or (is_text and (is_fenced or bool(_DATED.match(block.text))))
