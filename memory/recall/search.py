"""Find records: by id, by words and meaning, or the newest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Max, Q

from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity.actor import Actor
from memory.db import closed_projects
from memory.git import file_names
from memory.models import Attempt, Kind, Project, Record, Solution
from memory.models.records import RecordQuerySet
from memory.recall import index, matching, missing_files, named_files, ranking, similarity, task_ranking, words
from memory.recall.index import Within
from memory.recall.matching import Sought
from memory.recall.meaning import current
from memory.recall.past import Past
from memory.recall.ranking import POOL, Hit
from memory.recall.words import Term
from memory.text.limits import one_line

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

WORDS, MEANING, BOTH = "keywords", "meaning", "meaning+keywords"
PAST_POOL = 500
TYPO = "No record has these words. These have some that differ by one letter."
ESTIMATE = "So many records match that their total is an estimate."

_ID = re.compile(rf"(?:(?P<d>d)|(?P<kind>{'|'.join(Kind.values)}) ?[ :#] ?#?|#)(?P<number>\d{{1,9}})", re.I | re.A)


@dataclass(frozen=True)
class Scope:
    """Who is looking, and in which project, kinds and time."""

    actor: Actor
    project: Project | None = None
    kinds: Collection[str] = ()
    only_current: bool = False
    as_of: datetime | None = None
    shared: int | None = None
    """The key of a second project that a query searches too. The actor must be allowed to see it."""
    without: frozenset[int] = frozenset()
    """The keys of records that a query passes over."""

    def records(self) -> RecordQuerySet:
        records = Record.objects.visible_to(self.actor)
        if self.project:
            records = records.filter(project__in=[self.project.pk, *filter(None, [self.shared])])
        return records.filter(self.of_kinds) if self.kinds else records

    @property
    def of_kinds(self) -> Q:
        solved = Q(kind=Kind.PROBLEM, status=Record.Status.SOLVED) if index.SOLUTION in self.kinds else Q()
        return Q(kind__in=self.kinds) | solved if self.kinds else Q()

    def admits(self, record: Record) -> bool:
        is_of_kind = not self.kinds or index.shelf(record) in self.within.shelves
        return is_of_kind and record.pk not in self.without and not (self.only_current and record.replaced_by_id)

    @cached_property
    def within(self) -> Within:
        return Within(self._project_keys(), self.kinds, self.only_current, without=self.without)

    def _project_keys(self) -> list[int] | None:
        if self.project and self.shared:
            return [self.project.pk, self.shared]
        if self.actor.projects is None and not self.as_of:
            if self.project:
                return [self.project.pk]
            if not closed_projects.load():  # The index still has some of a closed project's records.
                return None
        visible = Project.objects.visible_to(self.actor).values_list("pk", flat=True)
        return [pk for pk in visible if not self.project or pk == self.project.pk]

    @cached_property
    def past(self) -> Past | None:
        return Past(self.as_of, self.within.projects or ()) if self.as_of else None

    def solutions(self, records: Collection[Record]) -> dict[int, Solution]:
        """Return the solutions of the solved problems among the records, by the problem's key."""
        solved = [record.pk for record in records if record.status == Record.Status.SOLVED]
        if not solved:
            return {}
        if self.past:
            return {pk: solution for pk, solution in self.past.solutions(solved).items() if pk in solved}
        return {solution.problem_id: solution for solution in Solution.objects.filter(problem__in=solved)}

    def attempts(self, records: Collection[Record]) -> dict[int, list[Attempt]]:
        """Return the attempts at each record, oldest first."""
        if not self.past:
            return index.attempts_at(records)
        found: dict[int, list[Attempt]] = {record.pk: [] for record in records}
        for attempt in self.past.attempts(found.keys()):
            found[attempt.problem_id].append(attempt)
        return found


@dataclass(frozen=True)
class Found:
    records: list[Record]
    total: int
    hits: dict[int, Hit] = field(default_factory=dict)
    """Why each record was found, by its key."""
    mode: str = WORDS
    note: str = ""


def by_id(scope: Scope, query: str) -> list[Record] | None:
    """Return the records that `D12`, `todo:4` or `#4` name, or None if the query is no id. `#4` can name several."""
    match = _ID.fullmatch(query.strip())
    if not match:
        return None
    number = int(match["number"])
    kind = Kind.DECISION if match["d"] else match["kind"]
    kinds = [kind.lower()] if kind else Kind.values
    named = Q(number=number, kind__in=kinds)
    if past := scope.past:
        changed = [row for row in past.changed(Record) if row.number == number and row.kind in kinds]
        return past.with_relations([*filter(scope.admits, [*past.unchanged(Record).filter(named), *changed])])
    formerly = Q(former_number=number, kind__in=kinds)
    # Fetch the keys first, or SQLite would walk the whole project to test `formerly`.
    keys = [pk for test in (named, formerly) for pk in Record.objects.filter(test).values_list("pk", flat=True)]
    return list(scope.records().filter(pk__in=keys).for_display().newest_first())


