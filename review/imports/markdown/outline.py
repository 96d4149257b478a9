"""Reading a text from top to bottom, and keeping track of the headings and labels that each block stands under."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from review.imports.found import MOST_LEVELS, labelled, text_of, too_deep
from review.imports.markdown import pieces, wording
from review.imports.markdown.blocks import Block, BlockType
from review.imports.markdown.front_matter import BOOKKEEPING
from review.imports.markdown.statement import LONGEST_HEADING, Statement, as_path, in_path

_SHORT_ORDER = re.compile(r"^(?:no|never|always|use|avoid|prefer) | only$", re.I)


def statements(
    blocks: Iterable[Block], file_name: str, project_names: Collection[str] = (), matter: Mapping[str, object] = {}
) -> Iterator[Statement]:
    """Yield the statements. A title is not repeated in them as far as it only names the file or the project."""
    outline = _Outline(file_name, project_names)
    yield from outline.read_front_matter(matter)
    comments: list[Block] = []
    for block, following in pieces.with_following(blocks, comments):
        for statement in outline.read(block, following):
            outline.note_use_of(statement.path)
            yield statement
    yield from outline.unused.values()
    yield from (Statement((), " ".join(block.lines), block.line, left_out_as="comments") for block in comments)


class _Until(Enum):
    """How far a label reaches. None reaches past the next heading."""

    ITS_CODE_ENDS = auto()
    NEXT_ITEM_LIKE_IT = auto()
    END_OF_LIST = auto()
    NEXT_LABEL = auto()
    NEXT_LABEL_OVER_LABELS = auto()


class _Label(NamedTuple):
    """A line that acts as a heading without being one."""

    text: str
    until: _Until
    is_bold: bool


class _Heading(NamedTuple):
    level: float
    """A line that leads into some headings is half a level above them."""
    text: str


class _Outline:
    """Where in a text the reading is: inside which tags, and under which headings and labels."""

    def __init__(self, file_name: str, project_names: Collection[str]) -> None:
        self.file_name, self.project_names = file_name, project_names
        self.tags: list[tuple[Block, list[_Heading]]] = []
        """Each open tag, with the headings that were in force outside it."""
        self.headings: list[_Heading] = []
        self.labels: list[_Label] = []
        self.unused: dict[tuple[str, ...], Statement] = {}
        """The labels that nothing has stood under so far, by their paths. In the end they are statements themselves."""
        self.has_title = False
        self.left_for_next_heading = ""

    @property
    def path(self) -> tuple[str, ...]:
        outer = [text for tag, above in self.tags for text in (*(text for _, text in above), in_path(tag.text))]
        return as_path([*outer, *(text for _, text in self.headings), *(label.text for label in self.labels)])

    def read_front_matter(self, matter: Mapping[str, object]) -> Iterator[Statement]:
        title = wording.subject_of_title(in_path(text_of(matter.get("title"))), self.project_names)
        self.headings = [_Heading(0, title)]
        if fields := labelled(**{key: value for key, value in matter.items() if key not in BOOKKEEPING}):
            yield Statement(self.path, fields.replace("\n", "; "), 1)
        if description := text_of(matter.get("description")):
            # A rule's description may say when it applies, or that all below is to be avoided.
            is_over_all = wording.may_change_meaning(description)
            if not is_over_all or len(description) > LONGEST_HEADING:
                yield Statement(self.path, description, 1)
            if is_over_all:
                self._add_heading(0, description, 1)

    def read(self, block: Block, following: Block) -> Iterator[Statement]:
        if block.type is BlockType.HEADING:
            yield from self._heading(block, following)
        elif block.type is BlockType.TEXT:
            yield from self._paragraph(block, following)
        elif block.type is BlockType.ITEM and following.type is BlockType.ITEM and _heads_its_siblings(block):
            self._drop_labels(_Until.ITS_CODE_ENDS, _Until.NEXT_ITEM_LIKE_IT)
            self._add_label(block.text, block.line, _Until.NEXT_ITEM_LIKE_IT)
        elif block.type in (BlockType.ITEM, BlockType.CODE, BlockType.TABLE):
            self._drop_labels(_Until.ITS_CODE_ENDS)
            yield from pieces.statements_in(block, following, self.path)
        else:
            self.labels = []
            self._tag(block)

    def note_use_of(self, path: tuple[str, ...]) -> None:
        for length in range(len(path) if self.unused else 0):
            self.unused.pop(path[: length + 1], None)

    def _add_label(self, text: str, line: int, until: _Until) -> None:
        outside = self.path
        self.labels.append(_Label(in_path(text), until, wording.is_bold(text)))
        self._await_use(Statement(outside, text, line))

    def _add_heading(self, level: float, text: str, line: int) -> None:
        outside = self.path
        self.headings.append(_Heading(level, in_path(text)))
        self._await_use(Statement(outside, text, line))

    def _await_use(self, label: Statement) -> None:
        if self.path != label.path:
            self.unused[self.path] = label

    def _drop_labels(self, *ending: _Until) -> None:
        self.labels = [label for label in self.labels if label.until not in ending]

    def _tag(self, tag: Block) -> None:
        names = [open_tag.name for open_tag, _ in self.tags]
        if tag.name in names:  # One that was never closed ends where the next of its name begins.
            at = names.index(tag.name)
            self.headings = self.tags[at][1]
            del self.tags[at:]
        if tag.type is BlockType.OPENING_TAG:
            outside = self.path
            self.tags.append((tag, self.headings))
            self.headings = []
            self._await_use(Statement(outside, tag.text, tag.line))
            if len(self.tags) > MOST_LEVELS:
                raise too_deep(self.file_name)

    def _heading(self, heading: Block, following: Block) -> Iterator[Statement]:
        self.labels = []
        self.headings = [above for above in self.headings if above.level < heading.level]
        text = wording.as_heading(heading.text)
        if heading.level == 1 and not self.has_title and len(text) <= LONGEST_HEADING:
            text = wording.subject_of_title(text, self.project_names)
        self.has_title = True
        self.headings.append(_Heading(heading.level, self.left_for_next_heading))
        is_bare = following.type is BlockType.HEADING and following.level <= heading.level
        # "# Never do these" right above "# Database" is meant as its parent.
        is_a_lead_in = is_bare and following is not pieces.END and wording.points_ahead(text)
        self.left_for_next_heading = in_path(text) if is_a_lead_in else ""
        if len(text) > LONGEST_HEADING:
            yield Statement(self.path, heading.text, heading.line)
        elif text and is_bare and not is_a_lead_in:
            # With nothing under it, a sentence was only set like a heading.
            says_something = len(text.split()) > 2 or _SHORT_ORDER.search(text)
            left_out_as = "" if says_something else "headings with nothing under them"
            yield Statement(self.path, heading.text, heading.line, left_out_as=left_out_as)
        self.headings.append(_Heading(heading.level, in_path(text)))

    def _paragraph(self, block: Block, following: Block) -> Iterator[Statement]:
        text = block.text
        is_label = wording.is_label(text) and not block.children
        heads_a_list = following.type is BlockType.ITEM and not block.children and wording.could_be_heading(text)
        is_over_labels = is_label and following.type is BlockType.TEXT and wording.is_label(following.text)
        # "These are slow" below a list, or "or" between two examples, still stands under their label.
        goes_on = bool(self.labels) and wording.refers_back(text) and not is_label
        if not goes_on:
            self._end_labels(text, at_a_label=wording.is_label(text) or heads_a_list, is_over_labels=is_over_labels)
        if is_over_labels and len(self.labels) < 2:
            self._add_label(text, block.line, _Until.NEXT_LABEL_OVER_LABELS)
        elif is_label and following.type is BlockType.TEXT:
            self._add_label(text, block.line, _Until.NEXT_LABEL)
        elif (is_label or heads_a_list) and following.type in (BlockType.ITEM, BlockType.TABLE) and not goes_on:
            self._add_label(text, block.line, _Until.END_OF_LIST)
        elif block.children or goes_on:
            yield from pieces.statements_in(block, following, self.path)
            if block.children and wording.is_label(text):
                self.labels.append(_Label(in_path(text), _Until.ITS_CODE_ENDS, is_bold=False))
        else:
            yield from self._sentences(block, following)

    def _sentences(self, block: Block, following: Block) -> Iterator[Statement]:
        """Yield a paragraph, and put over what follows any sentence of it that this has to be read with."""
        text = block.text
        *before, last = wording.sentences(text)
        is_over_a_list = following.type in (BlockType.ITEM, BlockType.TABLE)
        warning = next(filter(wording.rules_out, reversed([*before, last])), "") if is_over_a_list else ""
        introduces = wording.ends_with_colon(last) and wording.may_change_meaning(last)
        is_over_headings = following.type is BlockType.HEADING and all(
            above.level < following.level for above in self.headings
        )
        if is_over_a_list and wording.leads_in(last):
            until = _Until.END_OF_LIST
        elif introduces and (following.type is BlockType.TEXT or is_over_headings):
            until = _Until.NEXT_LABEL
        else:
            yield Statement(self.path, text, block.line)
            if warning == last or (warning and wording.points_ahead(warning)):
                # The list may be what the sentence rules out, or may only follow it. This wording is true of both.
                self.labels.append(_Label(f'Listed under "{in_path(warning)}"', _Until.END_OF_LIST, is_bold=False))
            return
        if len(text) <= (LONGEST_HEADING if warning else wording.LONGEST_LABEL):
            last = text
        elif before or len(last) > LONGEST_HEADING:
            yield Statement(self.path, text if len(last) > LONGEST_HEADING else " ".join(before), block.line)
        if is_over_headings:
            self._add_heading(following.level - 0.5, last, block.line)
        else:
            self._add_label(last, block.line, until)

    def _end_labels(self, text: str, *, at_a_label: bool, is_over_labels: bool) -> None:
        """End the labels that do not reach a paragraph. A bold one outlasts a plain one, as a heading would."""
        is_right_below_a_label = self.path in self.unused

        def lasts(label: _Label) -> bool:
            if label.until is _Until.NEXT_LABEL:
                return is_right_below_a_label or not at_a_label or (label.is_bold and not wording.is_bold(text))
            return label.until is _Until.NEXT_LABEL_OVER_LABELS and (is_right_below_a_label or not is_over_labels)

        # Labels with nothing under them would otherwise pile up.
        self.labels = list(filter(lasts, self.labels))[:3]


def _heads_its_siblings(item: Block) -> bool:
    if item.children or not wording.is_label(item.text):
        return False
    return wording.ends_with_colon(item.text) or wording.verdict_of(item.text) is not None
