"""A search of many projects in a large PostgreSQL memory, which reads only the matches that could be the best.

The limits are scaled down. The sample is the whole table, so whatever differs from reading every match is a fault.
"""

import pytest

from memory.models import Project, Record
from memory.recall import index, search, words
from memory.recall.engines import gin
from memory.recall.index import Within
from tests.benchmarks import in_bulk
from tests.benchmarks.corpus import Corpus
from tests.support.tables import sql

pytestmark = [pytest.mark.postgres, pytest.mark.long]

PROJECTS = gin.FEW_PROJECTS + 2
COMMON = Corpus().vocabulary[10]


@pytest.fixture
def projects(request, claude, monkeypatch):
    """They have 120 records in all, unless the test asks for another number."""
    names = [f"Project {number}" for number in range(PROJECTS)]
    corpus = Corpus()
    for name in names:
        claude.create_project(name)
    for kind, name in zip(["decision", "change", "problem", "learning", "todo"] * 2, names, strict=True):
        claude.log(kind, corpus.words(10), name, component="Part 0")
    made = list(Project.objects.filter(name__in=names).order_by("pk"))
    in_bulk.add(Uneven(), getattr(request, "param", 120), made)
    sql("UPDATE memory_search SET replaced = true WHERE mod(record, 7) = 0")
    ((pages,),) = sql("SELECT pg_relation_size('memory_search') / 8192")
    monkeypatch.setattr(gin, "SAMPLED_PAGES", pages)
    monkeypatch.setattr(gin, "LARGEST_SHARE", 1)
    monkeypatch.setattr(gin, "ENOUGH_HITS", 15)
    monkeypatch.setattr(search, "POOL", 10)
    return made


class Uneven(Corpus):
    def record(self):
        return super().record() | {"details": self.words(self.chance.randint(1, 60)), "component": "Part 0"}


def scores(terms, within, limit):
    return [(match.pk, round(match.score, 9), match.is_replaced) for match in index.best(terms, within, limit=limit)]


@pytest.mark.parametrize("projects", [600], indirect=True)
def test_the_best_are_those_that_reading_every_match_gives(projects, monkeypatch):
    corpus, keys = Corpus(seed=2), [project.pk for project in projects]
    queries = [*(corpus.words(size) for size in [1, 2, 3, 3, 8] * 8), "the to a", f'"the {COMMON}" {corpus.words(1)}']
    scopes = [Within(None), Within(keys[1:]), Within(None, ["decision", "todo"], only_current=True, up_to=500)]
    cases = [(words.query_terms(query), within, limit) for query in queries for within in scopes for limit in (3, 40)]
    sampled = [scores(*case) for case in cases]

    monkeypatch.setattr(gin, "LARGEST_SHARE", 0)

    assert [case for case, found in zip(cases, sampled, strict=True) if found != scores(*case)] == []


def test_records_with_only_a_common_word_are_not_read_if_enough_have_a_rare_one(projects, claude, monkeypatch):
    for number in range(3):
        claude.log("learning", f"Quokka {number}", projects[number].name)
    asked, rank = [], gin._rank
    monkeypatch.setattr(gin, "_rank", lambda query, *rest: asked.append(query) or rank(query, *rest))

    assert len(index.best(words.query_terms(f"quokka {COMMON}"), Within(None), limit=3)) == 3
    assert asked == ["('quokka ':*)"]


@pytest.mark.parametrize("how_many", [2, PROJECTS - 1])
def test_a_limited_key_finds_and_counts_only_in_its_projects(projects, connect_as, monkeypatch, how_many):
    monkeypatch.setattr(gin, "COUNTED_EXACTLY", 20)
    allowed = projects[:how_many]
    having = Record.objects.filter(project__in=allowed).filter(summary__contains=COMMON)
    having |= Record.objects.filter(project__in=allowed).filter(details__contains=COMMON)
    app = connect_as(projects=frozenset(project.uuid for project in allowed))

    found = app.ok("search", query=COMMON, limit=50)

    assert found["total"] == having.count()
    assert {(row["kind"], row["id"]) for row in found["results"]} <= set(having.values_list("kind", "number"))


@pytest.mark.parametrize(("counted_exactly", "note"), [(100_000, None), (20, search.ESTIMATE)])
def test_a_total_that_comes_from_the_sample_is_called_an_estimate(projects, claude, monkeypatch, counted_exactly, note):
    monkeypatch.setattr(gin, "COUNTED_EXACTLY", counted_exactly)

    assert claude.ok("search", query=COMMON).data.get("note") == note


def test_an_estimate_still_says_exactly_which_of_some_records_match(projects, monkeypatch):
    question = [(COMMON,)], Within(None, only_current=True), range(1, 60)
    _, exactly = index.count(*question)
    monkeypatch.setattr(gin, "COUNTED_EXACTLY", 20)

    assert index.count(*question)[1] == exactly != set()
