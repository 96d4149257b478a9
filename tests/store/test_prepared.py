"""A query that is compiled once gives what the ORM would, call after call."""

from datetime import timedelta

import pytest
from django.utils import timezone

from flowstate_site.lib.db.prepared import prepared, prepared_objects
from memory.models import Project, Record, snapshots

pytestmark = pytest.mark.both_engines


def by_keys(keys, /):
    return Record.objects.filter(pk__in=keys).for_display().order_by("pk")


def by_words_and_time(summary, since, /, kind):
    return Record.objects.filter(summary=summary, created_at__gte=since, kind=kind).values_list("pk", "files")


def test_objects_come_whole_for_any_number_of_keys(claude):
    def whole(record):
        related = (record.project, record.component, record.replaced_by)
        return [row and snapshots.take(row) for row in (record, *related)], record.pressure, record.author.app

    for number in range(6):
        claude.log("decision", f"Choice {number}", component="Core" * (number % 2), replaces=number)
    once = prepared_objects(by_keys)

    for keys in [(), (3,), (1, 99), (6, 2, 4), (5, 1, 2), (1, 2, 3, 4, 5)]:
        assert list(map(whole, once(keys))) == list(map(whole, by_keys(keys)))


def test_texts_and_times_are_values_whatever_they_hold(claude):
    summaries = ["100% of $1 is 'one'", "stand-in 0", "%s"]
    for summary in summaries:
        claude.log("learning", summary, files=["a.py"])
    once, now = prepared(by_words_and_time), timezone.now()

    assert [once(summary, now - timedelta(hours=1), "learning") for summary in summaries] == [
        [(key, ["a.py"])] for key in (1, 2, 3)
    ]
    assert once("%s", now, "learning") == once("%s", now - timedelta(hours=1), "todo") == []


def test_an_argument_that_is_worked_on_before_the_query_is_a_fault_and_no_wrong_answer(store):
    with pytest.raises(TypeError, match="did not reach the query"):
        prepared(lambda name, /: Project.objects.filter(name=name.upper()).values_list("pk"))("Atlas")
