"""Which migrations a database has had, and whether this program may use it."""

import io
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command, load_command_class
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from flowstate_site.lib.refusal import Refusal
from memory.models import Format

Migrations = set[tuple[str, str]]

NEW_DATABASE = Path(__file__).with_name("new_database.sql")


def shipped() -> Migrations:
    """Return this program's migrations, by file name alone: loading them would slow every start."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }


def applied() -> Migrations | None:
    """Return the migrations that the database has had, or None if it is another program's."""
    if not (tables := connection.introspection.table_names()):
        return set()
    if Format._meta.db_table not in tables:
        return None
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def check_version(name: object) -> None:
    needed = Format.objects.values_list("oldest_reader", flat=True).first()
    if needed and is_newer(needed, than=settings.VERSION):
        raise Refusal(
            "flowstate_unavailable",
            f"{name} needs FlowState {needed} or later, and this is {settings.VERSION}. It was left as it is.",
            "Update FlowState.",
        )


def is_newer(version: str, than: str) -> bool:
    return [*map(int, version.split("."))] > [*map(int, than.split("."))]


def lay_out_new() -> None:
    """Give an empty SQLite file what the migrations would, which take seconds. A test holds the two equal."""
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in NEW_DATABASE.read_text(encoding="utf-8").split(";\n"):
            cursor.execute(statement)
        # Roll back if the script names migrations that an older library lacks. The migrations then do the work.
        transaction.set_rollback(bool((applied() or set()) - shipped()))


def migrate() -> None:
    # One transaction around them all. Left to itself, Django may commit a migration and only then record it, and a
    # process killed in between leaves a database that never migrates again. SQLite lets foreign key checks be
    # switched off only outside a transaction; each migration still verifies the keys when it ends.
    with connection.constraint_checks_disabled(), transaction.atomic():
        # Load Django's own command, since ours of that name leads here.
        command = load_command_class("django.core", "migrate")
        call_command(command, interactive=False, verbosity=0, skip_checks=True, stdout=io.StringIO())


def connect(database: dict[str, Any]) -> BaseDatabaseWrapper:
    """Connect to another database than the one in use."""
    return ConnectionHandler({DEFAULT_DB_ALIAS: database}).create_connection(DEFAULT_DB_ALIAS)


def in_use() -> BaseDatabaseWrapper:
    """Return the connection that `django.db.connection` stands for just now."""
    return connections[DEFAULT_DB_ALIAS]


@contextmanager
def using(other: BaseDatabaseWrapper) -> Iterator[None]:
    """Make every model read and write through another connection, in this thread."""
    usual = in_use()
    connections[DEFAULT_DB_ALIAS] = other
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = usual
