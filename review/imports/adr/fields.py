"""A decision record's status, date and replacements, wherever and however its header sets them."""

import re
from collections.abc import Iterator, Mapping

from review.imports.found import text_of
from review.imports.markdown import Block, BlockType, without_comments

STATUS, DATE, SUPERSEDED_BY, SUPERSEDES = "status", "date", "superseded by", "supersedes"
NAMES = {
    STATUS: r"(?:decision |current |adr )?status(?: (?:and date|history))?|state|estado|statut|stato|stan|stav"
    r"|durum|статус|状态|狀態|ステータス|상태",
    DATE: r"date(?: (?:created|decided))?|decision date|created|fecha|datum|дата|日期|日付",
    SUPERSEDED_BY: r"super[sc]eded[ _-]by|replaced[ _-]by",
    SUPERSEDES: r"super[sc]edes|replaces",
}

_PATTERNS = {name: re.compile(words, re.I) for name, words in NAMES.items()}
_DECORATION = re.compile(r"^(?::\w+:|[\W\d_])++|(?<=\w)[\W_]++$")
# Several fields may share a line. They are parted by a sign, by a tag, or only by the next bold name.
_BETWEEN_FIELDS = re.compile(
    r"\n| [|·•\u2013\u2014] (?=\W{0,2}[\w ]{1,20}\W{0,2}:)|<br ?/?>|</tr>|(?<=\s)(?=\*\*[\w ]{1,20}(?::\*\*|\*\*:))"
)
_CELL_END = re.compile(r"</t[dh]>\s*+<t[dh][^<>]*+>")
_TAG = re.compile(r"</?[a-z]{1,10}(?: [^<>]{0,200})?>")
# "Status: accepted", "**Status** accepted", "Status - accepted", 'status = "accepted"' or "Supersedes [ADR 2](2.md)".
_FIELD = re.compile(
    r"\W{0,4}?(?:\*\*(?P<bold>[^*:]{1,40}?)[:.]?\*\*:?|(?P<verb>(?i:super[sc]ede(?:s|d by))) "
    r"|[*_]?(?P<plain>[^\W\d_][\w -]{0,39}?)[*_]?(?:[:\uff1a](?!//)| [-=\u2013\u2014] ))[*_]*+\s*+(?P<value>.*)"
)

Fields = dict[str, str]


def bare(label: str) -> str:
    """Return a label or a heading without its number and its signs."""
    return _DECORATION.sub("", label[:100])


def name_of(label: str) -> str:
    """Return the field that a label stands for, or ""."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(bare(label))), "")


def split_label(line: str) -> tuple[str, str]:
    """Return a line's label, or "" if it has none, and the rest."""
    match = _FIELD.match(line.strip())
    return (match["bold"] or match["verb"] or match["plain"], match["value"]) if match else ("", line.strip())


def add(fields: Fields, name: str, value: str) -> None:
    """Note a value. Every status is kept, since one may have been added later without touching the other."""
    value = without_comments(value).strip().strip('"')
    if value and name not in fields:
        fields[name] = value
    elif value and name != DATE and value.lower() != fields[name].lower():
        fields[name] += f"\n{value}"


def read_front_matter(fields: Fields, matter: Mapping[str, object]) -> None:
    for key, value in matter.items():
        if name := name_of(key):
            add(fields, name, text_of(value))
        elif isinstance(value, dict):
            read_front_matter(fields, value)


def read_block(fields: Fields, block: Block) -> bool:
    """Note the fields that a block has, and return whether it has nothing else."""
    pairs = [(name_of(label), value) for label, value in _pairs(block)]
    for name, value in pairs:
        if name:
            add(fields, name, value)
    is_plain = block.type in (BlockType.TEXT, BlockType.ITEM, BlockType.QUOTE) and not (block.lines and block.children)
    return is_plain and bool(pairs) and all(name for name, _ in pairs)


def _pairs(block: Block) -> Iterator[tuple[str, str]]:
    if block.type is BlockType.TABLE:
        header, *rows = block.rows
        is_by_column = len(header) > 2 or (len(header) == 2 and bool(name_of(header[1])))
        for row in rows if is_by_column else block.rows:
            yield from zip(header, row, strict=False) if is_by_column else [(row[0], " ".join(row[1:]))]
    else:
        yield from _labelled_lines(block.lines)
    for child in block.children:
        yield from _pairs(child)


def _labelled_lines(lines: list[str]) -> list[tuple[str, str]]:
    """Return each line as a label and a value. A line without a label goes on from the one above."""
    pairs: list[tuple[str, list[str]]] = []
    for line in _BETWEEN_FIELDS.split(_CELL_END.sub(": ", "\n".join(lines))):
        label, value = split_label(_TAG.sub("", line))
        if label or (value and not pairs):
            pairs.append((label, [value]))
        elif value:
            pairs[-1][1].append(value)
    return [(label, " ".join(values)) for label, values in pairs]
