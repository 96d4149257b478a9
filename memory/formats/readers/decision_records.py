"""Architecture decision records, as adr-tools and MADR write them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from memory.formats import markdown
from memory.formats.found import Found, Remark, Tie, labelled, paragraphs, text_of
from memory.formats.sources import Document, Source
from memory.models import Category, Kind, LinkType

NAME = "decision records"

NOT_IN_FORCE = {
    "Proposed, not decided": re.compile(r"propos|draft|pending|open\b", re.I),
    "Rejected": re.compile("reject|declin|withdrawn", re.I),
    "No longer in force": re.compile("deprecat|obsolete", re.I),
}

_FILE = re.compile(r"(?:adr[-_ ]?)?(?!\d{4}-\d\d-\d\d)(\d{3,5})[-_ ].+\.(?:md|markdown|txt)", re.I)
_FIELD = re.compile(r"\s*(?:[-*+•]\s*)?\**(date|status)\**:\**\s*(.+)", re.I)
_REPLACED = re.compile(r"super[sc]eded(?: by\D{0,12}(\d{1,5}))?", re.I)
_REPLACES = re.compile(r"super[sc]edes\D{0,12}(\d{1,5})", re.I)


def recognises(document: Document) -> bool:
    return bool(_FILE.fullmatch(document.path.name))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.with_front_matter(document)
    title, fields, body = _parts(lines)
    status = text_of(matter.get("status")) or fields.get("status", "")
    found = Found(
        text="", kind=Kind.DECISION, name=document.path.name, line=1, when=matter.get("date") or fields.get("date")
    )
    found.text = re.sub(r"^(?:ADR[- ]?\d+[.:]?|\d+[.:])\s+(?:- )?", "", title, flags=re.I) or document.path.stem
    people = labelled(
        **{key.replace("-", "_"): matter.get(key) for key in ("decision-makers", "consulted", "informed")}
    )
    found.details = paragraphs(labelled(status=status), people, body)
    if re.fullmatch(r"(?:\d+-)?(?:adr-|madr-)?template", document.path.stem, re.I):
        found.left_out_as = "a template"

    files, replaced = _numbered(document.source), _REPLACED.search(status)
    older = (files.get((document.path.parent, int(number))) for number in _REPLACES.findall(status))
    found.ties = [Tie(found.name, LinkType.SUPERSEDES, name) for name in older if name]
    if successor := replaced and files.get((document.path.parent, int(replaced[1] or -1))):
        found.ties.append(Tie(successor, LinkType.SUPERSEDES, found.name))
    elif (
        label := "Superseded"
        if replaced
        else next((name for name, sign in NOT_IN_FORCE.items() if sign.match(status)), "")
    ):
        # As a learning, so that no brief shows it as a decision that stands.
        found.kind, found.category, found.text = Kind.LEARNING, Category.ARCHITECTURE, f"{label}: {found.text}"
        found.ties = []
    yield found


def _parts(lines: markdown.Numbered) -> tuple[str, dict[str, str], str]:
    """The title, the date and status, and the rest as it is written."""
    title, section, fields, body = "", "", dict[str, str](), list[str]()
    for _, line in lines:
        heading = re.match(r"(#{1,6})\s+(.*)", line)
        if heading and not title and len(heading[1]) == 1:
            title = heading[2].strip()
            continue
        section = heading[2].strip().lower() if heading else section
        if section == "status":
            fields["status"] = f"{fields.get('status', '')} {'' if heading else line.strip()}".strip()
        elif not section and (field := _FIELD.match(line)):
            fields[field[1].lower()] = field[2].strip()
        elif line.strip() or (body and body[-1]):
            body.append(line.rstrip())
    return title, fields, "\n".join(body).strip()


@lru_cache(maxsize=1)
def _numbered(source: Source) -> dict[tuple[PurePosixPath, int], str]:
    return {(path.parent, int(file[1])): path.name for path in source.documents if (file := _FILE.fullmatch(path.name))}
