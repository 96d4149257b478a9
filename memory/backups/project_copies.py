"""The safety copy of one project: a bundle of all its rows, from which `restore --project` can put it back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet

from flowstate_site.lib.chunks import in_chunks
from identity.models import Author
from memory.backups import bundles
from memory.db import bulk, connection_settings, schema
from memory.models import Journaled, Project, Revision, Session, journaled_models, snapshots, versions

Outside = dict[tuple[Any, int], int | None]
"""Maps the model and key of a row that a copy refers to, but does not have, to its key in the database in use."""


def save(target: Path, project: Project, own: Iterable[QuerySet[Any]], rows: Iterable[bundles.Row]) -> Path:
    """Save the rows, which must include the project's `own`, with what it takes to make sense of their references."""
    header = {
        "project": project.pk,
        "authors": [snapshots.take(author) for author in Author.objects.order_by("pk")],
        "outside": list(chain.from_iterable(_referred_to_outside(project, of_model) for of_model in own)),
    }
    return bundles.save_as(target, rows, header)


def is_one(path: Path) -> bool:
    """Return whether the file means to be such a copy. Its name does not tell: 3.0.0 gave it to a plain bundle."""
    try:
        return path.suffix == ".json" and "project" in bundles.header_of(path)
    except (FileNotFoundError, ValueError, TypeError):  # The file was pruned, or is no bundle.
        return False


@contextmanager
def opened(path: Path, draft: Path) -> Iterator[tuple[BaseDatabaseWrapper, Outside]]:
    """Make the empty draft a database that holds only the copy's project."""
    header = bundles.header_of(path)
    outside: Outside = {}
    for label, key, uuid in header["outside"]:
        model = apps.get_model(label)
        outside[model, key] = model.objects.filter(uuid=uuid).values_list("pk", flat=True).first()
    with closing(schema.connect(connection_settings.for_django(draft))) as other:
        with schema.using(other):
            schema.lay_out_new()
            if schema.shipped() - (schema.applied() or set()):
                schema.migrate()
            with other.constraint_checks_disabled(), transaction.atomic():
                bulk.insert([Author(**snapshots.values(Author, fields)) for fields in header["authors"]])
                unjournaled = _fill(path, header["project"])
        for model, keys in unjournaled.items():
            for chunk in in_chunks(keys):
                outside |= {
                    (model, key): key for key in model.objects.filter(pk__in=chunk).values_list("pk", flat=True)
                }
        yield other, outside


def rows_of_others(path: Path) -> list[Journaled]:
    """Return the rows of other projects that referred to the copy's project."""
    project = bundles.header_of(path)["project"]
    others = (row for row in bundles.rows_of(path) if row["fields"].get("project_id", project) != project)
    return list(map(_as_object, others))


def _referred_to_outside(project: Project, own: QuerySet[Any]) -> Iterator[tuple[str, int, str]]:
    for key in own.model._meta.concrete_fields:
        if key.related_model in journaled_models() and key.name != "project":
            home = key.name if key.related_model is Project else f"{key.name}__project"
            others = own.filter(**{f"{key.name}__isnull": False}).exclude(**{home: project}).order_by()
            for pk, uuid in others.values_list(key.name, f"{key.name}__uuid").distinct():
                yield key.related_model._meta.label_lower, pk, str(uuid)


def _fill(path: Path, project: int) -> dict[Any, set[int]]:
    """Insert the project's own rows, and return the keys of the sessions and revisions that they refer to."""
    referred: dict[Any, set[int]] = defaultdict(set)
    own = (row for row in map(_as_object, bundles.rows_of(path)) if row.project_pk == project)
    for model, rows in groupby(own, type):
        keys = [key for key in bulk.stored_fields(model) if key.related_model in (Session, Revision)]
        for chunk in in_chunks(rows):
            bulk.insert(chunk)
            for key in keys:
                referred[key.related_model].update(filter(None, map(key.value_from_object, chunk)))
    return referred


def _as_object(row: bundles.Row) -> Journaled:
    model = versions.model_of(row["model"])
    return model(**snapshots.values(model, row["fields"]))
