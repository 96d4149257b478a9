"""Text as it is pasted from a chat or a settings page: a memory a line, perhaps in a fence and with chatter around."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from review.imports import markdown, notes
from review.imports.markdown import Block, BlockType, wording
from review.imports.sources import Document

MOST_CHATTER = 3
"""The most paragraphs at either end of an answer that can be taken for chatter."""
HEADER_LINES = 5

_GREETING = re.compile(
    r"(?:sure|of course|certainly|okay|absolutely)[,.!]|here (?:it is|you (?:are|go))\b"
    r"|(?:here(?:.s| is| are)|below (?:is|are))\b.{0,120}\b(?:memor(?:y|ies)|remember|know about|saved|stored)\b"
    r"|(?:saved )?memor(?:y|ies)$|chatgpt (?:tries to )?remembers?\b",
    re.I,
)
# Browser tools begin their list with lines such as "# Exported 2026-01-05" and "# 25 entries".
_HEADER = re.compile(
    r"(?:exported|generated|total|count)(?: \w+)?:? \d[\w:., /-]*+|\d+ (?:entries|memories|items)", re.I
)
_FAREWELL = re.compile(
    r"(?:that|this)(?:.s| is) (?:all|everything|the (?:complete|full|whole))\b|let me know\b|would you like\b"
    r"|(?:is there )?anything else\b|(?:i )?hope (?:this|that)\b|(?:done|enjoy)[.!]$"
    r"|if you(?:.d like| want)\b.{0,100}\b(?:I|me)\b",
    re.I,
)
_PLAIN_LANGUAGES = ("", "text", "txt", "plaintext", "markdown", "md")


class Form(NamedTuple):
    is_answer: bool
    """Whether the text is a chat's answer, which alone may have chatter and a fence around its list."""
    is_by_line: bool
    has_dated_fence: bool
    """The vendors' prompt asks for the memories in such a fence, so no sentence around it is one."""


def is_mostly_dated(text: str) -> bool:
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("```")]
    return sum(bool(notes.DATED.match(line)) for line in lines) * 2 >= max(1, len(lines))


def tidy(blocks: Iterator[Block], form: Form, file_name: str, chatter: list[int]) -> Iterator[Block]:
    """Return the blocks as if they had been a plain list. The lines that are taken for chatter are added to that."""
    blocks = (block for block in blocks if not _is_a_tools_header(block))
    if form.is_by_line:
        blocks = _by_line(blocks)
    return _unfenced(_without_chatter(blocks, form, chatter), file_name) if form.is_answer else blocks


def form_of(document: Document) -> Form:
    blocks = list(markdown.read_text(document.head(), str(document.path)).blocks)
    content = [block for block in blocks if block.type is not BlockType.HEADING]
    is_answer = bool(content) and (
        bool(content[0].type is BlockType.TEXT and _GREETING.match(content[0].lines[0]))
        or any(notes.DATED.match(line.strip()) for block in content for line in block.lines[:2])
        or (len(blocks) == 1 and _is_plain_fence(blocks[0]))
    )
    # In a note with headings, a line break is only where a paragraph was wrapped.
    has_headings = len(blocks) - len(content) > 1 or any(block.level > 1 for block in blocks)
    has_dated_fence = any(_is_plain_fence(block) and is_mostly_dated("\n".join(block.lines)) for block in content)
    return Form(is_answer, is_mostly_dated(document.head()) or not has_headings, has_dated_fence)


def _without_chatter(blocks: Iterator[Block], form: Form, chatter: list[int]) -> Iterator[Block]:
    """Yield all but the greeting and the farewell, whose lines are added to `chatter`."""
    held = deque(islice(blocks, MOST_CHATTER + 1))
    while len(held) > 1 and _says(held[0], _GREETING, form) and not _says_more(held[0].text):
        chatter.append(held.popleft().line)
    for block in blocks:
        held.append(block)
        if len(held) > MOST_CHATTER + 1:
            yield held.popleft()
    while len(held) > 1 and (held[-1].type is BlockType.RULE or _says(held[-1], _FAREWELL, form)):
        if (last := held.pop()).type is BlockType.TEXT:
            chatter.append(last.line)
    yield from held


def _says(block: Block, phrases: re.Pattern[str], form: Form) -> bool:
    if block.type is not BlockType.TEXT:
        return False
    is_around_the_fence = form.has_dated_fence and not (wording.is_label(block.text) or notes.DATED.match(block.text))
    return is_around_the_fence or bool(phrases.match(block.text))


def _says_more(greeting: str) -> bool:
    """Return whether a greeting goes on with a memory after its colon, or turns the list below it round."""
    return bool(greeting.partition(":")[2].strip("* ")) or wording.rules_out(greeting)


def _is_plain_fence(block: Block) -> bool:
    return block.type is BlockType.CODE and block.name.lower() in _PLAIN_LANGUAGES and "```" in block.source[0]


def _unfenced(blocks: Iterable[Block], file_name: str) -> Iterator[Block]:
    """Open the fence around a list, which the vendors' prompt asks for. Code within a list stays code."""
    has_begun = False
    for block in blocks:
        if _is_plain_fence(block) and (not has_begun or is_mostly_dated("\n".join(block.lines))):
            yield from _by_line(markdown.parse(block.lines, file_name, block.line + 1))
        else:
            has_begun = has_begun or block.type is BlockType.ITEM or bool(notes.DATED.match(block.text))
            yield block


def _by_line(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a paragraph of each line that does not go on from the one above."""
    for block in blocks:
        if block.type is not BlockType.TEXT:
            yield block
            continue
        lines = [line.strip() for line in block.lines]
        is_prose = bool(lines) and wording.ends_sentence(lines[-1])
        starts = [at for at, pair in enumerate(pairwise(lines), 1) if not _goes_on(*pair, is_prose=is_prose)]
        for start, end in pairwise([0, *starts, len(lines)]):
            yield Block(BlockType.TEXT, block.line + start, block.source[start:end], lines[start:end])


def _goes_on(line: str, following: str, *, is_prose: bool) -> bool:
    if notes.DATED.match(following) or wording.is_label(line):
        return False
    if wording.refers_back(following) or following.startswith("Instead"):
        return True
    if len(line) >= wording.SHORTEST_WRAPPED_LINE and is_prose and not wording.ends_sentence(line):
        return True
    # A list may be written all in small letters, and without full stops.
    return wording.runs_on(line, following) and (
        is_prose or line[:1].isupper() or len(line) >= wording.SHORTEST_WRAPPED_LINE
    )


def _is_a_tools_header(block: Block) -> bool:
    return block.type is BlockType.HEADING and block.line <= HEADER_LINES and bool(_HEADER.fullmatch(block.text))
