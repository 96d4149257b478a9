"""The parts of a decision record: its title, its fields, and its sections."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from review.imports import markdown
from review.imports.adr import fields as record_fields
from review.imports.adr import standing
from review.imports.adr.fields import DATE, STATUS, SUPERSEDED_BY, SUPERSEDES, Fields
from review.imports.found import paragraphs, text_of
from review.imports.markdown import Block, BlockType

SECTIONS = {
    "decision": r"(?:the |our |final )?decision(?: (?:outcome|made|taken|and \w+))?"
    r"|(?:chosen|preferred|selected) (?:option|solution|approach)"
    r"|decisi[oó]n|decisão|décision|entscheidung|решение|决策|决定|決定|결정",
    "outcome": r"decisions|outcome|resolution|conclusion|recommendation",
    "proposal": r"proposal|proposed \w+|solution|what|summary|abstract|tl;?dr",
    "context": r"context(?: and problem statement)?|problem(?: statement)?|background|why|contexto|contexte|kontext",
    "consequences": r"consequences|(?:considered )?(?:options|alternatives)(?: considered)?|rationale",
    "work": r"acceptance criteria|success criteria|(?:sub-?)?tasks|objectives?|files to \w+",
    "header": r"metadata|links",
}
MOST_BEFORE_A_LABEL = 12
"""A "Decision:" that comes after more blocks than this is only a line in some longer text."""

_PATTERNS = {name: re.compile(words, re.I) for name, words in SECTIONS.items()}
_ALERT = re.compile(r"\[!\w+\]|^\W*+(?:note|warning|update)\W*:", re.I)
# A first paragraph that only begins with such a word, as "Deprecated APIs slow us down" does, is no notice.
_NOTICE = re.compile(r"\W*+(?:this |part(?:ial)?ly |\w+(?:[^\w ]|$| (?:by|on|in|as|since)\b| \W))", re.I)
_IN_THE_TITLE = re.compile(r"^\[\w+\]|[(\[]\w+[)\]]$")
_EMPTY_FIELD = re.compile(r"\W*+(?:(?:n/?a|none|no|not|nothing|tbd)\b|$)", re.I)


@dataclass
class Parts:
    title: str = ""
    line: int = 1
    fields: Fields = field(default_factory=dict)
    sections: dict[str, list[Block]] = field(default_factory=dict)
    """The first of each of SECTIONS that the record has, with its heading."""
    body: list[Block] = field(default_factory=list)
    """All blocks but the title, and those that hold nothing but fields."""

    @property
    def status(self) -> str:
        """The status, together with what fields of their own say about replacements."""
        named = [name for name in (SUPERSEDED_BY, SUPERSEDES) if not _EMPTY_FIELD.match(self.fields.get(name, ""))]
        lines = (f"{name} {line}" for name in named for line in self.fields[name].split("\n"))
        return "\n".join([self.fields.get(STATUS, ""), *lines]).strip()

    @property
    def decision(self) -> list[Block]:
        """The section that says what was decided, if there is one."""
        return self.sections.get("decision") or self.sections.get("outcome") or []

    @property
    def has_the_form(self) -> bool:
        """Whether the text is a decision record by its own parts, whatever its file is called."""
        if "work" in self.sections:  # A task may record a decision among much else.
            return False
        others = self.sections.keys() & {"context", "consequences"}
        if "decision" not in self.sections:
            return {STATUS, DATE} <= self.fields.keys() and len(others) == 2
        start = self.sections["decision"][0]
        if start.level:
            is_a_main_part = start.level == min(block.level for block in self.body if block.level)
        else:
            is_a_main_part = start in self.body[:MOST_BEFORE_A_LABEL]
        return is_a_main_part and (bool(others) or STATUS in self.fields)

    @property
    def has_the_whole_form(self) -> bool:
        """Whether it is surely one. Among a repository's documents, many a plan or prompt has a part on a decision."""
        has_headings = all(name in self.sections and self.sections[name][0].level for name in ("context", "decision"))
        return self.has_the_form and has_headings and (STATUS in self.fields or "consequences" in self.sections)

    def details(self) -> str:
        """Return the body, with the decision first: a model often sees only how the details begin."""
        moved = {id(block) for block in self.decision}
        rest = markdown.source_of(block for block in self.body if id(block) not in moved)
        # A date is repeated only if more is said than the record's own date does, such as when it was updated.
        kept = {
            name: value for name, value in self.fields.items() if name != DATE or len(value) > len("30 September 2026")
        }
        fields = "\n".join(f"{name.capitalize()}: {value}" for name, value in kept.items())
        return paragraphs(markdown.source_of(self.decision), fields, rest)


