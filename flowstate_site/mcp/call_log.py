"""What a call leaves behind besides its work: a line in the activity log, and a sign of life for its session.

A write does both in its own transaction. A read must answer while the database is locked, so its entry waits here for
a moment and is saved with others. So do the counts of what a call or a hook has put before a model.
"""

import logging
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from django.conf import settings
from django.db import DatabaseError, transaction
from django.utils import timezone

from flowstate_site.lib import presence
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import workers
from flowstate_site.mcp.calls import Answer
from identity.actor import Actor
from identity.models import Activity, Author
from memory import journal
from memory.db import bulk, database
from memory.models import Project, Reason
from memory.recall.brief import Visit
from memory.work import sessions, usage_log, visits
from review import summaries

logger = logging.getLogger(__name__)

DELAY_SECONDS = 1
VISIT_SECONDS = 0.5
"""How long a brief waits for the write lock before it does without its session's lines."""


@dataclass
class Entry:
    actor: Actor
    project: Project | None = None
    at: datetime = field(default_factory=timezone.now)
    is_saved: bool = False
    opens_session: bool = True

    def as_activity(self, answer: Answer) -> Activity:
        return Activity(
            at=self.at,
            window=self.actor.window,
            tool=self.actor.tool,
            project=self.project.uuid if self.project else None,
            wrote=answer.wrote,
            error=answer.code,
            milliseconds=max(0, round((timezone.now() - self.at).total_seconds() * 1000)),
            records=", ".join(answer.receipt.saved if answer.receipt else answer.read),
        )


# Bounded, in case the database stays locked for long: the oldest lines of a log are what can best be spared.
_waiting: deque[tuple[Entry, Activity]] = deque(maxlen=5_000)
_uncounted: deque[usage_log.Given] = deque(maxlen=5_000)
_flush_is_due = threading.Lock()


def save_now(entry: Entry, answer: Answer) -> None:
    activity = entry.as_activity(answer)
    if answer.wrote and answer.receipt:
        activity.author = answer.receipt.change.author
    else:
        activity.author = Author.objects.for_actor(entry.actor)
    activity.save()


def save_soon(entry: Entry, answer: Answer) -> None:
    _waiting.append((entry, entry.as_activity(answer)))
    _flush_soon()


def count_soon(entry: Entry, reason: Reason, answer: Answer, files: Mapping[str, str] | None = None) -> None:
    """Count an answer that a model has been given, with the records that it has `read`."""
    size = len(answer.text.encode(errors="replace"))
    _uncounted.append(usage_log.Given(entry.actor, entry.project, reason, size, answer.read, files or {}))
    _flush_soon()


def _flush_soon() -> None:
    if _flush_is_due.acquire(blocking=False):
        timer = threading.Timer(DELAY_SECONDS, _flush_when_due)
        timer.daemon = True
        timer.start()


def flush_before_exit() -> None:
    """Save what waits, in a process that ends after one call. It gives up soon: an app is waiting for the exit."""
    if _waiting or _uncounted:
        database.engine().shorten_lock_timeout()
        _flush("")


def flush(*, ending: str = "") -> Future[None]:
    """Save what waits and then close the sessions of the window that is `ending`."""
    return workers.Job(lambda job: _flush(ending), workers.chores).future


def record_visit(project: Project, actor: Actor, folder: str) -> Visit:
    """Note that a brief is read, and return its news. If the database is busy, the news keeps for the next brief."""

    def note(job: workers.Job[Visit]) -> Visit:
        job.check_wanted()
        database.prepare()
        with locks.one_commit():
            with transaction.atomic(savepoint=False):
                locks.wait_at_most(2 * VISIT_SECONDS)  # Later, the caller has given up and waiting only ties a thread.
                locks.hold_projects(project.pk)
                job.begin()
                noted = visits.record_visit(project, actor, folder)
            summaries.queue_due()
            return noted

    job = workers.Job(note, workers.writers)
    wait([job.future], VISIT_SECONDS)
    if not job.future.done() and job.give_up():
        return Visit()
    try:
        return job.future.result()
    except (DatabaseError, Refusal):  # A full disk must not keep the brief from being read.
        logger.exception("Could not note a visit.")
        return Visit()


def _flush_when_due() -> None:
    _flush_is_due.release()
    if _waiting or _uncounted:
        flush()


def _flush(ending: str) -> None:
    batch = [_waiting.popleft() for _ in range(len(_waiting))]
    given = [_uncounted.popleft() for _ in range(len(_uncounted))]
    # A shim that is still there has only lost its connection, and will be back.
    if ending and presence.is_held(settings.PRESENCE_FOLDER / ending):
        ending = ""
    if not (batch or given or ending):
        return
    try:
        database.prepare()
        with locks.one_commit():
            _keep_sessions_alive(batch)
            if ending:
                sessions.close_window(ending)
            summaries.queue_due()
            with transaction.atomic():  # These come last, since they are the only steps that must not be done twice.
                usage_log.count(given)
                _save(batch)
    except (DatabaseError, Refusal) as error:
        # The entries go with the next flush, and the sweep finds the sessions.
        _waiting.extendleft(reversed(batch))
        _uncounted.extendleft(reversed(given))
        logger.warning("Could not save the activity log: %s", database.cause(error))


def _save(batch: list[tuple[Entry, Activity]]) -> None:
    author_for = cache(Author.objects.for_actor)
    for entry, activity in batch:
        activity.pk = None  # A flush whose commit failed has given it one, which another row may have by now.
        activity.author = author_for(entry.actor)
    bulk.insert([activity for _, activity in batch])


def _keep_sessions_alive(batch: list[tuple[Entry, Activity]]) -> None:
    last_calls = {(entry.actor.window, entry.project): entry for entry, _ in batch if entry.opens_session}
    for (_, project), entry in last_calls.items():
        if project:
            with journal.lock(project):
                sessions.touch_late(project, entry.actor, at=entry.at)
