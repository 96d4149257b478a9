"""The parts of a decision record: its title, its status and date, and the words that say what was decided."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from review.imports import markdown
from review.imports.found import text_of
from review.imports.markdown import Block, BlockType

FIELDS = {
    "status": r"(?:decision |current )?status|state|estado|statut|stato|статус|状态|ステータス|상태",
    "date": r"date(?: (?:created|decided))?|decision date|created|fecha|data|datum|дата|日期|日付",
    "superseded by": r"super[sc]eded[ _-]by|replaced[ _-]by",
    "supersedes": r"super[sc]edes|replaces",
}
SECTIONS = {
    "decision": r"(?:the |our |final )?decisions?(?: (?:outcome|made|taken|and \w+))?|outcome|resolution"
    r"|chosen (?:option|solution|approach)|decisi[oó]n|decisão|décision|entscheidung|решение|决策|决定|決定|결정",
    "proposal": r"proposal|proposed \w+|solution|what|summary|abstract|tl;?dr",
    "context": r"context(?: and problem statement)?|problem(?: statement)?|background|why|contexto|contexte|kontext",
    "consequences": r"consequences|(?:considered )?(?:options|alternatives)(?: considered)?|rationale",
    "work": r"acceptance criteria|success criteria|(?:sub-?)?tasks|objectives?|files to \w+",
    "links": r"links",
    "header": r"metadata",
}

_NAMES = {name: re.compile(words, re.I) for name, words in (FIELDS | SECTIONS).items()}
# "Status: accepted" or "**Status** accepted". The name is group 1 or 2, and the value group 3.
_FIELD = re.compile(
    r"\W{0,4}?(?:\*\*([^*:]{1,40}?)[:.]?\*\*:?|[*_]?([^\W\d_][\w -]{0,39}?)[*_]?[:\uff1a](?!//))[*_]*+\s*+(.*)"
)


@dataclass
class Parts:
    title: str = ""
    line: int = 1
    fields: dict[str, str] = field(default_factory=dict)
    """The values of those of FIELDS that the record has."""
    sections: dict[str, list[Block]] = field(default_factory=dict)
    """The first of each of SECTIONS that the record has, with its heading."""
    body: list[Block] = field(default_factory=list)
    """All blocks but the title, and those that hold nothing but FIELDS."""

    @property
    def has_the_form(self) -> bool:
        """Whether the text is a decision record by its own parts, whatever its file is called."""
        if "work" in self.sections:  # A task may record a decision among much else.
            return False
        others = self.sections.keys() & {"context", "consequences"}
        has_status = "status" in self.fields
        if "decision" in self.sections:
            top = min((block.level for block in self.body if block.level), default=0)
            is_a_main_part = self.sections["decision"][0].level == top or not self.sections["decision"][0].level
            return is_a_main_part and (bool(others) or has_status)
        return has_status and len(others) == 2 and "date" in self.fields

    @property
    def has_the_whole_form(self) -> bool:
        """Whether it is surely one. Among a repository's documents, many a plan or prompt has a part on a decision."""
        has_headings = all(name in self.sections and self.sections[name][0].level for name in ("context", "decision"))
        return self.has_the_form and has_headings and ("status" in self.fields or "consequences" in self.sections)

    def details(self) -> str:
        """Return the body, with the decision first: a model often sees only how the details begin."""
        decision = self.sections.get("decision", [])
        moved = {id(block) for block in decision}
        rest = markdown.source_of(block for block in self.body if id(block) not in moved)
        fields = "\n".join(
            f"{name.capitalize()}: {value}" for name, value in self.fields.items() if _is_kept(name, value)
        )
        return "\n\n".join(filter(None, [markdown.source_of(decision), fields, rest]))


def read(matter: dict[str, Any], blocks: list[Block]) -> Parts:
    parts = Parts(title=text_of(matter.get("title")))
    for key, value in matter.items():
        if (name := _name_of(key)) in FIELDS and text_of(value):
            parts.fields.setdefault(name, text_of(value))
    blocks = [part for block in blocks if block.type is not BlockType.COMMENT for part in _split_at_labels(block)]
    first = next((block for block in blocks if block.type is BlockType.HEADING), None)
    if first and not _name_of(first.text) and (first is blocks[0] or first.level == 1):
        parts.title, parts.line = first.text, first.line
        blocks.remove(first)
    is_header = True
    for name, section in _sections(blocks):
        is_header = is_header and (name in (*FIELDS, "header") or section[0].type is not BlockType.HEADING)
        if name in FIELDS and section[0].type is BlockType.HEADING:
            _read_field_section(parts, name, section)
            continue
        if name in SECTIONS and _has_words(section):
            parts.sections.setdefault(name, section)
        if is_header or name == "links":
            section = [block for block in section if not _read_fields(parts, block)]
        parts.body += section
    return parts


