"""How sync last went. It is light to import, since every brief reads it."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import seat


class Status(NamedTuple):
    tried_at: datetime
    complete_at: datetime | None
    """When this computer last had all that the others had sent."""
    failing_since: datetime | None
    trouble: str
    """Why the last round failed, or what it waits for. It quotes no record."""
    notes: list[str]
    """The files on the carrier that were passed over, and other things worth knowing."""


def last() -> Status | None:
    try:
        saved = json.loads(private_files.read(_file()))
        times = (saved[name] and datetime.fromisoformat(saved[name]) for name in Status._fields[:3])
        return Status._make([*times, saved["trouble"], saved["notes"]])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def record(trouble: str, notes: list[str]) -> None:
    now, earlier = timezone.now(), last()
    if trouble:
        status = Status(
            now, earlier and earlier.complete_at, (earlier and earlier.failing_since) or now, trouble, notes
        )
    else:
        status = Status(now, now, None, "", notes)
    with suppress(OSError, Refusal):  # A full disk may be the very thing that is to be noted.
        private_files.write(_file(), json.dumps(status._asdict(), default=datetime.isoformat))


def _file() -> Path:
    return seat.sync_folder() / "status.json"
