"""The test process's own database, seen from below."""

import threading
from contextlib import contextmanager
from unittest import mock

from django.apps import apps
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from identity import locks
from memory.models import RowChange, journaled_models, snapshots
from tests.support import environment


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []


def tables():
    return [model._meta.db_table for model in apps.get_models()] + ["memory_search"]


def everything():
    """But for what a refused call also leaves: a log line with its author, and a session."""
    noted_anyway = ("identity_activity", "identity_author", "memory_session")
    return {table: sql(f"SELECT * FROM {table} ORDER BY 1") for table in tables() if table not in noted_anyway}


def empty_database():
    """Django's own flush knows nothing of the search index, and takes ten times as long."""
    emptied = [table for table in tables() if table != "memory_format"]
    if environment.ON_POSTGRES:
        emptied.remove("identity_sharedvalue")
        restart = "SELECT setval(sequencename::text, min_value, false) FROM pg_sequences WHERE schemaname = 'public'"
        deletes = "".join(f"DELETE FROM {table};" for table in emptied)
        with locks.holding(locks.EVERYTHING):
            sql(f"DROP FUNCTION IF EXISTS injected CASCADE; {deletes} {restart}")
        return
    with transaction.atomic():
        sql("DROP TRIGGER IF EXISTS injected")
        for table in [*emptied, "sqlite_sequence"]:
            sql(f"DELETE FROM {table}")


def journaled():
    """Every row of the owner's data, exactly."""
    return {
        (model._meta.label_lower, row.pk): snapshots.take(row)
        for model in journaled_models()
        for row in model.objects.all()
    }


@contextmanager
def counting_queries():
    """Counts the queries of the threads that answer reads."""
    counted, original = [], CursorWrapper._execute_with_wrappers

    def counting(cursor, statement, *arguments, **options):
        if threading.current_thread().name.startswith("reader"):
            counted.append(statement)
        return original(cursor, statement, *arguments, **options)

    with mock.patch.object(CursorWrapper, "_execute_with_wrappers", counting):
        yield counted


def replayed():
    """What the journal alone says that `journaled` should be."""
    rows = {}
    for entry in RowChange.objects.not_erased().order_by("pk"):
        state = rows.pop((entry.model, entry.key), None)
        assert (state is None) == (entry.before is None), entry
        assert (entry.before or {}).items() <= (state or {}).items(), entry
        if entry.after is not None:
            rows[entry.model, entry.key] = (state or {}) | entry.after
    return rows
