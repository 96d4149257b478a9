"""The pieces of a text that can each be a record, with all that they have to be read under.

"Use moment.js" is advice, and under "Don't" it is the opposite. Nothing tells which headings matter in that way, so
each piece keeps them all, as well as the line that leads into its list.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

from memory.text import limits, secrets
from review.imports.found import MOST_LEVELS, text_of, too_deep
from review.imports.markdown import wording
from review.imports.markdown.blocks import Block, BlockType, source_of

LONGEST_HEADING = 160
"""A heading or a lead-in is repeated in each record under it, so a longer one is a record of its own."""
LONGEST_JOINED = 300
"""An item's short sub-items are joined into its own line, up to this many characters."""
LONGEST_FRONT = 50
CODE_SHOWN = 120
CODE_SEARCHED = 20_000

_END = Block(BlockType.HEADING, 0, [], level=1)
# An item that is a record whatever it stands under: "[ ] Order crates" or "[decision] Use SQLite".
_MARKED = re.compile(r"\[[^\]]{0,40}\] |[☐☑☒□⬜]")
_STEPS = re.compile(
    r"\b(?:(?<!next )steps?|process|procedure|workflow|flow|pipeline|order|sequence|how to)\b|^to ", re.I
)
_LINK_TARGET = re.compile(r"\[[^\]]{1,200}\]: \S")
_CONTENTS_LINE = re.compile(r"[^\w\[]*+[\d.]*+ ?\[[^\]]{1,200}\]\(#[^)]*+\)")


@dataclass(frozen=True)
class Statement:
    path: tuple[str, ...]
    """The headings and lead-ins above it, outermost first."""
    text: str
    line: int
    details: str = ""
    is_item: bool = False
    left_out_as: str = ""

    @property
    def summary(self) -> str:
        """The text after its path. A brief shows only how a summary begins, so mere topics of a long path go last."""
        room = LONGEST_FRONT - sum(len(heading) for heading in self.path if wording.may_change_meaning(heading))
        last: list[str] = []
        for heading in reversed(self.path):
            if wording.may_change_meaning(heading):
                continue
            if len(heading) <= room:
                room -= len(heading)
            else:
                last.insert(0, heading)
        front = " > ".join(heading for heading in self.path if heading not in last)
        summary = f"{front}: {self.text}" if front else self.text
        return f"{summary} (under {' > '.join(last)})" if last else summary


def statements(
    blocks: Iterable[Block], file_name: str, project_names: Collection[str] = (), matter: Mapping[str, object] = {}
) -> Iterator[Statement]:
    """Yield the statements. A title is not repeated in them as far as it only names the file or the project."""
    outline = _Outline(file_name, project_names, text_of(matter.get("title")))
    if description := text_of(matter.get("description")):
        yield Statement(outline.path, description, 1)
    comments: list[Block] = []
    for block, following in pairwise(chain(_with_code_attached(_content(blocks, comments)), [_END])):
        for statement in outline.read(block, following):
            outline.note_use_of(statement.path)
            yield statement
    yield from outline.unused_labels.values()
    yield from (Statement((), " ".join(block.lines), block.line, left_out_as="comments") for block in comments)


class _Until(Enum):
    """How far a label reaches. None reaches past the next heading."""

    NEXT_ITEM_LIKE_IT = auto()
    END_OF_LIST = auto()
    NEXT_LABEL = auto()
    NEXT_HEADING = auto()


class _Label(NamedTuple):
    """A line that acts as a heading without being one."""

    text: str
    until: _Until
    is_bold: bool


