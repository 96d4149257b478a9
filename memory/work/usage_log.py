"""Counting what apps were given. The log has ids, paths and numbers, and never a prompt, a query or an output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import Query, prepared
from identity import activity
from identity.actor import Actor
from identity.models import author_name
from memory.db import bulk
from memory.git import file_names
from memory.models import Delivery, Kind, Project, Reason, Record, Showing, StoppedCall

Count = dict[str, object]
"""A row of `Delivery` or `Showing`, by column."""

MOST_ROWS: dict[type[Delivery | Showing | StoppedCall], int] = {Delivery: 20_000, Showing: 100_000, StoppedCall: 20_000}
LOCK = "usage counts"
SHORT_NAMES = {
    "@cline/core": "Cline",
    "codex-mcp-client": "codex",
    "cursor-vscode": "cursor",
    "gemini-cli-mcp-client": "gemini-cli",
}
"""These apps go by two names, and their hooks and their calls should be counted together."""


@dataclass(frozen=True)
class Given:
    """One text that an app was given."""

    actor: Actor
    project: Project | None
    """Without one, as for a search of all projects, each record counts in its own."""
    reason: Reason
    size: int
    """The text's length in bytes of UTF-8."""
    references: Sequence[str] = ()
    """What the text quotes, such as "decision #12". Whatever is no record is passed over."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The file that each record came with, by its reference."""
    at: datetime = field(default_factory=timezone.now)


class Found(NamedTuple):
    record: int
    project: int


def week_of(moment: datetime) -> date:
    day = timezone.localdate(moment)
    return day - timedelta(days=day.weekday())


def app_name(app: str, sign_in: str) -> str:
    return author_name(SHORT_NAMES.get(app, app), sign_in)


def is_record(reference: str) -> bool:
    return reference.partition(" #")[0] in Kind.values


def count(texts: Sequence[Given]) -> None:
    """Add the texts to their weeks' counts."""
    if not texts:
        return
    # Several servers add to the same rows. The lock also waits for an erasure, which must leave no path behind.
    with locks.atomic_with(LOCK):
        records = _find({reference for given in texts for reference in given.references})
        named = {given.project.pk for given in texts if given.project}
        projects = {None, *Project.objects.filter(pk__in=named).values_list("pk", flat=True)}
        deliveries: list[Count] = []
        showings: list[Count] = []
        for given in texts:
            if (given.project and given.project.pk) in projects:
                for delivery, shown in _counts(given, records):
                    deliveries.append(delivery)
                    showings += shown
        bulk.add_up(Delivery, deliveries, sums=["times", "size"], latest="last_at")
        bulk.add_up(Showing, showings, sums=["times"], latest="last_at")


def prune() -> int:
    """Drop the weeks that are older than the activity log, and the oldest rows of a table that is over its size."""
    dropped = 0
    for model, most in MOST_ROWS.items():
        dropped += _delete(model.objects.filter(week__lt=week_of(activity.oldest_kept())))
        dropped += _delete(model.objects.order_by("-at" if model is StoppedCall else "-last_at", "-pk")[most:])
    return dropped


def forget(records: Iterable[int]) -> None:
    """Drop the counts of erased records, since the files that a record came with say something of it."""
    for keys in in_chunks(list(records)):
        Showing.objects.filter(record__in=keys).delete()


def _find(references: Iterable[str]) -> dict[str, Found]:
    numbers = defaultdict(list)
    for kind, _, number in (reference.partition(" #") for reference in filter(is_record, references)):
        numbers[kind].append(int(number))
    found: dict[str, Found] = {}
    for kind, of_kind in numbers.items():
        for chunk in in_chunks(of_kind):
            rows = _numbered(kind, tuple(chunk))
            found |= {f"{kind} #{number}": Found(pk, project) for number, pk, project in rows}
    return found


@prepared
def _numbered(kind: str, numbers: tuple[int, ...], /) -> Query:
    return Record.objects.filter(kind=kind, number__in=numbers).values_list("number", "pk", "project")


def _counts(given: Given, records: Mapping[str, Found]) -> Iterator[tuple[Count, list[Count]]]:
    """Yield a text's delivery and showings for each project that it has records of. They share its size."""
    app = app_name(given.actor.app, given.actor.sign_in)
    common = {"week": week_of(given.at), "app": app, "reason": str(given.reason), "times": 1, "last_at": given.at}
    shown = [reference for reference in dict.fromkeys(given.references) if reference in records]
    by_project: dict[int, list[str]] = defaultdict(list, {given.project.pk: []} if given.project else {})
    for reference in shown:
        by_project[given.project.pk if given.project else records[reference].project].append(reference)
    for project, references in by_project.items():
        share = len(references) / len(shown) if shown else 1
        showings = []
        for reference in references:
            file = given.files.get(reference, "")[-file_names.LONGEST :]
            showings.append({**common, "project_id": project, "record_id": records[reference].record, "file": file})
        yield {**common, "project_id": project, "size": round(given.size * share)}, showings


def _delete(rows: QuerySet[Any]) -> int:
    """Delete in short transactions, so that apps go on writing."""
    keys = list(rows.values_list("pk", flat=True))
    for chunk in in_chunks(keys):
        with locks.atomic_with(LOCK):
            rows.model.objects.filter(pk__in=chunk).delete()
    return len(keys)
