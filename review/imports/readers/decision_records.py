"""Architecture decision records, as adr-tools and MADR write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from memory.models import Category, Kind, LinkType
from review.imports import markdown
from review.imports.found import Found, Remark, Tie, UnreadableError, labelled, paragraphs, text_of
from review.imports.sources import Document, Source

NAME = "decision records"

_FILE = re.compile(r"(?:adr[-_ ]?)?(?!\d{4}-\d\d-\d\d)(\d{3,5})[-_ ].+\.(?:md|markdown|txt)", re.I)
_SIGN = re.compile(r"^[\W_]{0,8}(?:status|context|decision)\b(?!\])", re.I | re.M)
_SURE_SIGN = re.compile(r"^#+ +(?:decision outcome|decision)[ \t]*$", re.I | re.M)
_FIELD = re.compile(r"[\s|*+•_-]*+(date|status)[\s*_]*+[:|][*_]*+(.+)", re.I)
_OTHER_RECORD = re.compile(r"\[[^\[\]]*+\](?:\([^()]*+\))?")
_REPLACED = re.compile(r"super[sc]eded(?: by\D{0,12}(\d{1,5}))?", re.I)
_REPLACES = re.compile(r"super[sc]edes\D{0,12}(\d{1,5})", re.I)


def recognises(document: Document) -> bool:
    head = document.head()
    if is_named_so(document):
        return bool(_SIGN.search(head))
    return document.is_alone and bool(_SURE_SIGN.search(head)) and len(_SIGN.findall(head)) > 1


def is_named_so(document: Document) -> bool:
    return bool(_FILE.fullmatch(document.path.name))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.with_front_matter(document)
    title, fields, body = _parts(lines)
    status = text_of(matter.get("status")) or fields.get("status", "")
    names, folder = _names(document.source), document.path.parent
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
    found.ties = [Tie(found.name, LinkType.SUPERSEDES, name) for name in older if name]
    if successor := replaced and names.by_number.get((folder, int(replaced[1] or -1))):
        found.ties.append(Tie(successor, LinkType.SUPERSEDES, found.name))
    elif label := "Superseded" if replaced else _not_in_force(status):
        # As a learning, so that no brief shows it as a decision that stands.
        found.kind, found.category, found.text = Kind.LEARNING, Category.ARCHITECTURE, f"{label}: {found.text}"
        found.ties = []
    yield found


def _not_in_force(status: str) -> str:
    """Why, or nothing. A status may list all that the record has gone through."""
    words = _OTHER_RECORD.sub("", status) or status
    if re.search("deprecat|obsolete", words, re.I):
        return "No longer in force"
    if re.search(r"(?<!not )(?:accepted|approved)", words, re.I):
        return ""
    if re.search("reject|declin|withdrawn|not a", words, re.I):
        return "Rejected"
    return "Proposed, not decided" * bool(re.search(r"propos|draft|pending|\bopen\b", words, re.I))


def _parts(lines: markdown.Numbered) -> tuple[str, dict[str, str], str]:
    """The title, the date and status, and the rest as it is written."""
    title, section, fields, body = "", "", dict[str, str](), list[str]()
    for line in _without_underlines(lines):
        heading = re.match(r"(#{1,6})\s+(.*)", line)
        if heading and not title and len(heading[1]) == 1:
            title = heading[2].strip()
            continue
        section = heading[2].strip(": ").lower() if heading else section
        if section in ("status", "date"):
            fields[section] = f"{fields.get(section, '')} {'' if heading else line.strip()}".strip()
        elif not section and (field := _FIELD.match(line)):
            fields[field[1].lower()] = field[2].strip("| \t")
        elif line.strip() or (body and body[-1]):
            body.append(line.rstrip())
    return title, fields, "\n".join(body).strip()


def _without_underlines(lines: markdown.Numbered) -> Iterator[str]:
    """An underlined heading gets its hashes instead."""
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
    """Without the folder, which differs with what is imported, unless it takes that to tell two apart."""
    names, taken = Names({}, {}), set()
    for path, document in source.documents.items():
        if file := _FILE.fullmatch(path.name):
            with suppress(UnreadableError):
                name = f"{path.name}\n{_parts(markdown.with_front_matter(document)[1])[0]}"
                name += f"\n{path.parent}" * (name in taken)
                names.by_path[path] = names.by_number[path.parent, int(file[1])] = name
                taken.add(name)
    return names