class _Outline:
    """Where in a text the reading is: inside which tags, and under which headings and labels."""

    def __init__(self, file_name: str, project_names: Collection[str], title: str) -> None:
        self.file_name, self.project_names = file_name, project_names
        self.tags: list[tuple[Block, list[tuple[int, str]]]] = []
        """Each open tag, with the headings that were in force outside it."""
        self.headings = [(0, wording.subject_of_title(_short(title), project_names))]
        self.labels: list[_Label] = []
        self.unused_labels: dict[tuple[str, ...], Statement] = {}
        """The labels that nothing has stood under so far, by their paths. In the end they are statements themselves."""
        self.has_title = False

    @property
    def path(self) -> tuple[str, ...]:
        outer = [text for tag, headings in self.tags for text in (*(text for _, text in headings), _short(tag.text))]
        inner = [*(text for _, text in self.headings), *(label.text for label in self.labels)]
        return tuple(dict.fromkeys(filter(None, [*outer, *inner])))

    def read(self, block: Block, following: Block) -> Iterator[Statement]:
        if block.type is BlockType.HEADING:
            yield from self._heading(block, following)
        elif block.type is BlockType.TEXT:
            yield from self._paragraph(block, following)
        elif block.type is BlockType.ITEM:
            yield from self._item(block, following)
        elif block.type in (BlockType.CODE, BlockType.TABLE):
            yield from _block_statements(block, self.path)
        else:
            self.labels = []
            self._tag(block)

    def note_use_of(self, path: tuple[str, ...]) -> None:
        for length in range(len(path) if self.unused_labels else 0):
            self.unused_labels.pop(path[: length + 1], None)

    def _add_label(self, block: Block, text: str, until: _Until) -> None:
        outside = self.path
        self.labels.append(_Label(_short(wording.as_heading(text)), until, wording.is_bold(text)))
        if self.path != outside:
            self.unused_labels[self.path] = Statement(outside, text, block.line)

    def _tag(self, tag: Block) -> None:
        names = [open_tag.name for open_tag, _ in self.tags]
        if tag.name in names:  # One that was never closed ends where the next of its name begins.
            at = names.index(tag.name)
            self.headings = self.tags[at][1]
            del self.tags[at:]
        if tag.type is BlockType.OPENING_TAG:
            self.tags.append((tag, self.headings))
            self.headings = []
            if len(self.tags) > MOST_LEVELS:
                raise too_deep(self.file_name)

    def _heading(self, heading: Block, following: Block) -> Iterator[Statement]:
        self.labels = []
        self.headings = [(level, text) for level, text in self.headings if level < heading.level]
        text = wording.as_heading(heading.text)
        if heading.level == 1 and not self.has_title and len(text) <= LONGEST_HEADING:
            text = wording.subject_of_title(text, self.project_names)
        self.has_title = True
        is_bare = following.type is BlockType.HEADING and following.level <= heading.level
        if text and (is_bare or len(text) > LONGEST_HEADING):
            # With nothing under it, a sentence was only set like a heading.
            says_something = len(text.split()) > 2 or text.lower().startswith(("no ", "never ", "use ", "avoid "))
            left_out_as = "" if says_something or len(text) > LONGEST_HEADING else "headings with nothing under them"
            yield Statement(self.path, heading.text, heading.line, left_out_as=left_out_as)
        self.headings.append((heading.level, _short(text)))

    def _paragraph(self, block: Block, following: Block) -> Iterator[Statement]:
        text = block.text
        is_label = wording.is_label(text)
        heads_a_list = following.type is BlockType.ITEM and not block.children and wording.could_be_heading(text)
        self._end_labels(at_a_label=is_label or heads_a_list, is_bold=wording.is_bold(text))
        if block.children:
            yield _with_children(block, self.path)
        elif heads_a_list or (is_label and following.type is BlockType.ITEM):
            self._add_label(block, text, _Until.END_OF_LIST)
        elif following.type in (BlockType.ITEM, BlockType.TABLE) and wording.leads_in(wording.sentences(text)[-1]):
            yield from self._lead_in(block)
        elif is_label and following.type is BlockType.TEXT:
            is_over_labels = wording.is_label(following.text) and len(self.labels) < 2
            until = _Until.NEXT_HEADING if is_over_labels else _Until.NEXT_LABEL
            self._add_label(block, text, until)
        else:
            yield Statement(self.path, text, block.line)

    def _lead_in(self, block: Block) -> Iterator[Statement]:
        """Put the paragraph's last sentence over the list. What else it says is a statement of its own."""
        *before, last = wording.sentences(block.text)
        if len(block.text) <= wording.LONGEST_LABEL:
            last = block.text
        elif before or len(last) > LONGEST_HEADING:
            yield Statement(self.path, block.text if len(last) > LONGEST_HEADING else " ".join(before), block.line)
        self._add_label(block, last, _Until.END_OF_LIST)

    def _end_labels(self, *, at_a_label: bool, is_bold: bool) -> None:
        """End the labels that do not reach a paragraph. A bold one outlasts a plain one, as a heading would."""

        def lasts(label: _Label) -> bool:
            if label.until is _Until.NEXT_LABEL:
                return not at_a_label or (label.is_bold and not is_bold)
            return label.until is _Until.NEXT_HEADING

        self.labels = list(filter(lasts, self.labels))

    def _item(self, item: Block, following: Block) -> Iterator[Statement]:
        if following.type is BlockType.ITEM and _heads_its_siblings(item):
            self.labels = [label for label in self.labels if label.until is not _Until.NEXT_ITEM_LIKE_IT]
            self._add_label(item, item.text, _Until.NEXT_ITEM_LIKE_IT)
        else:
            yield from _item_statements(item, self.path)


def _heads_its_siblings(item: Block) -> bool:
    return not item.children and wording.is_label(item.text) and wording.ends_with_colon(item.text)


