"""Scheduled work: django-q2's schedules and task records, run on one thread.

Its own cluster would cost five more processes. Its `sync` mode is no substitute either, because there one failing job
rolls back the schedules of all the others.
"""

import logging
import queue
import threading
from contextlib import nullcontext
from datetime import timedelta
from types import SimpleNamespace

from django.db import connection, transaction
from django.utils import timezone

from flowstate_site.runtime import options, watchers
from identity import activity
from memory.safekeeping import database
from memory.work import sessions
from review import batches, summaries, tidying

logger = logging.getLogger(__name__)

FIRST_ROUND_SECONDS = 5
"""Long enough to stay out of the way of the call that started this process."""

SWEEP = "close-sessions"
SCHEDULES = {
    SWEEP: (f"{__name__}.sweep", timedelta(minutes=1)),
    "prune-activity": (f"{__name__}.prune", timedelta(days=1)),
}


def sweep() -> int:
    return sessions.sweep() + summaries.queue_due() + tidying.withdraw_moot()


def prune() -> int:
    return activity.prune() + sessions.prune() + batches.prune()


def start() -> threading.Event:
    """Run what is due, and the watchers, from now on until the event that this returns is set."""
    stop, seconds = threading.Event(), options.REAP_SECONDS.get()

    def loop() -> None:
        pause = min(seconds, FIRST_ROUND_SECONDS)
        while not stop.wait(pause):
            pause = seconds
            try:
                run_due(sweep_every=timedelta(seconds=seconds))
                database.checkpoint()
            except Exception:
                logger.exception("A round of scheduled jobs failed.")
            finally:
                connection.close()

    threading.Thread(target=loop, name="jobs", daemon=True).start()
    watchers.start(stop)
    return stop


def run_due(*, sweep_every: timedelta = timedelta(minutes=1)) -> None:
    """Safe in several processes at once: each job that is due runs in just one of them."""
    # Imported here, off the path of a process that is starting.
    from django_q.brokers import get_broker
    from django_q.monitor import monitor
    from django_q.scheduler import scheduler
    from django_q.signing import SignedPackage
    from django_q.worker import worker

    database.prepare()
    _tend_schedules(sweep_every)
    broker = get_broker()
    scheduler(broker)
    while broker.queue_size():
        for ticket, package in broker.dequeue() or ():
            waiting: queue.Queue[object] = queue.Queue()
            finished: queue.Queue[object] = queue.Queue()
            try:
                waiting.put({**SignedPackage.loads(package), "ack_id": ticket})
            except Exception:  # Signed with another data folder's key. Its schedule will come round again.
                logger.exception("Dropped a queued job that cannot be read.")
                broker.fail(ticket)
                continue
            waiting.put("STOP")
            worker(waiting, finished, SimpleNamespace(value=-1, get_lock=nullcontext))
            finished.put("STOP")
            monitor(finished, broker)


@transaction.atomic
def _tend_schedules(sweep_every: timedelta) -> None:
    from django_q.models import Schedule

    now = timezone.now()
    due = now - timedelta(seconds=1)
    for name, (function, period) in SCHEDULES.items():
        every = {"schedule_type": Schedule.MINUTES, "minutes": period // timedelta(minutes=1), "next_run": due}
        Schedule.objects.get_or_create(name=name, defaults={"func": function, **every})
    # django-q2 counts through every missed minute under the write lock, and knows no period shorter than one.
    late = Schedule.objects.filter(name=SWEEP)
    if sweep_every >= SCHEDULES[SWEEP][1]:
        late = late.filter(next_run__lt=now - timedelta(hours=1))
    late.update(next_run=due)
