"""How each job last ended. It is kept in files, so that it can be told even when the database is the trouble."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import location

BACKUP, OFFSITE, HEALTH, RESTORE = "backup", "offsite", "health", "restore"
SWEEP, PRUNE = "close-sessions", "prune-activity"
UPDATE_CHECK, UPDATE = "update-check", "update"

# The names below are not jobs, but facts that are kept in the same way.
LOSS = "loss"
"""An empty database has taken the place of one that had work in it."""
REPLACED = "replaced"
"""An older or another database has taken the memory's place."""
REWOUND = "rewound"
"""A restore has put the whole database back, and not just one project."""
RENUMBERED = "renumbered"
"""Rows got other ids, when this memory joined others."""
PUSHED = "pushed"
"""This result's text is the tag of the database that the off-site copy is of."""


class Result(NamedTuple):
    at: datetime
    is_ok: bool
    text: str


def last(job: str) -> Result | None:
    try:
        saved = json.loads(private_files.read(_file(job)))
        return Result(datetime.fromisoformat(saved["at"]), bool(saved["ok"]), str(saved["text"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def failure(job: str) -> str:
    """Return why the job last failed, or "" if it did not."""
    result = last(job)
    return result.text if result and not result.is_ok else ""


def forget(job: str) -> None:
    private_files.remove(_file(job))


def record(job: str, text: str, *, is_ok: bool = True) -> None:
    """Record how a job ended. The text must quote no record."""
    with suppress(OSError, Refusal):  # A full disk may be the very thing that is to be noted.
        private_files.write(_file(job), json.dumps({"at": timezone.now().isoformat(), "ok": is_ok, "text": text}))


def run_and_record(job: str, work: Callable[[], str]) -> str:
    """Do the work, and record the text that it returns or why it failed."""
    try:
        text = work()
    except Refusal as refusal:
        record(job, str(refusal), is_ok=False)
        raise
    except Exception as error:
        record(job, f"It hit a fault ({type(error).__name__}). logs/flowstate.log has the details.", is_ok=False)
        raise
    record(job, text)
    return text


def _file(job: str) -> Path:
    folder: Path = settings.DATA_FOLDER / "logs" / "jobs"
    # The loss of one database says nothing of another that is named with --db.
    return folder / f"{job}{location.tag() if job in (LOSS, REPLACED) else ''}.json"
