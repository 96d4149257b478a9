"""Scheduled work: django-q2's schedules and task records, run on one thread.

Its own cluster would cost five more processes. Its `sync` mode is no substitute either, because there one failing job
rolls back the schedules of all the others.
"""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import time, timedelta
from types import SimpleNamespace

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from flowstate_site.lib import options, permissions
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import watchers
from flowstate_site.updates import releases
from identity import activity, shared_rates
from memory.backups import health, routine, schedule
from memory.db import backup_files, database, job_results
from memory.db.job_results import PRUNE, SWEEP
from memory.journal import repeats
from memory.work import sessions
from relay.device import renewal, transparency
from relay.oauth import clients
from review import batches, cleanup, summaries
from review.erasing import erase

logger = logging.getLogger(__name__)

FIRST_ROUND_SECONDS = 5
"""Long enough to stay out of the way of the call that started this process."""
LAST_BACKUP_SECONDS = 5
"""How long a process that has been told to stop waits for its last backup."""


at_work = threading.Event()
"""While it is set, an idle service stays up."""


def _sweep() -> None:
    def work() -> str:
        repeats.prune()
        return f"Closed {sessions.sweep()}, and saw to {summaries.queue_due() + cleanup.withdraw_moot()} review items."

    job_results.of(SWEEP, work)


def _prune() -> None:
    def work() -> str:
        rows = activity.prune() + sessions.prune() + batches.prune() + clients.prune() + shared_rates.prune()
        return f"Removed {rows:,} old rows of the logs, and {backup_files.prune():,} old copies."

    job_results.of(PRUNE, work)


def _back_up() -> None:
    if not schedule.is_on():
        return
    at = options.BACKUP_TIME.get()
    if (at and routine.nightly(time(*at))) or routine.back_up_if_changed():
        permissions.close_our_own()  # What cannot be closed was warned of at the start.
    routine.push_if_behind()


JOBS: dict[str, tuple[Callable[[], object], timedelta]] = {
    SWEEP: (_sweep, timedelta(minutes=1)),
    "finish-erasing": (erase.finish, timedelta(minutes=10)),
    # These look for themselves whether their day has come, since other processes do their work too.
    job_results.BACKUP: (_back_up, timedelta(minutes=1)),
    job_results.UPDATE_CHECK: (releases.check_if_due, timedelta(hours=1)),
    renewal.JOB: (renewal.renew_if_due, timedelta(minutes=5)),
    transparency.JOB: (transparency.check_if_due, timedelta(minutes=10)),
    PRUNE: (_prune, timedelta(days=1)),
}
FOR_THE_DATABASE = (SWEEP, PRUNE)
"""On PostgreSQL only these are scheduled, and any server does them. The others are about a machine's own files."""
FOR_EACH_MACHINE = {name: job for name, job in JOBS.items() if name not in FOR_THE_DATABASE} | {
    "close-dead-windows": (sessions.close_those_over, timedelta()),
    "prune-copies": (backup_files.prune, timedelta(days=1)),
}


def run(name: str) -> bool:
    """No error goes on to django-q2, which would store its words, and those may be a record's."""
    at_work.set()
    try:
        (JOBS | FOR_EACH_MACHINE)[name][0]()
    except Refusal as refusal:
        logger.warning("The job %s was refused (%s).", name, refusal.code)
        return False
    except Exception:
        logger.exception("The job %s failed.", name)
        return False
    finally:
        at_work.clear()
    return True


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
    health.start()
    watchers.start(stop)
    return stop


def back_up_before_exit() -> None:
    """A short visit may be over before any round has seen its work. A copy that is cut off does no harm."""

    def work() -> None:
        try:
            if not database.was_replaced() and schedule.is_on():
                routine.back_up_if_changed()
        except Exception:
            logger.exception("The last backup failed.")
        finally:
            connection.close()

    thread = threading.Thread(target=work, name="last backup", daemon=True)
    thread.start()
    thread.join(LAST_BACKUP_SECONDS)


def run_due(*, sweep_every: timedelta = timedelta(minutes=1)) -> None:
    """Safe in several processes at once: each job that is due runs in just one of them."""
    database.prepare()
    tend_schedules(sweep_every)
    if options.JOBS.get():
        _run_scheduled()
        if not is_postgres():
            run(job_results.BACKUP)  # In every round, since this process may not live until its schedule comes round.
    for name, (_, period) in FOR_EACH_MACHINE.items() if is_postgres() else ():
        last = job_results.last(f"{name}-begun")
        if not (last and timedelta() <= timezone.now() - last.at < period):
            job_results.note(f"{name}-begun", "")
            run(name)


def _run_scheduled() -> None:
    # Imported here, off the path of a process that is starting.
    from django_q.brokers import get_broker
    from django_q.monitor import monitor
    from django_q.scheduler import scheduler
    from django_q.signing import SignedPackage
    from django_q.worker import worker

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


@locks.holding("schedules")
def tend_schedules(sweep_every: timedelta = timedelta(minutes=1)) -> None:
    from django_q.models import Schedule

    now = timezone.now()
    due = now - timedelta(seconds=1)
    if is_postgres():
        Schedule.objects.filter(name__in=FOR_EACH_MACHINE).delete()  # They have come along with a move.
    for name in FOR_THE_DATABASE if is_postgres() else JOBS:
        period = JOBS[name][1]
        every = {"schedule_type": Schedule.MINUTES, "minutes": period // timedelta(minutes=1), "next_run": due}
        Schedule.objects.get_or_create(name=name, defaults={"func": f"{__name__}.run", "args": repr(name), **every})
    # A row holds the dotted path of `run`, which an earlier release had in another module.
    Schedule.objects.filter(name__in=JOBS).exclude(func=f"{__name__}.run").update(func=f"{__name__}.run")
    # django-q2 counts through every missed minute under the write lock, and knows no period shorter than one.
    late = Q(next_run__lt=now - timedelta(hours=1)) | Q(next_run__gt=now + timedelta(days=1))
    Schedule.objects.filter(late | Q(name=SWEEP) if sweep_every < JOBS[SWEEP][1] else late).update(next_run=due)
