"""What is done to a database of ours when a process first opens it, on either engine."""

from identity.engine import is_postgres
from memory.safekeeping import backups, offsite, results, schema

LOST = "The database was missing or empty, and a new one has been started. Nothing is backed up or pruned for now."
START_ANEW = "If that was meant: `flowstate backup --start-anew`."


def bring_up_to_date(applied: schema.Migrations, *, is_target: bool) -> None:
    if not (applied or is_target) and (backups.newest_good() or offsite.is_on()):
        results.note(results.LOSS, f"{LOST} {backups.way_back()} {START_ANEW}", is_ok=False)
    if not applied and not is_postgres():
        schema.lay_out_new()
    if schema.shipped() - (applied or schema.applied() or set()):
        if applied:
            backups.safety_copy("before-migration")
        schema.migrate()
