"""What FlowState needs of its database beyond Django's models, whichever engine that is."""

from contextlib import AbstractContextManager

from django.db import DataError, Error, connection
from django.db.models import Model

from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import location, postgres, schema, sqlite

READERS_SECONDS = 30
"""How long compacting waits for readers."""


def prepare(*, is_target: bool = False) -> None:
    """Call this before using it. It creates or migrates the database, or refuses it and says why.

    That the target of a move is empty is no sign of a loss.
    """
    (postgres.prepare if is_postgres() else sqlite.prepare)(is_target=is_target)


def exists() -> bool:
    """False if `prepare` would start a new memory."""
    return bool(postgres.applied_migrations()) if is_postgres() else location.database_file().exists()


def pending_migrations() -> list[str]:
    """It changes nothing, and creates no database."""
    applied = (postgres.applied_migrations if is_postgres() else sqlite.applied_migrations)()
    return sorted(".".join(migration) for migration in schema.shipped() - applied)


def was_replaced() -> bool:
    return not is_postgres() and sqlite.was_replaced()


def checkpoint(*, to_the_end: bool = False) -> None:
    if not is_postgres():
        sqlite.checkpoint(to_the_end=to_the_end)


def be_impatient() -> None:
    """From now on, this connection waits only a moment for a lock."""
    (postgres.be_impatient if is_postgres() else sqlite.be_impatient)()


def damage(*, thorough: bool = True) -> str:
    """The first fault that is found, or "". PostgreSQL's files are for its operator to look after."""
    return "" if is_postgres() else sqlite.damage(thorough=thorough)


def one_state() -> AbstractContextManager[None]:
    """For many reads that have to agree. It holds no writer up."""
    return (postgres.one_state if is_postgres() else sqlite.one_state)()


def highest_key(model: type[Model]) -> int:
    """The highest that the table has ever handed out."""
    return (postgres.highest_key if is_postgres() else sqlite.highest_key)(model)


def reserve_keys(model: type[Model], lowest: int, highest: int) -> int:
    """Set as many aside, these very ones if they are unused. Returns by how much they had to be shifted.

    Call it in a transaction.
    """
    if is_postgres():
        postgres.hold_keys(model)
    shift = max(0, highest_key(model) + 1 - lowest)
    skip_keys_to(model, highest + shift)
    return shift


def skip_keys_to(model: type[Model], last: int) -> None:
    if last > highest_key(model):
        (postgres.skip_keys_to if is_postgres() else sqlite.skip_keys_to)(model, last)


def new_keys(model: type[Model], count: int) -> list[int]:
    """For rows that this transaction is about to insert."""
    return (postgres.new_keys if is_postgres() else sqlite.new_keys)(model, count)


def is_worth_a_retry(error: BaseException) -> bool:
    """Whether the error only means that another transaction was in the way."""
    return (postgres.is_worth_a_retry if is_postgres() else sqlite.is_worth_a_retry)(error)


def has_lost_a_race(error: BaseException) -> bool:
    """Whether a constraint has caught what the checks would now see too."""
    return is_postgres() and postgres.has_lost_a_race(error)


def is_damage(error: BaseException) -> bool:
    return sqlite.is_damage(error)


def is_outage(error: BaseException) -> bool:
    return is_postgres() and postgres.is_outage(error)


def cause(error: BaseException) -> str:
    return postgres.cause(error) if is_postgres() else str(error)


def as_refusal(error: Error) -> Refusal | None:
    """For one that is no fault of FlowState's."""
    if isinstance(error, DataError):  # Such as a NUL, which only SQLite takes.
        return Refusal("bad_request", f"The database cannot take that text: {cause(error)}.", "Correct it.")
    if is_outage(error):
        connection.close()
        message = f"The database {location.database_name()} went away: {cause(error)}."
        return Refusal("flowstate_unavailable", message, "Once it is back, see how far this got, and try again.")
    if is_worth_a_retry(error) or has_lost_a_race(error):
        return Refusal("flowstate_timeout", "Another write was in the way, so this one was not saved.", "Try again.")
    return None


def compact() -> bool:
    """Leave nothing that was deleted in its files. False if a reader is in the way."""
    return (postgres.compact if is_postgres() else sqlite.compact)(READERS_SECONDS)


def refresh_statistics() -> None:
    """After a great many new rows. PostgreSQL would plan as for empty tables until it has noticed them."""
    if is_postgres():
        postgres.refresh_statistics()
