"""Architecture decision records: one decision each, which stands only if its status says so."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from memory.models import Kind, LinkType
from memory.text import secrets
from review.imports import dates, markdown, notes, statuses
from review.imports.adr import fields, gist, log, neighbours, standing
from review.imports.adr import parts as record_parts
from review.imports.adr.fields import DATE, STATUS
from review.imports.adr.neighbours import Records
from review.imports.adr.parts import Parts
from review.imports.adr.standing import Standing
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs
from review.imports.readers import FileType, Reader
from review.imports.sources import Document, Source

LARGEST = 2_000_000
"""A larger file is not searched for the form of a record."""
SHOWN_ELSEWHERE = ("title", "id", "layout", "parent", "nav_order", "weight")
"""These keys of front matter, and the fields, are not repeated in the details."""

_THEIR_PLACE = re.compile(r"(?:.*[-_ ])?(?:adrs?|decisions?|decision[-_ ]?(?:records?|log))", re.I)
# "adr-7" or "decision-7 - Use SQLite", which hardly anything else is called.
_SURE_NAME = re.compile(r"(?:[a-z]+-)?adr[-_ ]?(?:[a-z]+-)?\d|decision-\d", re.I)
_LIKELY_NAME = re.compile(r"0\d{3}[-_ ]")
_DAY_IN_NAME = re.compile(r"((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)[-_ ]")
_TYPICAL_WORD = re.compile(r"^[\W\d_]{0,10}(?:status|context|decisi|chosen)", re.I | re.M)
_TEMPLATE = re.compile(r"(?:[a-z]+-)?(?:m?adr|[\dx_ -])*+template(?:-bare|-minimal|-short|-long)*|empty-adr", re.I)
# What comes before a title's own words: "7. ", "ADR-007: " or "Architecture Decision Record: ".
_BEFORE_THE_TITLE = re.compile(
    r"^(?:.{0,30}?\bADR[- ]?(?:[a-z]+-)?\d+\]?[.:]?|D-?\d+[.:]?|\d+[.:]|0\d+"
    r"|ADR:?|.{0,30}Architecture Decision Record:)"
    r"\s+(?:[-\u2013\u2014] )?",
    re.I,
)
_DATED_TITLE = re.compile(rf"\W{{0,3}}({dates.SPELLING})\W*+(?=\w)", re.I)
_DATED_STATUS = re.compile(r"\W*+(?:accepted|proposed|approved)\W++(?:on )?(\d{4}-\d\d-\d\d)", re.I)
_REPLACED_BY = re.compile(r"(?:super[sc]eded|replaced|obsoleted)\b(?:[^\n\[]{0,40}?\b(?:by|with)\b)?:?", re.I)
# "Supersedes", perhaps as in "partly supersedes" or "supersedes the paging of".
_REPLACES = re.compile(
    r"\b(?P<partly>partly |partially )?(?:super[sc]edes|replaces)\b:?"
    r"(?P<part> the (?!decision)[^\n\[.]{1,60}? (?:of|in) )?",
    re.I,
)
_ONLY_IN_PART = re.compile(
    r"\W{0,3}(?:s|for|where|regarding|as far as|with respect|sections?)\b"
    r"|[^.;]{0,60}(?:\b(?:only|in part|part(?:ial)?ly)\b|§)"
)


def recognises(document: Document) -> bool:
    name = document.path.name
    if document.path.stem.lower() in ("readme", "index") and not document.is_alone:
        return False
    folder = document.path.parent.name or document.place.parent.name or document.source.name
    is_in_their_folder = bool(_THEIR_PLACE.fullmatch(folder))
    is_repository = document.source.is_repository
    if _SURE_NAME.match(name) or (is_in_their_folder and has_record_name(document)):
        return True
    if _LIKELY_NAME.match(name) and not is_repository:
        return True
    if document.size > LARGEST or not _TYPICAL_WORD.search(document.head()):
        return False
    matter, stream = markdown.read(document)
    blocks = list(stream)
    parts = record_parts.read(matter, blocks)
    if STATUS in parts.fields and (is_in_their_folder or (has_record_name(document) and document.is_alone)):
        return True
    if is_repository and not (is_in_their_folder or _THEIR_PLACE.fullmatch(document.path.stem)):
        return parts.has_the_whole_form
    return parts.has_the_form or log.split(blocks) is not None


def has_record_name(document: Document) -> bool:
    return bool(neighbours.NUMBERED.match(document.path.stem) or _DAY_IN_NAME.match(document.path.name))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, stream = markdown.read(document)
    blocks = list(stream)
    # A record with a number is one record, even if it is divided into several decisions.
    several = None if neighbours.NUMBERED.match(document.path.stem) else log.split(blocks)
    records = Records(document, several.records if several else [])
    if not several:
        parts = record_parts.read(matter, blocks)
        # Two texts that were pasted, or saved under some name, may have one title and still be two records.
        is_named = has_record_name(document) or not document.is_alone
        yield from _record(parts, records.name_of(parts) if is_named else "", records, matter)
        return
    for parts in several.records:
        yield from _record(parts, records.name_of(parts), records, {})
    others = markdown.statements(several.others, str(document.path), document.source.project_names)
    yield from map(notes.learning, others)


def _record(parts: Parts, name: str, records: Records, matter: dict[str, Any]) -> Iterator[Found | Remark]:
    document = records.document
    others = {key: value for key, value in matter.items() if key not in SHOWN_ELSEWHERE and not fields.name_of(key)}
    found = Found(
        kind=Kind.DECISION,
        name=name,
        is_name_shown=False,
        text=_summary(document, parts),
        details=paragraphs(parts.details(), labelled(**others)),
        line=parts.line,
        when=_date(document, parts),
    )
    if _TEMPLATE.fullmatch(document.path.stem):
        yield replace(found, when=None, left_out_as="a template")
        return
    stands = standing.read(parts.status)
    if not stands.is_known:
        yield statuses.unknown(parts.status, parts.line, "It comes in as a learning")
    yield _as_it_stands(found, parts.status[: standing.LONGEST], stands, records)


def _summary(document: Document, parts: Parts) -> str:
    title = _BEFORE_THE_TITLE.sub("", parts.title.replace("**", ""))
    if dated := _DATED_TITLE.match(title):
        title = title[dated.end() :]
    if not title and document.path.suffix:
        title = re.sub(r"^[\d-]+|[-_]", " ", secrets.without(document.path.stem)).strip().capitalize()
    decided = gist.of(parts)
    if decided.lower().startswith(title.lower().rstrip(".")):
        return decided
    return f"{title.rstrip('.:')}: {decided}" if decided else title


def _date(document: Document, parts: Parts) -> str | None:
    if DATE in parts.fields:
        return parts.fields[DATE]
    if dated := _DATED_TITLE.match(parts.title) or _DATED_STATUS.match(parts.status):
        return dated[1]
    day = _DAY_IN_NAME.match(document.path.name)
    return "-".join(day.groups()) if day else None


def _as_it_stands(found: Found, status: str, stands: Standing, records: Records) -> Found:
    """Return the decision with its replacements. One that is only partly replaced still stands, and says so."""
    if not stands.is_known:
        return statuses.not_in_force(found, f'Status "{statuses.quoted(status)}"')
    if stands == Standing() and found.name in _partly_replaced(records.document.source):
        stands = Standing(standing.PARTLY_SUPERSEDED)
    if stands.is_in_force or stands.label == standing.SUPERSEDED:
        older = [name for name, is_partly in _replaced_by_it(status, records) if not is_partly]
        found.links = [FoundLink(found.name, LinkType.SUPERSEDES, name) for name in older]
    if stands.is_in_force:
        return replace(found, text=f"{stands.label}: {found.text}") if stands.label else found
    for replaced in _REPLACED_BY.finditer(status if stands.label == standing.SUPERSEDED else ""):
        for successor in records.named_at_start_of(status[replaced.end() :])[0]:
            if successor.name != found.name:
                found.links.append(FoundLink(successor.name, LinkType.SUPERSEDES, found.name))
                return found
    return statuses.not_in_force(found, stands.label)


def _replaced_by_it(status: str, records: Records) -> Iterator[tuple[str, bool]]:
    """Yield each record that the status says it replaces, with whether either of the two says "in part"."""
    for replaces in _REPLACES.finditer(status):
        older, rest = records.named_at_start_of(status[replaces.end() :].partition("\n")[0])
        is_partly = bool(replaces["partly"] or replaces["part"] or _ONLY_IN_PART.match(rest))
        yield from ((other.name, is_partly or other.standing.label == standing.PARTLY_SUPERSEDED) for other in older)


@lru_cache(maxsize=1)
def _partly_replaced(source: Source) -> set[str]:
    """Return the records that a later one replaces in part. Often only the later one says so."""
    names = set()
    for document, status in neighbours.numbered_statuses(source):
        if standing.read(status).is_in_force:
            replaced = _replaced_by_it(status[: standing.LONGEST], Records(document, []))
            names |= {name for name, is_partly in replaced if is_partly}
    return names


READER = Reader(
    name="decision records",
    title="decision records",
    file_type=FileType.TEXT,
    order=70,
    recognises=recognises,
    read=read,
)
