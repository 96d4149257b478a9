"""Find records: by id, by words, or the newest."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from identity.actor import Actor
from memory.models import Kind, Project, Record
from memory.models.records import RecordQuerySet
from memory.recall import index, words
from memory.text.limits import one_line

_ID = re.compile(rf"(?:(d)|({'|'.join(Kind.values)}) ?[ :#] ?#?)(\d{{1,9}})|#(\d{{1,9}})", re.I | re.A)


@dataclass(frozen=True)
class Scope:
    """Where to look."""

    actor: Actor
    project: Project | None = None
    kinds: Collection[str] = ()

    def records(self) -> RecordQuerySet:
        records = Record.objects.visible_to(self.actor)
        if self.project:
            records = records.filter(project=self.project)
        return records.filter(kind__in=self.kinds) if self.kinds else records

    def project_ids(self) -> list[int] | None:
        """None stands for every project."""
        if self.actor.projects is None:
            return [self.project.pk] if self.project else None
        visible = Project.objects.visible_to(self.actor).values_list("pk", flat=True)
        return [pk for pk in visible if self.project is None or pk == self.project.pk]


@dataclass(frozen=True)
class Found:
    records: list[Record]
    total: int


def by_id(scope: Scope, query: str) -> list[Record] | None:
    """The records that `D12`, `todo:4` or `#4` name, or None if the query is no id. `#4` can name one of each kind."""
    match = _ID.fullmatch(query.strip())
    if not match:
        return None
    kind = Kind.DECISION if match[1] else (match[2] or "").lower()
    named = scope.records().filter(number=int(match[3] or match[4]), kind__in=[kind] if kind else Kind.values)
    return list(named.for_display().newest_first())


def by_words(scope: Scope, query: str, *, limit: int, offset: int = 0) -> Found:
    terms = words.query_terms(query)
    if not terms:
        return Found([], 0)
    projects = scope.project_ids()
    best = index.best(terms, projects, scope.kinds, limit=limit, offset=offset)
    on_last_page = len(best) < limit and (best or not offset)
    total = offset + len(best) if on_last_page else index.count(terms, projects, scope.kinds)
    # The index has applied the scope. Applying it again would tempt SQLite to walk the project instead of the keys.
    records = Record.objects.visible_to(scope.actor).for_display().in_bulk(best)
    return Found([records[pk] for pk in best if pk in records], total)


def newest(scope: Scope, *, since: datetime | None = None, limit: int, offset: int = 0) -> Found:
    records = scope.records().filter(created_at__gte=since) if since else scope.records()
    return Found(list(records.for_display().newest_first()[offset : offset + limit]), records.count())


def matches_elsewhere(scope: Scope, query: str) -> list[tuple[Project, int]]:
    """The other projects that have matches, with how many, most first."""
    terms = words.query_terms(query)
    if not terms or scope.project is None:
        return []
    counts = index.count_by_project(terms, None, scope.kinds)
    others = Project.objects.visible_to(scope.actor).exclude(pk=scope.project.pk)
    return sorted(((other, counts[other.pk]) for other in others if other.pk in counts), key=lambda pair: -pair[1])


def excerpt(text: str, query: str, limit: int) -> str:
    """The start of the text or, if the query's words come later, the part where they do."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    lowered = text.lower()
    # Five letters are enough to find a word under another ending.
    places = [lowered.find(term[0][:5]) for term in words.query_terms(query) if len(term) == 1]
    first = min((place for place in places if place >= 0), default=0)
    return one_line(text if first < limit * 3 // 4 else "…" + text[first - limit // 4 :], limit)
