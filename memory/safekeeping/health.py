"""The look through the database when FlowState starts. It repairs nothing."""

import threading
from contextlib import suppress

from django.db import connection

from identity.refusal import Refusal
from memory.safekeeping import backups, database, loss, results

PATIENCE_SECONDS = 0.3
"""How long a brief waits for it. That is enough for all but a very large memory, where the next brief tells."""

_looking: threading.Thread | None = None


def start() -> None:
    global _looking

    def look() -> None:
        with suppress(Refusal):  # Every call is refused in the same words.
            database.prepare()
            check(thorough=bool(results.failure(results.HEALTH) or results.failure(results.BACKUP)))
        connection.close()

    thread = threading.Thread(target=look, name="health", daemon=True)
    thread.start()
    _looking = thread


def check(*, thorough: bool = True) -> str:
    """What is wrong and what to do about it, or nothing."""
    damage = " ".join(database.damage(thorough=thorough).split())
    trouble = damage and f"The database is damaged ({damage[:120]}). Nothing was repaired. {backups.way_back()}"
    results.note(results.HEALTH, trouble or "The database is whole.", is_ok=not trouble)
    return trouble


def trouble() -> str:
    """As the last look found it, or that the memory was lost."""
    if _looking:
        _looking.join(PATIENCE_SECONDS)
    return results.failure(results.HEALTH) or loss.notice()
