"""Rules for markdown-it-py, so that it reads a text as whoever typed it meant it.

CommonMark would join a line such as "Don't:" to the bullet above it, and take all that follows `<rules>` for HTML.
"""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from review.imports.found import MOST_LEVELS
from review.imports.markdown import wording

MOST_NESTING = 2 * MOST_LEVELS
"""A list and its item are a level each."""
LONGEST_ENCLOSED = 20_000
"""A comment or a key that has not ended after this many characters is read as text."""

_ENCLOSED = {"comment": ("<!--", "-->"), "key": ("-----BEGIN ", "-----END ")}
# "<rules>", "</rules>", '<rule name="Tabs">' or "<details><summary>Old</summary>", alone on a line.
TAG = re.compile(
    r"(?:<details[^<>]*+>\s*+)?<summary>(?P<summary>.*)</summary>"
    r"""|<(?P<closes>/?)(?P<name>[A-Za-z][\w-]*+)(?P<attributes>(?:\s++[\w-]++="[^"<>]*+")*+)\s*+/?>"""
)
# A word processor's bullet, or "(1)". The group is the indentation.
_OTHER_BULLET = re.compile(r"^( *+)(?:[\u2013\u2014] +|[•◦▪▫‣·●○■➤►→\u2043\uf0b7] *|\(\d{1,6}\) +|(?=[☐☑☒□⬜]))")
_DASHES = ("\N{EN DASH}", "\N{EM DASH}")
_NUMBERED = re.compile(r"\d{1,6}[.)] ")


def as_commonmark(lines: list[str]) -> list[str]:
    """Return the lines with plain spaces, and with the bullets that CommonMark knows."""
    result = []
    for above, line in pairwise(["", *lines]):
        plain = line.replace("\u00a0", " ").expandtabs(4)
        # A dash also begins a line where a sentence was wrapped just before it.
        is_wrapped = len(above) >= wording.SHORTEST_WRAPPED_LINE and not wording.ends_with_colon(above)
        is_dash_in_text = is_wrapped and line.lstrip().startswith(_DASHES) and not above.lstrip().startswith(_DASHES)
        result.append(plain if is_dash_in_text else _OTHER_BULLET.sub(r"\1- ", plain))
    return result


def parser() -> MarkdownIt:
    """Return a parser of blocks alone. The words within a block are kept as they are written."""
    markdown = MarkdownIt("commonmark", {"maxNesting": MOST_NESTING + 5}).enable("table")
    # People indent lists and whole texts, so `blocks` decides what is indented code.
    markdown.disable(["code", "html_block", "reference", "inline", "text_join"])
    for rule in (_enclosed, _tag):
        markdown.block.ruler.before("table", rule.__name__, rule, {"alt": ["paragraph", "blockquote", "list"]})
    markdown.block.ruler.before("paragraph", "new_paragraph", _new_paragraph, {"alt": ["paragraph", "blockquote"]})
    return markdown


def _enclosed(state: StateBlock, first: int, end: int, only_asks: bool) -> bool:
    """Take a comment as one block. Likewise a PEM key, so that all of it is known for a secret."""
    start = state.bMarks[first] + state.tShift[first]
    for name, (opening, closing) in _ENCLOSED.items():
        if not state.src.startswith(opening, start):
            continue
        closed_at = state.src.find(closing, start, min(start + LONGEST_ENCLOSED, state.eMarks[end - 1]))
        if closed_at < 0:
            return False
        if not only_asks:
            state.line = first + state.src.count("\n", start, closed_at) + 1
            token = state.push(name, "", 0)
            token.content, token.map = state.src[start : state.eMarks[state.line - 1]], [first, state.line]
        return True
    return False


def _tag(state: StateBlock, first: int, end: int, only_asks: bool) -> bool:
    line = _line(state, first)
    if not TAG.fullmatch(line):
        return False
    if not only_asks:
        state.line = first + 1
        token = state.push("tag", "", 0)
        token.content, token.map = line, [first, state.line]
    return True


def _new_paragraph(state: StateBlock, at: int, end: int, only_asks: bool) -> bool:
    """Tell the paragraph above that it has ended, though no blank line follows it."""
    if not only_asks:
        return False
    above, line = _line(state, at - 1), _line(state, at)
    has_left_its_item = state.sCount[at] < state.blkIndent
    if wording.is_bold(above) and not line[:1].islower() and not state.blkIndent:
        return True
    if wording.runs_on(above, line):
        return False
    return has_left_its_item or wording.is_label(line) or bool(_NUMBERED.match(line))


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()