def _item_statements(item: Block, path: tuple[str, ...]) -> Iterator[Statement]:
    """Yield an item with what is under it as one statement, unless it only heads the others."""
    text = item.text
    if _CONTENTS_LINE.fullmatch(text):
        yield Statement(path, text, item.line, left_out_as="lines of a table of contents")
        return
    if item.name and any(map(_STEPS.search, path[-2:])) and not _MARKED.match(text):
        item = replace(item, lines=[f"({item.name})", *item.lines])
    has_records = any(child.type is BlockType.ITEM and _MARKED.match(child.text) for child in item.children)
    is_heading = not _MARKED.match(text) and (wording.could_be_heading(text) or wording.ends_with_colon(text))
    is_list = any(child.type is BlockType.ITEM for child in item.children)
    if is_heading and text and not has_records and (joined := _joined(item)):
        yield Statement(path, joined, item.line, is_item=True)
    elif has_records or (is_heading and is_list and len(text) <= wording.LONGEST_LABEL) or not text:
        if not is_heading or len(text) > LONGEST_HEADING:
            yield Statement(path, text, item.line, is_item=True)
        unmarked = _MARKED.sub("", item.text, count=1) if _MARKED.match(text) else item.text
        inner = (*path, _short(wording.as_heading(unmarked))) if text else path
        for child in _with_code_attached(_content(item.children, [])):
            yield from _block_statements(child, inner)
    else:
        yield replace(_with_children(item, path), is_item=True)


def _block_statements(block: Block, path: tuple[str, ...]) -> Iterator[Statement]:
    if block.type is BlockType.ITEM:
        yield from _item_statements(block, path)
    elif block.type is BlockType.CODE:
        yield Statement(path, start_of_code(block), block.line, source_of([block]))
    elif block.type is BlockType.TABLE:
        header, *rows = block.rows
        for number, row in enumerate(rows or [header]):
            names = [_short(wording.as_heading(name)) if rows else "" for name in header]
            cells = (f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=False) if cell)
            yield Statement(path, "; ".join(cells), block.line + 2 + number)
    elif block.text:
        yield _with_children(block, path)


def _joined(item: Block) -> str:
    """Return "Chains: Zora; Base" for a short item over a few short ones, or else ""."""
    if not item.children or any(child.type is not BlockType.ITEM or child.children for child in item.children):
        return ""
    parts = [f"({child.name}) {child.text}" if child.name else child.text for child in item.children]
    joined = f"{wording.as_heading(item.text)}: {'; '.join(part.removesuffix('.') for part in parts)}"
    return joined if len(joined) <= LONGEST_JOINED else ""


def _with_children(block: Block, path: tuple[str, ...]) -> Statement:
    text = block.text
    first = block.children[0] if block.children else None
    if first and (wording.ends_with_colon(text) or wording.is_label(text)):
        # By itself, "Run this:" would tell nothing.
        if first.type is BlockType.CODE:
            text = f"{text} {start_of_code(first)}"
        elif first.type is BlockType.TEXT:
            text = f"{text} {limits.shorten(first.text, LONGEST_JOINED)}"
    return Statement(path, text, block.line, source_of(block.children))


def start_of_code(code: Block) -> str:
    """Return the first lines, whole and in order, so that a comment such as "# Wrong" stays with what it is about."""
    # Secrets are cut out first, since a line taken out of a key or a config may no longer look like one.
    start = secrets.without("\n".join(code.lines)[:CODE_SEARCHED])
    lines = [" ".join(line.split()) for line in start.split("\n") if any(map(str.isalnum, line))]
    if not lines:
        return ""
    shown = limits.take_within(lines, CODE_SHOWN, len) or [limits.shorten(lines[0], LONGEST_JOINED)]
    return " ".join(f"`{line}`" for line in shown) + (" …" if len(shown) < len(lines) else "")


def _short(heading: str) -> str:
    """Shorten a heading in the middle, since "never" may be at either end."""
    return limits.both_ends(heading, LONGEST_HEADING).replace("\n", "…")


def _content(blocks: Iterable[Block], comments: list[Block]) -> Iterator[Block]:
    """Yield the blocks, with a quote as what it holds. Comments are set aside, so that they part nothing."""
    for block in blocks:
        if block.type is BlockType.QUOTE:
            yield from _content(block.children, comments)
        elif block.type is BlockType.COMMENT:
            comments.append(block)
        else:
            yield block


def _with_code_attached(blocks: Iterable[Block]) -> Iterator[Block]:
    """Put code, and the addresses of links, under the text that they belong to."""
    held = None
    for block in blocks:
        if held and _is_attached(block, held):
            held.children.append(block)
        else:
            if held:
                yield held
            held = replace(block, children=[*block.children])
    if held:
        yield held


def _is_attached(block: Block, above: Block) -> bool:
    if above.type not in (BlockType.TEXT, BlockType.ITEM):
        return False
    if block.type is BlockType.CODE:
        return above.type is BlockType.TEXT or wording.ends_with_colon(above.text) or block.indent > above.indent
    return block.type is BlockType.TEXT and bool(_LINK_TARGET.match(block.text))
