"""Architecture decision records, as adr-tools and MADR write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from memory.models import Category, Kind, LinkType
from review.imports import markdown
from review.imports.found import Found, FoundLink, Remark, UnreadableError, labelled, paragraphs, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document, Source

# "0007-use-sqlite.md" or "adr-007-use-sqlite.md", but not a name that starts with a date.
_FILE_NAME = re.compile(r"(?:adr[-_ ]?)?(?!\d{4}-\d\d-\d\d)(\d{3,5})[-_ ].+\.(?:md|markdown|txt)", re.I)
_TYPICAL_LABEL = re.compile(r"^[\W_]{0,8}(?:status|context|decision)\b(?!\])", re.I | re.M)
_DECISION_HEADING = re.compile(r"^#+ +(?:decision outcome|decision)[ \t]*$", re.I | re.M)
# "* Status: accepted" or "| Date | 2026-01-05 |"
_FIELD = re.compile(r"[\s|*+•_-]*+(date|status)[\s*_]*+[:|][*_]*+(.+)", re.I)
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*+\](?:\([^()]*+\))?")
_REPLACED = re.compile(r"super[sc]eded(?: by\D{0,12}(\d{1,5}))?", re.I)
_REPLACES = re.compile(r"super[sc]edes\D{0,12}(\d{1,5})", re.I)


def recognises(document: Document) -> bool:
    head = document.head()
    if has_record_name(document):
        return bool(_TYPICAL_LABEL.search(head))
    return document.is_alone and bool(_DECISION_HEADING.search(head)) and len(_TYPICAL_LABEL.findall(head)) > 1


def has_record_name(document: Document) -> bool:
    return bool(_FILE_NAME.fullmatch(document.path.name))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.split_front_matter(document)
    title, fields, body = _parts(lines)
    status = text_of(matter.get("status")) or fields.get("status", "")
    names = _names(document.source)
    folder = document.path.parent
    found = Found(text="", kind=Kind.DECISION, name=names.by_path.get(document.path, ""), is_name_shown=False, line=1)
    found.when = matter.get("date") or fields.get("date")
    found.text = re.sub(r"^(?:ADR[- ]?\d+[.:]?|\d+[.:])\s+(?:- )?", "", title, flags=re.I) or document.path.stem
    people = labelled(
        **{key.replace("-", "_"): matter.get(key) for key in ("decision-makers", "consulted", "informed")}
    )
    found.details = paragraphs(labelled(status=status), people, body)
    if re.fullmatch(r"(?:\d+-)?(?:adr-|madr-)?template", document.path.stem, re.I):
        found.left_out_as = "a template"

    replaced = _REPLACED.search(status)
    older = (names.by_number.get((folder, int(number))) for number in _REPLACES.findall(status))
    found.links = [FoundLink(found.name, LinkType.SUPERSEDES, name) for name in older if name]
    successor = names.by_number.get((folder, int(replaced[1]))) if replaced and replaced[1] else None
    label = "Superseded" if replaced else _not_in_force(status)
    if successor:
        found.links.append(FoundLink(successor, LinkType.SUPERSEDES, found.name))
    elif label:
        # As a learning, so that no brief shows it as a decision that stands.
        found = replace(
            found, kind=Kind.LEARNING, category=Category.ARCHITECTURE, text=f"{label}: {found.text}", links=[]
        )
    yield found


def _not_in_force(status: str) -> str:
    """Return why the decision is not in force, or "". A status may list all that the record has gone through."""
    words = _MARKDOWN_LINK.sub("", status) or status
    if re.search("deprecat|obsolete", words, re.I):
        return "No longer in force"
    if re.search(r"(?<!not )(?:accepted|approved)", words, re.I):
        return ""
    if re.search("reject|declin|withdrawn|not a", words, re.I):
        return "Rejected"
    if re.search(r"propos|draft|pending|\bopen\b", words, re.I):
        return "Proposed, not decided"
    return ""


def _parts(lines: markdown.NumberedLines) -> tuple[str, dict[str, str], str]:
    """Return the title, the date and status fields, and the rest as it is written."""
    title = section = ""
    fields: dict[str, str] = {}
    body: list[str] = []
    for line in _without_underlines(lines):
        heading = re.match(r"(#{1,6})\s+(.*)", line)
        if heading and not title and len(heading[1]) == 1:
            title = heading[2].strip()
            continue
        if heading:
            section = heading[2].strip(": ").lower()
        if section in ("status", "date"):
            fields[section] = f"{fields.get(section, '')} {'' if heading else line.strip()}".strip()
        elif not section and (field := _FIELD.match(line)):
            fields[field[1].lower()] = field[2].strip("| \t")
        elif line.strip() or (body and body[-1]):
            body.append(line.rstrip())
    return title, fields, "\n".join(body).strip()


def _without_underlines(lines: markdown.NumberedLines) -> Iterator[str]:
    """Yield the lines, with each underlined heading rewritten as one with hashes."""
    last = ""
    for _, line in lines:
        if re.fullmatch(r"\w[^:]{0,150}", last) and re.fullmatch(r"={3,}\s*|-{3,}\s*", line):
            last = f"{'#' if '=' in line else '##'} {last}"
        else:
            yield last
            last = line
    yield last


class Names(NamedTuple):
    by_path: dict[PurePosixPath, str]
    by_number: dict[tuple[PurePosixPath, int], str]


@lru_cache(maxsize=1)
def _names(source: Source) -> Names:
    """Name each record by its file and title.

    The folder's path depends on what the user imports, so it is added only to tell two records apart.
    """
    names, taken = Names({}, {}), set()
    for path, document in source.documents.items():
        if file := _FILE_NAME.fullmatch(path.name):
            with suppress(UnreadableError):
                name = f"{path.name}\n{_parts(markdown.split_front_matter(document)[1])[0]}"
                if name in taken:
                    name += f"\n{path.parent}"
                names.by_path[path] = names.by_number[path.parent, int(file[1])] = name
                taken.add(name)
    return names


READER = Reader(
    name="decision records",
    title="decision records",
    file_type=FileType.TEXT,
    order=70,
    recognises=recognises,
    read=read,
)
