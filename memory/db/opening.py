"""What is done to a database of ours when a process first opens it, on either engine."""

from flowstate_site.lib.db.engine import is_postgres
from memory.db import backup_files, schema


def bring_up_to_date(applied: schema.Migrations) -> None:
    if not applied and not is_postgres():
        schema.lay_out_new()
    if schema.shipped() - (applied or schema.applied() or set()):
        if applied:
            backup_files.safety_copy("before-migration")
        schema.migrate()
