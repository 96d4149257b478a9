"""PostgreSQL's sequences, which hand out keys and numbers without making anyone wait."""

from typing import Any

from django.db import connection, transaction


def next_of(sequence: str, count: int) -> list[int]:
    return list(fetch_value("SELECT array_agg(nextval(%s)) FROM generate_series(1, %s)", sequence, count))


def last_of(sequence: str) -> int:
    return int(fetch_value(f"SELECT last_value - (NOT is_called)::int FROM {sequence}"))


def hold(sequence: str) -> None:
    """Keep other transactions from drawing from the sequence until this one ends. Only ALTER can lock a sequence."""
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER SEQUENCE {sequence} INCREMENT BY 1")


def skip_to(sequence: str, last: int) -> None:
    """Move the sequence forward to `last`. It never moves back."""
    if last > last_of(sequence):
        with transaction.atomic():
            hold(sequence)
            fetch_value("SELECT setval(%s, %s)", sequence, max(last, last_of(sequence)))


def fetch_value(query: str, *values: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return cursor.fetchone()[0]
