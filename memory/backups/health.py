"""The check of the database when FlowState starts. It repairs nothing."""

import threading
from contextlib import suppress

from django.db import connection

from flowstate_site.lib.refusal import Refusal
from memory.db import backup_files, database, job_results, loss

PATIENCE_SECONDS = 0.3
"""How long a brief waits for the check. That suits all but a very large memory, where the next brief tells."""

_thread: threading.Thread | None = None


def start() -> None:
    global _thread

    def run_check() -> None:
        with suppress(Refusal):  # If the database cannot be opened, every call reports that by itself.
            database.prepare()
            check(thorough=bool(job_results.failure(job_results.HEALTH) or job_results.failure(job_results.BACKUP)))
        connection.close()

    thread = threading.Thread(target=run_check, name="health", daemon=True)
    thread.start()
    _thread = thread


def check(*, thorough: bool = True) -> str:
    """Check the database. Return what is wrong and what to do about it, or ""."""
    damage = " ".join(database.find_damage(thorough=thorough).split())
    if not damage:
        job_results.record(job_results.HEALTH, "The database is whole.")
        return ""
    message = f"The database is damaged ({damage[:120]}). Nothing was repaired. {backup_files.restore_advice()}"
    job_results.record(job_results.HEALTH, message, is_ok=False)
    return message


def trouble() -> str:
    """Return the damage that the last check found, or else the notice of a loss, or ""."""
    if _thread:
        _thread.join(PATIENCE_SECONDS)
    return job_results.failure(job_results.HEALTH) or loss.notice()
