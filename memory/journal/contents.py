"""All that a project holds, as queries. It may be too much to load, as a `Removal` would."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Count, QuerySet

from memory.journal.removals import is_essential, references
from memory.models import Journaled, Project, Record, journaled_models

AT_ONCE = 1_000
"""A project whose rows weigh no more than this is deleted in one transaction."""
WEIGHT_OF_OTHER_ROWS = 4
"""An ordinary record weighs 1. Undo puts records back in bulk, and all other rows one by one."""
CHARACTERS_OF_A_WEIGHT = 1_000


class Portion(NamedTuple):
    rows: list[Journaled]
    is_all: bool


def own_rows(project: Project) -> dict[type[Journaled], QuerySet[Any]]:
    """Return the project's rows of each model, with each model after those that it refers to."""
    found = {model: model._default_manager.filter(project=project).order_by("pk") for model in _held_by_projects()}
    # A record is older than the one that replaces it, and so comes first. An index has this order.
    found[Record] = found[Record].order_by("created_at")
    return found


def referring_from_outside(project: Project) -> Iterator[tuple[QuerySet[Any], "models.ForeignKey[Any, Any]"]]:
    """Yield other projects' rows that refer to the project or to a row of it, with the field that does."""
    for model in _held_by_projects():
        for key in references(model):
            if key.name != "project":
                home = key.name if key.related_model is Project else f"{key.name}__project"
                yield model._default_manager.filter(**{home: project}).exclude(project=project), key


def going_along(project: Project) -> list[Journaled]:
    """Return other projects' rows that cannot exist without the project, such as their links to it."""
    essential = (rows for rows, key in referring_from_outside(project) if is_essential(key))
    return list(dict.fromkeys(row for rows in essential for row in rows))


def count_by_type(project: Project, outside: Iterable[Journaled]) -> Counter[str]:
    """Count the project's rows, and with them those that `going_along` has found."""
    own = own_rows(project)
    counts = Counter(dict(own.pop(Record).order_by().values_list("kind").annotate(Count("pk"))))
    counts.update({model.type_name(): rows.count() for model, rows in own.items()})
    counts.update(row.record_type for row in outside)
    return +counts


def is_large(project: Project) -> bool:
    """Return whether the project holds too much for one transaction."""
    if project.records.all()[AT_ONCE + 1 :].exists():  # That is known without loading a row.
        return True
    return not take(own_rows(project).values(), AT_ONCE).is_all


def take(querysets: Iterable[QuerySet[Any]], most: int) -> Portion:
    """Return the first rows, up to that weight. There is at least one, if there are any."""
    taken: list[Journaled] = []
    for rows in querysets:
        for row in rows[: max(0, most) + 1]:
            most -= weight(row)
            if most < 0 and taken:
                return Portion(taken, is_all=False)
            taken.append(row)
    return Portion(taken, is_all=True)


def weight(row: Journaled) -> int:
    """Estimate what it costs to remove the row or to put it back, which includes indexing its words."""
    length = sum(len(value) for value in vars(row).values() if isinstance(value, str))
    return (1 if isinstance(row, Record) else WEIGHT_OF_OTHER_ROWS) + length // CHARACTERS_OF_A_WEIGHT


def _held_by_projects() -> list[Any]:
    return [model for model in journaled_models() if model is not Project]
