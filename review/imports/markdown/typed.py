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
LONGEST_COMMENT = 20_000
"""A comment that has not ended after this many characters is read as text."""

# Alone on a line: "<rules>", "</rules>", '<rule name="Tabs">', "<h2>Old</h2>" or "<details><summary>Old</summary>".
TAG = re.compile(
    r"(?:<details[^<>]*+>\s*+)?<summary>(?P<summary>[^\0]{0,300}?)</summary>|<h(?P<level>[1-6])[^<>]*+>(?P<title>.*)</h\d>"
    r"""|<(?P<closes>/?)(?P<name>[^\W\d][\w-]*+(?: [\w-]++(?!=)){0,3})"""
    r"""(?P<attributes>(?: ++[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'))*+) *+/?>"""
)
# A word processor's bullet, "(1)", or a checkbox that has none. The group is the indentation.
_OTHER_BULLET = re.compile(
    r"^( *+)(?:[\u2013\u2014] +|[•◦▪▫‣·●○■➤►→\u2043\uf0b7] *|\(\d{1,6}\) +"
    rf"|(?=[☐☑☒□⬜]|\[[ {wording.TICK_SIGNS}]\] ))"
)
_HEADING_WITHOUT_SPACE = re.compile(r"^(?:#{2,6}(?=[^\W\d])|#(?=[A-Z][a-z]+(?: |$)))")
_TICK_WITHOUT_BULLET = re.compile(rf" *+\[[{wording.TICK_SIGNS}]\] ")
_DASHES = ("\N{EN DASH}", "\N{EM DASH}")
_END_OF_LINE = re.compile(r" *+\n")
_NUMBERED = re.compile(r"\d{1,6}[.)] ")


def as_commonmark(lines: list[str]) -> list[str]:
    """Return the lines with plain spaces, and with the bullets that CommonMark knows."""
    result = []
    for above, line in pairwise(["", *lines]):
        plain = line.replace("\u00a0", " ").expandtabs(4)
        plain = _HEADING_WITHOUT_SPACE.sub(r"\g<0> ", plain)
        # A dash also begins a line where a sentence was wrapped just before it.
        is_wrapped = len(above) >= wording.SHORTEST_WRAPPED_LINE and not wording.ends_with_colon(above)
        is_dash_in_text = is_wrapped and line.lstrip().startswith(_DASHES) and not above.lstrip().startswith(_DASHES)
        if not is_dash_in_text:
            plain = _OTHER_BULLET.sub(r"\1- ", plain)
        # In a list without bullets, a tick is not for the next line too.
        if not is_wrapped and _TICK_WITHOUT_BULLET.match(above) and plain.lstrip()[:1].islower():
            plain = f"- {plain.lstrip()}"
        result.append(plain)
    return result


def parser() -> MarkdownIt:
    """Return a parser of blocks alone. The words within a block are kept as they are written."""
    markdown = MarkdownIt("commonmark", {"maxNesting": MOST_NESTING + 5}).enable("table")
    # People indent lists and whole texts, so `blocks` decides what is indented code.
    markdown.disable(["code", "html_block", "reference", "inline", "text_join"])
    for rule in (_comment, _tag):
        markdown.block.ruler.before("table", rule.__name__, rule, {"alt": ["paragraph", "blockquote", "list"]})
    markdown.block.ruler.before("paragraph", "new_paragraph", _new_paragraph, {"alt": ["paragraph", "blockquote"]})
    return markdown


def _comment(state: StateBlock, first: int, end: int, only_asks: bool) -> bool:
    start = state.bMarks[first] + state.tShift[first]
    if not state.src.startswith("<!--", start):
        return False
    closed_at = state.src.find("-->", start, min(start + LONGEST_COMMENT, state.eMarks[end - 1]))
    if closed_at >= 0 and not only_asks:
        _take(state, "comment", first, closed_at)
    return closed_at >= 0


def _tag(state: StateBlock, first: int, end: int, only_asks: bool) -> bool:
    tag = TAG.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[end - 1])
    is_alone = tag is not None and _END_OF_LINE.match(state.src, tag.end()) is not None
    if tag and is_alone and not only_asks:
        _take(state, "tag", first, tag.end())
    return is_alone


def _take(state: StateBlock, token_type: str, first: int, up_to: int) -> None:
    """Make a token of the lines from `first` to the one that has the position `up_to`."""
    start = state.bMarks[first] + state.tShift[first]
    state.line = first + state.src.count("\n", start, up_to) + 1
    token = state.push(token_type, "", 0)
    token.content, token.map = state.src[start : state.eMarks[state.line - 1]].rstrip(), [first, state.line]


def _new_paragraph(state: StateBlock, at: int, end: int, only_asks: bool) -> bool:
    """Tell the paragraph above that it has ended, though no blank line follows it."""
    if not only_asks:
        return False
    above, line = _line(state, at - 1), _line(state, at)
    has_left_its_item = state.sCount[at] < state.blkIndent
    is_a_heading = (wording.is_bold(above) and wording.is_label(above)) or (
        above[:1].isupper() and wording.verdict_of(above) is not None
    )
    if is_a_heading and not line[:1].islower() and not state.blkIndent:
        return True
    if wording.runs_on(above, line):
        return False
    return has_left_its_item or wording.is_label(line) or bool(_NUMBERED.match(line))


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()