def single_match(named: list[Record], query: str) -> Record | None:
    """Return the one record that an id names. Those that only had its number before an import come second."""
    number = int(re.sub(r"\D", "", query))
    now = [record for record in named if record.number == number] or named
    return now[0] if len(now) == 1 else None


def by_query(
    scope: Scope, query: str, *, files: Sequence[str] = (), limit: int, offset: int = 0, mode: str = BOTH
) -> Found:
    """Search by words, by the files that are given or named and, where a model can read the query, by meaning."""
    named = file_names.in_text(words.without_quotes(query))
    earlier = missing_files.earlier_names([*files, *named], scope.within.projects)
    terms = words.query_terms(query) + [words.tokenize(name) for name in earlier]
    if scope.past:
        skips_meaning = mode == MEANING or (mode == BOTH and bool(current.chosen_model()))
        note = "Matched by words: the past is not searched by meaning." if skips_meaning else ""
        terms += filter(None, map(words.tokenize, files))
        return replace(_in_the_past(scope, scope.past, terms, limit, offset), note=note) if terms else Found([], 0)
    if not terms and not files:
        return Found([], 0)
    vectors, trouble = _vectors_for(query, mode)
    mode = mode if vectors else WORDS
    note = f"Matched by words, and not by meaning: {trouble}." if trouble else ""
    sought = matching.for_terms(terms if mode != MEANING else [], query, scope.within)
    paths = [*files, *named, *earlier]
    hits, matched = _rank(sought, query, paths, vectors)
    if hits and _has_commits(scope):
        # The records are ranked by themselves too, since commits may have taken every place among the candidates.
        logged, _ = _rank(replace(sought, within=scope.within.logged()), query, paths, vectors)
        hits = ranking.with_commits(logged, hits)
    is_found = any(hit.by_words or hit.by_file for hit in hits)
    if not is_found and mode != MEANING and (typos := _with_a_typo(scope, query)):
        known = {hit.pk for hit in typos}
        hits = [*typos, *(hit for hit in hits if hit.pk not in known)]
        note = f"{TYPO} {note}".strip()
    total = len(hits)
    if matched == POOL:
        hits, total = _beyond_the_pool(sought, hits, offset + limit)
        note = f"{note} {ESTIMATE}".strip() if index.may_be_an_estimate(total, scope.within) else note
    shown = {hit.pk: hit for hit in hits[offset : offset + limit]}
    # The index has applied the scope. Applying it again would tempt SQLite to walk the project instead of the keys.
    records = {record.pk: record for record in _to_show(tuple(shown), scope.actor.projects)}
    return Found([records[pk] for pk in shown if pk in records], total, shown, mode, note)


def _rank(sought: Sought, query: str, files: Sequence[str], vectors: "Vectors | None") -> tuple[list[Hit], int]:
    """Return the best candidates in order, and how many were taken for their words."""
    matches = sought.leading(POOL)
    if tied := named_files.scores(files, sought.within):
        hits = task_ranking.rank(sought, matches, tied, query, vectors)
    else:
        hits = ranking.blended(matches, query, sought.within, vectors) if vectors else ranking.by_words(matches)
    return hits, len(matches)


def _has_commits(scope: Scope) -> bool:
    if scope.kinds and Kind.CHANGE not in scope.kinds:
        return False
    projects = scope.within.projects
    return bool(_any_commit() if projects is None else _a_commit_in(tuple(projects)))


@prepared
def _a_commit_in(projects: tuple[int, ...], /) -> Query:
    return Record.objects.filter(project__in=projects).commits().values_list("pk")[:1]


@prepared
def _any_commit() -> Query:
    # Naming the projects lets the index be used.
    return Record.objects.filter(project__in=Project.objects.values("pk")).commits().values_list("pk")[:1]


def _beyond_the_pool(sought: Sought, hits: list[Hit], wanted: int) -> tuple[list[Hit], int]:
    """Add further matches by words until there are as many hits as wanted. Return how many there are in all."""
    count, also = sought.count([hit.pk for hit in hits if not hit.by_words])
    hits = [hit._replace(by_words=True) if hit.pk in also else hit for hit in hits]
    total = count + sum(not hit.by_words for hit in hits)
    if wanted > len(hits):
        ranked = {hit.pk for hit in hits}
        hits += [Hit(pk, 0, True) for pk in sought.further(wanted) if pk not in ranked]
    return hits, total


@prepared_objects
def _to_show(keys: tuple[int, ...], /, visible: frozenset[UUID] | None) -> RecordQuerySet:
    return Record.objects.among(visible).for_display().filter(pk__in=keys)


