"""What is done to a database of ours when a process first opens it, on either engine."""

from contextlib import suppress

from flowstate_site.lib import control
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import backup_files, schema


def bring_up_to_date(applied: schema.Migrations) -> None:
    if not applied and not is_postgres():
        schema.lay_out_new()
    if schema.shipped() - (applied or schema.applied() or set()):
        if applied:
            _stop_an_older_service()
            backup_files.safety_copy("before-migration")
        schema.migrate()


def _stop_an_older_service() -> None:
    """Stop a service that an app started from older code, which would go on writing rows in their old form."""
    if control.is_outdated(control.published()):
        with suppress(Refusal):  # If it does not answer, another program has taken over a dead service's port.
            control.stop()