def read(matter: Mapping[str, object], blocks: list[Block]) -> Parts:
    parts = Parts(title=text_of(matter.get("title")))
    record_fields.read_front_matter(parts.fields, matter)
    blocks = [part for block in blocks if block.type is not BlockType.COMMENT for part in _split_at_labels(block)]
    first = next((block for block in blocks if block.type is BlockType.HEADING), None)
    if first and not _name_of(first) and (first is blocks[0] or first.level == 1):
        parts.title, parts.line = first.text, first.line
        blocks.remove(first)
    is_header = True
    for name, section in _sections(blocks):
        if name in record_fields.NAMES:
            _read_field_section(parts.fields, name, section)
            continue
        is_header = is_header and (name == "header" or not (section[0].level or name))
        if name and any(map(_has_words, section)):
            parts.sections.setdefault(name, section)
        for block in section:
            may_have_fields = is_header or name == "header" or _is_a_late_status(block, name, parts.fields)
            if not (may_have_fields and record_fields.read_block(parts.fields, block)):
                parts.body.append(block)
                if is_header:
                    _read_notice(parts.fields, block)
    # The verdict may also be all that the decision says, or be added to the title.
    added = _IN_THE_TITLE.search(parts.title)
    for text in (" ".join(block.text for block in parts.decision[1:3]), added[0] if added else ""):
        if len(text.split()) < 3 and standing.is_overtaken(text):
            record_fields.add(parts.fields, STATUS, text.strip("[]()"))
    return parts


def without_label(text: str) -> str:
    """Return a paragraph without the label that only names its section, as "**Decision:**" does."""
    label, rest = record_fields.split_label(text)
    return rest if _section_named(label) and " " not in label else text


def _section_named(label: str) -> str:
    return next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(record_fields.bare(label))), "")


def _name_of(block: Block) -> str:
    """Return the field or the section that a heading begins, or the section that a label such as "Decision:" does."""
    if block.type is BlockType.HEADING:
        label = record_fields.split_label(block.text)[0]
        return record_fields.name_of(block.text) or record_fields.name_of(label) or _section_named(block.text)
    if block.type in (BlockType.TEXT, BlockType.ITEM) and block.lines:
        return _section_named(record_fields.split_label(block.lines[0])[0])
    return ""


def _split_at_labels(block: Block) -> list[Block]:
    """Split a paragraph whose lines are sections, such as "Context: ..." and right below it "Decision: ..."."""
    lines = block.lines if block.type is BlockType.TEXT else []
    starts = [at for at, line in enumerate(lines) if at and _section_named(record_fields.split_label(line)[0])]
    if not starts:
        return [block]
    pieces = pairwise([0, *starts, len(lines)])
    return [
        replace(block, line=block.line + at, source=block.source[at:end], lines=lines[at:end]) for at, end in pieces
    ]


def _sections(blocks: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Yield the runs of blocks, each with its name. A label such as "**Decision:**" begins one as a heading does."""
    name, level = "", 0
    run: list[Block] = []
    for block in blocks:
        new_name = _name_of(block)
        # A known section keeps its subheadings and its labels.
        is_held = bool(level and name) and name != "header"
        if block.type is BlockType.HEADING:
            may_be_part = not new_name or (name in SECTIONS and new_name in ("context", "proposal", "work"))
            begins = not (is_held and block.level > level and may_be_part)
        else:
            begins = bool(new_name) and (not is_held or name in record_fields.NAMES)
        if begins:
            if run:
                yield name, run
            name, level, run = new_name, block.level, []
        run.append(block)
    if run:
        yield name, run


def _read_field_section(fields: Fields, name: str, section: list[Block]) -> None:
    heading, *blocks = section
    label, value = record_fields.split_label(heading.text)
    if record_fields.name_of(label):
        record_fields.add(fields, name, value)
    for block in blocks:
        own: Fields = {}
        is_all_fields = record_fields.read_block(own, block)
        if not (is_all_fields or (own and block.type is BlockType.TABLE)) and block.type is not BlockType.RULE:
            own = {name: block.text if not block.children and block.text else " ".join(" ".join(block.source).split())}
        for other, text in own.items():
            record_fields.add(fields, other, text)


def _is_a_late_status(block: Block, section: str, fields: Fields) -> bool:
    """Return whether a block below the header gives the status. Among the options, it would be that of an option."""
    label = (
        record_fields.split_label(block.lines[0])[0]
        if block.type in (BlockType.TEXT, BlockType.ITEM) and block.lines
        else ""
    )
    return STATUS not in fields and section != "consequences" and record_fields.name_of(label) == STATUS


def _read_notice(fields: Fields, block: Block) -> None:
    """Take a notice above the record, such as "**This ADR is deprecated**", as a status."""
    for child in block.children if block.type is BlockType.QUOTE else [block]:
        text = _ALERT.sub("", child.text) if child.type is BlockType.TEXT else ""
        if _NOTICE.match(text) and standing.is_overtaken(text) and not record_fields.read_block({}, child):
            record_fields.add(fields, STATUS, text)


def _has_words(block: Block) -> bool:
    return block.type is not BlockType.HEADING and bool(without_label(block.text) or block.rows or block.children)
