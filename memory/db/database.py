"""What FlowState needs of its database beyond Django's models, whichever engine that is."""

from contextlib import AbstractContextManager
from typing import Protocol

from django.db import DataError, Error, connection
from django.db.models import Model

from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import location, postgres, schema, sqlite

READERS_SECONDS = 30
"""How long compacting waits for readers."""


class Engine(Protocol):
    """What the modules `sqlite` and `postgres` each do in their own way."""

    def prepare(self, *, is_target: bool) -> None: ...

    def exists(self) -> bool:
        """Return False if `prepare` would start a new memory."""

    def applied_migrations(self) -> schema.Migrations: ...

    def shorten_lock_timeout(self) -> None:
        """Make this connection wait only a moment for a lock from now on."""

    def read_snapshot(self) -> AbstractContextManager[None]:
        """Let many reads see one state of the database, without holding up any writer."""

    def compact(self, seconds: float) -> bool: ...
    def highest_key(self, model: type[Model]) -> int: ...

    def skip_keys_to(self, model: type[Model], last: int) -> None:
        """Make sure that the table never hands out a key up to `last` again."""

    def new_keys(self, model: type[Model], count: int) -> list[int]: ...

    def is_disk_trouble(self, error: BaseException) -> bool: ...

    def is_worth_a_retry(self, error: BaseException) -> bool:
        """Return whether the error only means that another transaction was in the way."""


def engine() -> Engine:
    if is_postgres():
        return postgres
    return sqlite


def prepare(*, is_target: bool = False) -> None:
    """Create or migrate the database, or refuse it and say why. Call this before using it.

    `is_target` is for the target of a move, where an empty database is no sign of a loss.
    """
    engine().prepare(is_target=is_target)


def pending_migrations() -> list[str]:
    """Return the migrations that `prepare` would apply, without changing or creating anything."""
    return sorted(".".join(migration) for migration in schema.shipped() - engine().applied_migrations())


def was_replaced() -> bool:
    return not is_postgres() and sqlite.was_replaced()


def checkpoint(*, to_the_end: bool = False) -> None:
    if not is_postgres():
        sqlite.checkpoint(to_the_end=to_the_end)


def find_damage(*, thorough: bool = True) -> str:
    """Return the first fault found, or "". PostgreSQL's files are for its operator to look after."""
    return "" if is_postgres() else sqlite.find_damage(thorough=thorough)


def reserve_keys(model: type[Model], lowest: int, highest: int) -> int:
    """Set a range of keys aside, this very one if it is unused. Return by how much it had to be shifted.

    Call it in a transaction.
    """
    if is_postgres():
        postgres.hold_keys(model)
    shift = max(0, engine().highest_key(model) + 1 - lowest)
    engine().skip_keys_to(model, highest + shift)
    return shift


def has_lost_a_race(error: BaseException) -> bool:
    """Return whether a constraint has caught what the checks would now see too."""
    return postgres.has_lost_a_race(error)


def is_damage(error: BaseException) -> bool:
    return sqlite.is_damage(error)


def is_outage(error: BaseException) -> bool:
    return is_postgres() and postgres.is_outage(error)


def cause(error: BaseException) -> str:
    return postgres.cause(error) if is_postgres() else str(error)


def as_refusal(error: Error) -> Refusal | None:
    """Return a refusal for an error that is no fault of FlowState's, and otherwise None."""
    if isinstance(error, DataError):  # Such as a NUL, which only SQLite takes.
        return Refusal("bad_request", f"The database cannot take that text: {cause(error)}.", "Correct it.")
    if is_outage(error):
        connection.close()
        message = f"The database {location.database_name()} went away: {cause(error)}."
        return Refusal("flowstate_unavailable", message, "Once it is back, see how far this got, and try again.")
    if engine().is_worth_a_retry(error) or has_lost_a_race(error):
        return Refusal("flowstate_timeout", "Another write was in the way, so this one was not saved.", "Try again.")
    if engine().is_disk_trouble(error):
        message = f"The database {location.database_name()} cannot use its disk: {cause(error)}."
        return Refusal("flowstate_unavailable", message, "Make room there. Then see how far this got, and try again.")
    return None


def compact() -> bool:
    """Leave nothing that was deleted in the database's files. Return False if a reader is in the way."""
    return engine().compact(READERS_SECONDS)


def refresh_statistics() -> None:
    """Call this after inserting many rows, or PostgreSQL plans as for empty tables until it has noticed them."""
    if is_postgres():
        postgres.refresh_statistics()
