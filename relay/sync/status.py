"""How sync last went. It is light to import, since every brief reads it."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies, seat

STOPPED, PAUSED, FAILED = "sync_stopped", "sync_paused", "sync_failed"
FAILURES_WORTH_TELLING = 3
WAIT_WORTH_TELLING = timedelta(hours=1)
SET_ASIDE = "Tell the user: sync has set one of their projects aside. `flowstate sync status` says how to get it back."


class Status(NamedTuple):
    tried_at: datetime
    complete_at: datetime | None
    """When this computer last had all that the others had sent."""
    failing_since: datetime | None
    trouble: str
    """Why the last round failed, or what it waits for. It quotes no record."""
    notes: list[str]
    """The files on the carrier that were passed over, and other things worth knowing."""
    code: str
    """The code of the refusal that ended the last round. A round that only waits for a file has none."""
    failures: int
    """How many rounds in a row have failed."""

    @property
    def is_worth_telling(self) -> bool:
        """Whether the trouble is more than a missed round, or a file that is still on its way."""
        if self.failing_since is None:
            return False
        has_waited_long = not self.code and self.tried_at - self.failing_since >= WAIT_WORTH_TELLING
        return has_waited_long or self.code in (STOPPED, PAUSED) or self.failures >= FAILURES_WORTH_TELLING


def last() -> Status | None:
    try:
        saved = json.loads(private_files.read(_file()))
        times = (saved[name] and datetime.fromisoformat(saved[name]) for name in Status._fields[:3])
        return Status._make([*times, *(saved[name] for name in Status._fields[3:])])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def record(trouble: str, notes: list[str], code: str = "") -> None:
    now, earlier = timezone.now(), last()
    if trouble:
        since = (earlier and earlier.failing_since) or now
        failures = (earlier.failures if earlier else 0) + 1 if code else 0
        status = Status(now, earlier and earlier.complete_at, since, trouble, notes, code, failures)
    else:
        status = Status(now, now, None, "", notes, "", 0)
    with suppress(OSError, Refusal):  # A full disk may be the very thing that is to be noted.
        private_files.write(_file(), json.dumps(status._asdict(), default=datetime.isoformat))


def warning() -> str:
    """Return the brief's line, or "". It has none of `trouble`, which quotes git and other computers."""
    status = last() if seat.current() is not None else None
    if not (status and status.failing_since and status.is_worth_telling):
        return SET_ASIDE if status and copies.set_aside_files() else ""
    since = timezone.localtime(status.failing_since)
    states = {STOPPED: "has stopped", PAUSED: "is paused until FlowState is updated here"}
    return line(states.get(status.code, f"has been failing since {since:%b} {since.day}, {since:%H:%M}"))


def line(state: str) -> str:
    return f"Tell the user: sync {state}, so their other computers' work may be missing. See `flowstate sync status`."


def _file() -> Path:
    return seat.sync_folder() / "status.json"
