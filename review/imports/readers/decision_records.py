"""Architecture decision records: one decision each, which stands only if its status says so."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory.models import Kind, LinkType
from review.imports import markdown, notes, statuses
from review.imports.adr import gist, neighbours, standing
from review.imports.adr import parts as record_parts
from review.imports.adr.neighbours import Records
from review.imports.adr.parts import Parts
from review.imports.adr.standing import Standing
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

LARGEST = 2_000_000
"""A larger file is not searched for the form of a record."""
PEOPLE = ("decision-makers", "deciders", "consulted", "informed", "tags", "description")

_FOLDER = re.compile(r"(?:.*[-_ ])?(?:adrs?|decisions?|decision[-_ ](?:records?|log))", re.I)
# "0007-use-sqlite", "adr-7" or "decision-7 - Use SQLite", which hardly anything else is called.
_SURE_NAME = re.compile(r"0\d{2,4}[-_ ]|(?:[a-z]+-)?adr[-_ ]?(?:[a-z]+-)?\d|decision-\d", re.I)
_DAY_IN_NAME = re.compile(r"((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)[-_ ]")
_TYPICAL_WORD = re.compile(r"^[\W\d_]{0,10}(?:status|context|decisi|chosen)", re.I | re.M)
_TEMPLATE = re.compile(r"(?:.*[-_])?(?:adr|madr|\d+)[-_]template.*|template(?:[-_].*)?|empty[-_]adr", re.I)
# What comes before a title's own words: "7. ", "ADR-007: " or "Architecture Decision Record: ".
_BEFORE_THE_TITLE = re.compile(
    r"^(?:.{0,30}?\bADR[- ]?(?:[a-z]+-)?\d+\]?[.:]?|D-?\d+[.:]?|\d+[.:]|0\d+|ADR:?"
    r"|.{0,30}Architecture Decision Record:)\s+(?:[-\u2013\u2014] )?",
    re.I,
)
_REPLACED_BY = re.compile(r"(?:super[sc]eded|replaced|obsoleted)\b[^\n]{0,40}?\b(?:by|with)\b:?\s*([^\n]*)", re.I)
_REPLACES = re.compile(r"[^\n.;,(]{0,30}\b(?:super[sc]edes|replaces)\b:?\s*([^\n;]*)", re.I)
_NOTHING = re.compile(r"\W*(?:n/?a|none|nothing|tbd)?\W*", re.I)


def recognises(document: Document) -> bool:
    if document.path.stem.lower() in ("readme", "index") and not document.is_alone:
        return False
    is_in_their_folder = bool(
        _FOLDER.fullmatch(document.path.parent.name or document.place.parent.name or document.source.name)
    )
    if has_record_name(document) and is_in_their_folder:
        return True
    if _SURE_NAME.match(document.path.name) and (
        not document.source.is_repository or "adr" in document.path.stem.lower()
    ):
        return True
    if document.size > LARGEST or not _TYPICAL_WORD.search(document.head()):
        return False
    matter, blocks = markdown.read(document)
    all_blocks = list(blocks)
    parts = record_parts.read(matter, all_blocks)
    if "status" in parts.fields and (is_in_their_folder or (has_record_name(document) and document.is_alone)):
        return True
    if document.source.is_repository and not (is_in_their_folder or _FOLDER.fullmatch(document.path.stem)):
        return parts.has_the_whole_form
    return parts.has_the_form or bool(record_parts.split_log(all_blocks))


def has_record_name(document: Document) -> bool:
    return bool(neighbours.NUMBERED.match(document.path.stem) or _DAY_IN_NAME.match(document.path.name))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, stream = markdown.read(document)
    blocks = list(stream)
    whole = record_parts.read(matter, blocks)
    log = [] if has_record_name(document) else record_parts.split_log(blocks)
    records = Records(document, [parts for _, parts in log if parts])
    if not log:
        yield from _record(document, matter, whole, records)
    for run, parts in log:
        if parts:
            yield from _record(document, {}, parts, records)
        else:
            yield from map(notes.learning, markdown.statements(run, str(document.path), document.source.project_names))


def _record(document: Document, matter: dict[str, Any], parts: Parts, records: Records) -> Iterator[Found | Remark]:
    day = _DAY_IN_NAME.match(document.path.name)
    # Two texts that were pasted, or saved under some name, may have one title and still be two records.
    is_named = has_record_name(document) or not document.is_alone or bool(records.in_the_file)
    found = Found(
        kind=Kind.DECISION,
        name=neighbours.name_of(document, parts.title) if is_named else "",
        is_name_shown=False,
        text=_summary(document, parts),
        details=paragraphs(parts.details(), labelled(**{key: matter.get(key) for key in PEOPLE})),
        line=parts.line,
        when=parts.fields.get("date") or (day and "-".join(day.groups())) or _date_in(parts.fields.get("status", "")),
    )
    if _TEMPLATE.fullmatch(document.path.stem):
        yield replace(found, left_out_as="a template")
        return
    status = _status(parts)
    stands = standing.read(status)
    if not stands.is_known:
        yield statuses.unknown(status, parts.line, "It comes in as a learning")
    yield _as_it_stands(found, status, stands, records)


def _summary(document: Document, parts: Parts) -> str:
    from_name = re.sub(r"^[\d-]+", "", document.path.stem).replace("-", " ").replace("_", " ").strip().capitalize()
    title = _BEFORE_THE_TITLE.sub("", parts.title.replace("**", "")) or (
        "" if document.path.suffix == "" else from_name
    )
    decided = gist.of(parts)
    if decided.lower().startswith(title.lower().rstrip(".")):
        return decided
    return f"{title.rstrip('.:')}: {decided}" if decided else title


def _date_in(status: str) -> str | None:
    """Return the date in a status such as "Accepted (2026-01-05)"."""
    match = re.match(r"\W*(?:accepted|proposed|approved)\W+(?:on )?(\d{4}-\d\d-\d\d)", status, re.I)
    return match[1] if match else None


def _status(parts: Parts) -> str:
    """Return the status, together with what fields of their own say about replacements."""
    lines = [parts.fields.get("status", "")]
    for name in ("superseded by", "supersedes"):
        if not _NOTHING.fullmatch(value := parts.fields.get(name, "")):
            lines.append(f"{name} {value}")
    return "\n".join(filter(None, lines))


def _as_it_stands(found: Found, status: str, stands: Standing, records: Records) -> Found:
    """Return the decision with its replacements. One that is only partly replaced still stands, and says so."""
    if stands.is_in_force or stands.label == standing.SUPERSEDED:
        for replaces in _REPLACES.finditer(status):
            if not standing.is_partial(replaces[0]):
                older = (
                    other
                    for other in records.named_in(replaces[1])
                    if other.standing.label != standing.PARTLY_SUPERSEDED
                )
                found.links += [FoundLink(found.name, LinkType.SUPERSEDES, other.name) for other in older]
    if stands.is_in_force:
        return replace(found, text=f"{stands.label}: {found.text}") if stands.label else found
    if not stands.is_known:
        return statuses.not_in_force(found, f'Status "{statuses.quoted(status)}"')
    replaced = _REPLACED_BY.search(status) if stands.label == standing.SUPERSEDED else None
    successors = [other for other in records.named_in(replaced[1]) if other.name != found.name] if replaced else []
    if successors:
        found.links.append(FoundLink(successors[0].name, LinkType.SUPERSEDES, found.name))
        return found
    return statuses.not_in_force(found, stands.label)


READER = Reader(
    name="decision records",
    title="decision records",
    file_type=FileType.TEXT,
    order=70,
    recognises=recognises,
    read=read,
)
