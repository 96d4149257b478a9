"""The test process's own database, seen from below."""

import threading
from contextlib import closing, contextmanager
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from flowstate_site.lib.db import locks
from memory.db import database, job_results, schema
from memory.models import RowChange, journaled_models, snapshots, versions
from tests.support import environment
from tests.support.computer import slow_trigger, write_lock

_is_served = threading.Event()


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []


def tables():
    return [model._meta.db_table for model in apps.get_models()] + ["memory_search"]


def everything():
    """But for what a refused call also leaves: a log line with its author, and a session. Reads leave counts."""
    noted_anyway = ("identity_activity", "identity_author", "memory_session", "memory_delivery", "memory_showing")
    return {table: sql(f"SELECT * FROM {table} ORDER BY 1") for table in tables() if table not in noted_anyway}


def empty_database():
    _empty_tables()
    (settings.DATA_FOLDER / "first-run").unlink(missing_ok=True)
    # Or the next process would take the empty database for one that has been lost.
    for pattern in ("last-seen*.json", "backups/*.sqlite3", "attachments/*", f"logs/jobs/{job_results.LOSS}.json"):
        for path in settings.DATA_FOLDER.glob(pattern):
            path.unlink()


def _empty_tables():
    """Django's own flush knows nothing of the search index, and takes ten times as long."""
    emptied = [table for table in tables() if table != "memory_format"]
    if environment.ON_POSTGRES:
        emptied[emptied.index("identity_sharedvalue")] += " WHERE key != 'signing-key'"  # Each process has read that.
        restart = "SELECT setval(sequencename::text, min_value, false) FROM pg_sequences WHERE schemaname = 'public'"
        restart += " AND sequencename != 'django_migrations_id_seq'"
        for note in settings.DATA_FOLDER.glob("logs/jobs/*-begun.json"):  # They stand in for the rows of schedules.
            note.unlink()
        deletes = "".join(f"DELETE FROM {table};" for table in emptied)
        with locks.atomic_with(locks.EVERYTHING):
            sql(f"DROP FUNCTION IF EXISTS injected CASCADE; {deletes} {restart}")
        return
    with transaction.atomic():
        sql("DROP TRIGGER IF EXISTS injected")
        for table in emptied:
            sql(f"DELETE FROM {table}")
        sql("DELETE FROM sqlite_sequence" + (" WHERE name != 'memory_change'" if _is_served.is_set() else ""))


@contextmanager
def served_across_tests():
    """A service would take a falling count of changes as the sign of an older file, so meanwhile the count goes on."""
    _is_served.set()
    try:
        yield
    finally:
        _is_served.clear()
        database.prepare()
        empty_database()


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


GAINED_FIELDS = {
    "memory.record": {"pinned_at": None, "instruction_files": []},
    "memory.handoff": {"picked_up_in_id": None},
    "memory.capture": {"with_bodies": False},
    "memory.rule": {"blocked_commands": [], "blocked_paths": [], "lifted_until": None},
}
"""An entry that an earlier release wrote lacks these, and means their defaults."""


def replayed():
    """What the journal alone says that `journaled` should be."""
    rows = {}
    # Where two memories have each changed a row, its entries do not follow one from the other.
    forked = {versions.RowName.of(entry) for entry in RowChange.objects.not_erased().filter(follows__isnull=False)}
    for name, history in versions.histories(forked).items():
        if row := history.merged().row:
            rows[name.model, name.key] = row
    for entry in RowChange.objects.not_erased().exclude(uuid__in=[name.uuid for name in forked]).order_by("pk"):
        state = rows.pop((entry.model, entry.key), None)
        assert (state is None) == (entry.before is None), entry
        assert (entry.before or {}).items() <= (state or {}).items(), entry
        if entry.after is not None:
            rows[entry.model, entry.key] = (state or GAINED_FIELDS.get(entry.model, {})) | entry.after
    return rows


def inject(table, *, slowly=False, fails=True):
    """Each insert into the table takes seconds, or fails, as on a struggling disk."""
    if not environment.ON_POSTGRES:
        failure = "SELECT RAISE(ABORT, 'disk trouble'); " * fails
        quick = f"CREATE TRIGGER injected BEFORE INSERT ON {table} BEGIN END"
        return sql((slow_trigger(table) if slowly else quick).removesuffix("END") + f"{failure}END")
    body = "PERFORM pg_sleep(2);" * slowly + "RAISE 'disk trouble';" * fails
    sql(f"CREATE FUNCTION injected() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NEW; END $$")
    table = table.removesuffix("_docsize")
    return sql(f"CREATE TRIGGER injected BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION injected()")


def end_injection():
    sql("DROP FUNCTION injected CASCADE" if environment.ON_POSTGRES else "DROP TRIGGER injected")


@contextmanager
def locked(name=locks.EVERYTHING):
    """Another process is in the middle of a write. Its `rollback` ends that."""
    if not environment.ON_POSTGRES:
        with write_lock(connection.settings_dict["NAME"]) as holder:
            yield holder
        return
    with closing(schema.connect(connection.settings_dict)) as other:
        other.ensure_connection()
        other.connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({locks._key(name)})")
        yield other.connection


def broken_keys():
    """PostgreSQL would have refused them."""
    return [] if environment.ON_POSTGRES else sql("PRAGMA foreign_key_check")