def newest(
    scope: Scope,
    *,
    files: Sequence[str] = (),
    since: datetime | None = None,
    only: Q | None = None,
    limit: int,
    offset: int = 0,
) -> Found:
    """Return the newest records in the scope, or those about the files. `only` is ignored for a scope in the past."""
    files = [*files, *missing_files.earlier_names(files, scope.within.projects)]
    about_files = named_files.condition(files, scope.within) if files else Q()
    recent = Q(created_at__gte=since) if since else Q()
    if past := scope.past:
        unchanged = past.unchanged(Record).filter(scope.of_kinds, recent, about_files)
        unchanged = unchanged.select_related("author", "revision")
        changed = [row for row in past.changed(Record) if scope.admits(row) and (not since or row.created_at >= since)]
        changed = [row for row in changed if not files or named_files.is_about(row, files)]
        both = [*unchanged.order_by("-created_at", "-pk")[: offset + limit], *changed]
        both.sort(key=lambda record: (record.created_at, record.pk), reverse=True)
        return Found(past.with_relations(both[offset : offset + limit]), unchanged.count() + len(changed))
    records = scope.records().filter(recent, about_files, only or Q())
    # A file may have thousands of commits, which would bury the few records about it.
    ordered = records.order_by("from_git", "-created_at", "-pk") if files else records.newest_first()
    return Found(list(ordered.for_display()[offset : offset + limit]), records.count())


def matches_elsewhere(scope: Scope, query: str) -> list[tuple[Project, int]]:
    """Return the other projects that have matches, with how many, most first."""
    terms = [term for term in words.query_terms(query) if len(term) > 1 or term[0] not in similarity.EMPTY_WORDS]
    if not terms or scope.project is None or scope.as_of:
        return []
    counts = index.count_by_project(terms, Within(None, scope.kinds))
    others = Project.objects.visible_to(scope.actor).exclude(pk=scope.project.pk)
    return sorted(((other, counts[other.pk]) for other in others if other.pk in counts), key=lambda pair: -pair[1])


def _vectors_for(query: str, mode: str) -> current.State:
    """Return the vectors to search, or the reason that there are none if the caller would expect some."""
    state = current.state() if mode != WORDS else current.State()
    if state.vectors and (words.is_quoted(query) or not state.vectors.model.can_read(query)):
        return current.State(trouble="it cannot take a query like this one" if mode == MEANING else "")
    if mode == MEANING and not (state.vectors or state.trouble):
        return current.State(trouble="it is off (`flowstate meaning enable`)")
    return state


def _with_a_typo(scope: Scope, query: str) -> list[Hit]:
    """Search for words one slip away from the query's. A word that another project has is no typo."""
    guesses = words.near_misses(query)
    if not guesses or matches_elsewhere(scope, query):
        return []
    # Nor is one of a record that was passed over.
    if scope.without and index.best(words.query_terms(query), replace(scope.within, without=()), limit=1):
        return []
    return ranking.by_words(index.best_with_one_of_each(guesses, scope.within, limit=POOL))


def _in_the_past(scope: Scope, past: Past, terms: list[Term], limit: int, offset: int) -> Found:
    """Search an earlier moment. The index knows only today's words, so what has changed since is scored apart."""
    changed = {record.pk: record for record in past.changed(Record) if scope.admits(record)}
    # A problem's entry in the index also has the attempts that were made since.
    tried_since = Attempt.objects.filter(project__in=past.projects, created_at__gte=past.moment).values("problem")
    changed |= {
        record.pk: record for record in past.unchanged(Record).filter(pk__in=tried_since) if scope.admits(record)
    }
    newest_then = Record.objects.filter(created_at__lt=past.moment).aggregate(pk=Max("pk"))["pk"] or 0
    within = replace(scope.within, up_to=newest_then)
    matches = index.best(terms, within, limit=PAST_POOL)
    if len(matches) == PAST_POOL and _has_commits(scope):
        matches += index.best(terms, within.logged(), limit=PAST_POOL)
    records = past.unchanged(Record).select_related("author", "revision").in_bulk([match.pk for match in matches])
    solutions = scope.solutions(changed.values())
    attempts = scope.attempts(changed.values())
    texts = {
        record.pk: (record.summary, index.beside_summary(record, solutions.get(record.pk), attempts[record.pk]))
        for record in past.with_relations(list(changed.values()))
    }
    scores = {match.pk: match.score for match in matches if match.pk in records and match.pk not in changed}
    scores |= index.score_apart(terms, texts, scope.within)
    records |= changed
    hits = ranking.by_standing(scores, {pk: newer for pk in scores if (newer := records[pk].replaced_by_id)})
    hits = ranking.with_commits([hit for hit in hits if not records[hit.pk].is_commit], hits)
    shown = {hit.pk: hit for hit in hits[offset : offset + limit]}
    return Found(past.with_relations([records[pk] for pk in shown]), len(hits), shown)


def excerpt(text: str, query: str, limit: int) -> str:
    """Return the start of the text or, if the query's words come later, the part where they do."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    lowered = text.lower()
    # Five letters are enough to find a word under another ending.
    places = [lowered.find(term[0][:5]) for term in words.query_terms(query) if len(term) == 1]
    first = min((place for place in places if place >= 0), default=0)
    return one_line(text if first < limit * 3 // 4 else "…" + text[first - limit // 4 :], limit)