def split_log(blocks: list[Block]) -> list[tuple[list[Block], Parts | None]]:
    """Split a file that holds several records at their headings. Return [] for any other file."""
    for level in (1, 2, 3):
        starts = [at for at, block in enumerate(blocks) if block.type is BlockType.HEADING and block.level <= level]
        runs = [blocks[start:end] for start, end in pairwise([0, *starts, len(blocks)]) if start < end]
        records = [None if _name_of(run[0].text) else read({}, run) for run in runs]
        records = [parts if parts and parts.title and parts.has_the_form else None for parts in records]
        sizes = [len(run) for run, parts in zip(runs, records, strict=True) if parts]
        if len(sizes) > 1 and 2 * sum(sizes) > len(blocks):
            return list(zip(runs, records, strict=True))
    return []


def _split_at_labels(block: Block) -> list[Block]:
    """Split a paragraph whose lines are sections, such as "Context: ..." and right below it "Decision: ..."."""
    if block.type is not BlockType.TEXT:
        return [block]
    labels = (_FIELD.match(line.strip()) for line in block.lines)
    starts = [at for at, label in enumerate(labels) if at and label and _name_of(label[1] or label[2]) in SECTIONS]
    if not starts:
        return [block]
    pieces = pairwise([0, *starts, len(block.lines)])
    return [Block(block.type, block.line + at, block.source[at:end], block.lines[at:end]) for at, end in pieces]


def _name_of(label: str) -> str:
    words = re.sub(r"^[\W\d]+|\W+$", "", label[:100])
    return next((name for name, pattern in _NAMES.items() if pattern.fullmatch(words)), "")


def _sections(blocks: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Yield the runs of blocks, each with its name. A label such as "**Decision:**" begins one as a heading does."""
    name, level = "", 0
    run: list[Block] = []
    for block in blocks:
        # The decision keeps its subheadings, and no label within a known section begins another.
        is_held = bool(level) and name in SECTIONS
        if block.type is BlockType.HEADING:
            new_name = _name_of(block.text)
            is_part = is_held and block.level > level and new_name not in (*FIELDS, "consequences", "decision")
            begins = not is_part
        else:
            new_name = _label_of(block)
            begins = new_name in SECTIONS and not is_held
        if begins:
            if run:
                yield name, run
            name, level, run = new_name, block.level, []
        run.append(block)
    if run:
        yield name, run


def _label_of(block: Block) -> str:
    label = _FIELD.match(block.lines[0]) if block.type in (BlockType.TEXT, BlockType.ITEM) and block.lines else None
    return _name_of(label[1] or label[2]) if label else ""


def _read_field_section(parts: Parts, name: str, section: list[Block]) -> None:
    texts = [block.text or " ".join(block.source) for block in section[1:] if block.type is not BlockType.RULE]
    parts.fields[name] = "\n".join(filter(None, [parts.fields.get(name), *texts]))
    if not parts.fields[name]:
        del parts.fields[name]


def _read_fields(parts: Parts, block: Block) -> bool:
    """Note the fields that a block has, and return whether it has nothing else."""
    if block.type is BlockType.QUOTE:
        return all([_read_fields(parts, child) for child in block.children])  # noqa: C419
    if block.type is BlockType.TABLE:
        is_across = len(block.rows) == 2 and len(block.rows[0]) > 2
        pairs = (
            list(zip(*block.rows, strict=True)) if is_across else [(row[0], " ".join(row[1:])) for row in block.rows]
        )
    else:
        pairs = _labelled_lines(block.lines if block.type in (BlockType.TEXT, BlockType.ITEM) else [])
    known = [(name, value) for label, value in pairs if (name := _name_of(label)) in FIELDS]
    for name, value in known:
        parts.fields.setdefault(name, markdown.without_comments(value).strip())
    return bool(known) and len(known) == len(pairs) and not block.children


def _labelled_lines(lines: list[str]) -> list[tuple[str, str]]:
    """Return each line as a label and a value. A line without a label goes on from the one above."""
    pairs: list[tuple[str, str]] = []
    for line in (piece.strip() for whole in lines for piece in re.split(r" [|·•] (?=\W{0,2}\w+\W{0,2}:)", whole)):
        if match := _FIELD.match(line):
            pairs.append((match[1] or match[2], match[3]))
        elif link := re.match(r"(super[sc]ede(?:s|d by)) (.*)", line, re.I):
            pairs.append((link[1], link[2]))
        elif pairs:
            pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} {line}")
        else:
            pairs.append(("", line))
    return pairs


def _is_kept(name: str, value: str) -> bool:
    """Return whether a field says more than the record's own date does."""
    return bool(re.search(r"[a-z]{4}.*\d{4}.*\d{4}|\d{4}.*[a-z]{4}", value)) if name == "date" else bool(value)


def without_label(text: str) -> str:
    """Return a paragraph without the label that only names its section, as "**Decision:**" does."""
    label = _FIELD.match(text)
    is_only_a_name = label and _name_of(label[1] or label[2]) in SECTIONS and "chosen" not in label[0][:12].lower()
    return label[3] if label and is_only_a_name else text


def _has_words(section: list[Block]) -> bool:
    return any(
        block.type is not BlockType.HEADING and (without_label(block.text) or block.rows or block.children)
        for block in section
    )
