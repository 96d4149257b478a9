"""PostgreSQL's sequences, which hand out keys and numbers without making anyone wait."""

from typing import Any

from django.db import connection, transaction


def next_of(sequence: str, count: int) -> list[int]:
    return list(ask("SELECT array_agg(nextval(%s)) FROM generate_series(1, %s)", sequence, count))


def last_of(sequence: str) -> int:
    return int(ask(f"SELECT last_value - (NOT is_called)::int FROM {sequence}"))


def hold(sequence: str) -> None:
    """No other transaction draws from it until this one ends. ALTER is the only way to lock one."""
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER SEQUENCE {sequence} INCREMENT BY 1")


def skip_to(sequence: str, last: int) -> None:
    """Never back."""
    if last > last_of(sequence):
        with transaction.atomic():
            hold(sequence)
            ask("SELECT setval(%s, %s)", sequence, max(last, last_of(sequence)))


def ask(query: str, *values: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return cursor.fetchone()[0]
