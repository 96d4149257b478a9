"""The look through the database when FlowState starts. It repairs nothing."""

import threading
from contextlib import suppress

from django.db import connection

from flowstate_site.lib.refusal import Refusal
from memory.db import backup_files, database, job_results, loss

PATIENCE_SECONDS = 0.3
"""How long a brief waits for it. That is enough for all but a very large memory, where the next brief tells."""

_looking: threading.Thread | None = None


def start() -> None:
    global _looking

    def look() -> None:
        with suppress(Refusal):  # Every call is refused in the same words.
            database.prepare()
            check(thorough=bool(job_results.failure(job_results.HEALTH) or job_results.failure(job_results.BACKUP)))
        connection.close()

    thread = threading.Thread(target=look, name="health", daemon=True)
    thread.start()
    _looking = thread


def check(*, thorough: bool = True) -> str:
    """What is wrong and what to do about it, or nothing."""
    damage = " ".join(database.damage(thorough=thorough).split())
    trouble = damage and f"The database is damaged ({damage[:120]}). Nothing was repaired. {backup_files.way_back()}"
    job_results.note(job_results.HEALTH, trouble or "The database is whole.", is_ok=not trouble)
    return trouble


def trouble() -> str:
    """As the last look found it, or that the memory was lost."""
    if _looking:
        _looking.join(PATIENCE_SECONDS)
    return job_results.failure(job_results.HEALTH) or loss.notice()
