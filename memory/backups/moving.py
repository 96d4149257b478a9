"""Copying every row from one database to another, of either engine, and proving that they have arrived."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import AutoField, Model

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import internals, locks
from flowstate_site.lib.refusal import Refusal
from identity.models import Credential
from memory.db import bulk, database, location, numbers, schema
from memory.models import Change, Project, Vector
from memory.recall import index

NOT_COPIED = {"memory.Counter", "identity.SharedValue", "identity.RateCount", "django_q.OrmQ"}
"""The counters are carried over by `numbers`, and the other tables only hold passing state."""

Progress = Callable[[int], object]
"""A callback that gets the number of rows in each chunk."""


def models() -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if not model._meta.proxy and model._meta.label not in NOT_COPIED]


def move(target: BaseDatabaseWrapper, progress: Progress | None = None) -> int:
    """Copy the database in use, which is only read, to an empty one. Return the number of rows."""
    source = schema.in_use()
    with database.engine().read_snapshot(), schema.using(target):
        database.prepare(is_target=True)
        with locks.atomic_with(locks.EVERYTHING):
            if any(model._default_manager.exists() for model in (Project, Change, Credential)):
                message = f"{location.database_name()} holds a memory already. Nothing was changed."
                raise Refusal("bad_request", message, "Name an empty one. To merge the two, export and import.")
            return replace_with(source, models(), progress)


@transaction.atomic
def replace_with(source: BaseDatabaseWrapper, chosen: list[type[Model]], progress: Progress | None = None) -> int:
    """Replace these models' rows with the source's. No key or number that either has handed out is free afterwards."""
    keyed = [model for model in chosen if isinstance(model._meta.pk, AutoField)]
    with schema.using(source):
        keys = {model: database.engine().highest_key(model) for model in keyed}
        taken = numbers.highest()
    # A running service loads only the vectors whose keys are new to it.
    shift = database.engine().highest_key(Vector)
    keys[Vector] += shift
    for model in chosen:
        internals.delete_without_cascade(model._base_manager.all())
    total = 0
    for model in chosen:
        sent = 0
        for chunk in in_chunks(_rows(model, source), 2_000):
            rows = [(row[0] + shift, *row[1:]) for row in chunk] if model is Vector else chunk
            bulk.insert_values(model, rows)
            sent += _checksum(rows)
            total += len(rows)
            if progress:
                progress(len(rows))
        if _checksum(_rows(model, schema.in_use())) != sent:
            message = f"The {model._meta.verbose_name_plural} did not arrive as they were sent, so nothing was kept."
            raise Refusal("backup_failed", message, "Please report that.")
    for model, last in keys.items():
        database.engine().skip_keys_to(model, last)
    for kind, last in taken.items():
        numbers.skip_to(kind, last)
    index.rebuild()
    database.refresh_statistics()
    return total


def _rows(model: type[Model], source: BaseDatabaseWrapper) -> Iterator[tuple[Any, ...]]:
    columns = [field.attname for field in bulk.stored_fields(model)]
    return internals.stream_from(source, model._base_manager.order_by("pk").values_list(*columns))


def _checksum(rows: Iterable[tuple[Any, ...]]) -> int:
    """Add up the rows' hashes, so that their order does not matter: the engines sort texts differently."""
    encode = json.JSONEncoder(sort_keys=True, default=_as_text).encode
    return sum(int.from_bytes(hashlib.sha256(encode(row).encode()).digest()) for row in rows)


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value.astimezone(UTC) if isinstance(value, datetime) else value)
