"""The test process's own database, seen from below."""

from django.apps import apps
from django.db import connection, transaction


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def tables():
    return [model._meta.db_table for model in apps.get_models()] + ["memory_search"]


def everything():
    return {table: sql(f"SELECT * FROM {table}") for table in tables()}


def empty_database():
    """Django's own flush knows nothing of the search index, and takes ten times as long."""
    with transaction.atomic():
        sql("DROP TRIGGER IF EXISTS injected")
        for table in [*tables(), "sqlite_sequence"]:
            if table != "memory_format":
                sql(f"DELETE FROM {table}")
