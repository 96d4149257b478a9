"""Which database engine is in use."""

from django.db import connection


def is_postgres() -> bool:
    return connection.vendor == "postgresql"
