"""Notes in Markdown or plain text, and memories as Claude or ChatGPT writes them out: one a line."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from review.imports import markdown, notes, orders
from review.imports.found import Found, Remark, text_of
from review.imports.markdown import Block, BlockType, wording
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

MOST_CHATTER = 3
"""The most paragraphs at either end of an answer that can be taken for chatter."""

HEADER_LINES = 5

_TODO_LIST = re.compile(r"to-?dos?\.(?:md|txt)", re.I)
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


def recognises(document: Document) -> bool:
    if is_known_by_name(document):
        return True
    return not document.source.is_repository and any(map(notes.DATED.match, document.head().splitlines()))


def is_known_by_name(document: Document) -> bool:
    return bool(_TODO_LIST.fullmatch(document.path.name)) or document.path.name.lower() == "decisions.md"


def is_mostly_dated(text: str) -> bool:
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("```")]
    return sum(bool(notes.DATED.match(line)) for line in lines) * 2 >= max(1, len(lines))


def read(document: Document) -> Iterator[Found | Remark]:
    name = str(document.path)
    form = _form_of(document)
    matter, blocks = markdown.read(document)
    chatter: list[int] = []
    blocks = (
        block for block in blocks if not (block.line <= HEADER_LINES and block.level and _HEADER.fullmatch(block.text))
    )
    if form.is_by_line:
        blocks = _by_line(blocks)
    if form.is_answer:
        blocks = _unfenced(_without_chatter(blocks, chatter), name)
    status = text_of(matter.get("status"))
    yield from notes.remarks_on(status)
    is_todo_list = _TODO_LIST.fullmatch(document.path.name)
    for statement in markdown.statements(blocks, name, document.source.project_names, matter):
        if is_todo_list:
            statement = replace(statement, path=("Todo", *statement.path))
        found = notes.record(statement)
        if not (form.is_answer or found.kind or is_todo_list):
            found.rule_rank = orders.rank(statement)
        found.when = found.when or matter.get("date") or matter.get("created")
        yield notes.under_status(found, status, statement)
    yield from (Remark(line, "it was taken for a remark around the list") for line in chatter)


def _form_of(document: Document) -> Form:
    blocks = list(markdown.read_text(document.head(), str(document.path)).blocks)
    content = [block for block in blocks if block.type is not BlockType.HEADING]
    is_answer = bool(content) and (
        bool(content[0].type is BlockType.TEXT and _GREETING.match(content[0].lines[0]))
        or any(notes.DATED.match(line.strip()) for block in content for line in block.lines[:2])
        or (len(blocks) == 1 and _is_plain_fence(blocks[0]))
    )
    # In a note with headings, a line break is only where a paragraph was wrapped.
    has_headings = len(blocks) - len(content) > 1 or any(block.level > 1 for block in blocks)
    return Form(is_answer, is_by_line=is_mostly_dated(document.head()) or not has_headings)


def _without_chatter(blocks: Iterator[Block], chatter: list[int]) -> Iterator[Block]:
    """Yield all but the greeting and the farewell, whose lines are added to `chatter`."""
    held = deque(islice(blocks, MOST_CHATTER + 1))
    while len(held) > 1 and _says(held[0], _GREETING) and not _says_more(held[0].text):
        chatter.append(held.popleft().line)
    for block in blocks:
        held.append(block)
        if len(held) > MOST_CHATTER + 1:
            yield held.popleft()
    while len(held) > 1 and (held[-1].type is BlockType.RULE or _says(held[-1], _FAREWELL)):
        if (last := held.pop()).type is BlockType.TEXT:
            chatter.append(last.line)
    yield from held


def _says(block: Block, phrases: re.Pattern[str]) -> bool:
    return block.type is BlockType.TEXT and bool(phrases.match(block.text))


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


READER = Reader(
    name="a list of memories",
    title="Claude's and ChatGPT's memories",
    file_type=FileType.TEXT,
    order=100,
    recognises=recognises,
    read=read,
)
