"""The scheduled jobs, which run on one thread of the service.

Their times are django-q2's `Schedule` rows, so that its `qcluster` can take them over. That is not the default, because
a cluster costs five more processes.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from datetime import time, timedelta
from time import monotonic
from typing import NamedTuple

from django.db import connection
from django.db.models import Q
from django.utils import timezone
from django_q.models import Schedule

from flowstate_site.lib import options, permissions
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import watchers
from flowstate_site.updates import releases
from identity import activity, shared_rates
from memory.backups import health, retention, routine, schedule
from memory.db import database, job_results
from memory.db.job_results import PRUNE, SWEEP
from memory.journal import repeats
from memory.work import sessions, usage_log
from relay.device import renewal, transparency
from relay.oauth import clients
from relay.sync.background import SYNCER
from review import cleanup, summaries
from review.erasing import erase
from review.imports import batches

logger = logging.getLogger(__name__)

FIRST_ROUND_SECONDS = 5
"""The first round waits long enough to stay out of the way of the call that started this process."""
LAST_WORK_SECONDS = 5
"""How long a process that has been told to stop waits for its last backup and sync."""


at_work = threading.Event()
"""While this event is set, an idle service stays up."""


def _sweep() -> None:
    def work() -> str:
        repeats.prune()
        closed = sessions.sweep()
        items = summaries.queue_due() + summaries.lapse_old() + cleanup.withdraw_moot()
        return f"Sessions closed: {closed}. Review items queued or withdrawn: {items}."

    job_results.run_and_record(SWEEP, work)


def _prune() -> None:
    def work() -> str:
        rows = activity.prune() + sessions.prune() + batches.prune() + clients.prune() + shared_rates.prune()
        rows += usage_log.prune()
        return f"Removed {rows:,} old rows of the logs, and {retention.prune():,} old copies."

    job_results.run_and_record(PRUNE, work)


def _back_up() -> None:
    if not schedule.is_on():
        return
    at = options.BACKUP_TIME.get()
    if (at and routine.nightly(time(*at))) or routine.back_up_if_changed():
        permissions.close_our_own()  # What cannot be closed was warned of at the start.
    routine.push_if_behind()


class Job(NamedTuple):
    work: Callable[[], object]
    period: timedelta


JOBS = {
    SWEEP: Job(_sweep, timedelta(minutes=1)),
    "finish-erasing": Job(erase.finish, timedelta(minutes=10)),
    # The next four check for themselves whether their day has come, since other processes do their work too.
    job_results.BACKUP: Job(_back_up, timedelta(minutes=1)),
    job_results.UPDATE_CHECK: Job(releases.check_if_due, timedelta(hours=1)),
    renewal.JOB: Job(renewal.renew_if_due, timedelta(minutes=5)),
    transparency.JOB: Job(transparency.check_if_due, timedelta(minutes=10)),
    PRUNE: Job(_prune, timedelta(days=1)),
}
FOR_THE_DATABASE = (SWEEP, PRUNE)
"""On PostgreSQL only these have a schedule row, and any server runs them. The others concern a machine's own files."""
FOR_EACH_MACHINE = {name: job for name, job in JOBS.items() if name not in FOR_THE_DATABASE} | {
    "close-dead-windows": Job(sessions.close_expired, timedelta()),
    "prune-copies": Job(retention.prune, timedelta(days=1)),
}


def run(name: str) -> bool:
    """Run a job, and return whether it worked. Under `qcluster` an error's text would be stored, so none escapes."""
    at_work.set()
    try:
        (JOBS | FOR_EACH_MACHINE)[name].work()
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
    """Run what is due, the watchers and sync, from now on until the event that this returns is set."""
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
    SYNCER.start(stop)
    return stop


def finish_before_exit() -> None:
    """Back up and send what a short visit wrote, which no round may have seen. It does no harm to cut either off."""

    def back_up() -> None:
        if schedule.is_on():
            routine.back_up_if_changed()

    def attempt(name: str, work: Callable[[], None]) -> None:
        try:
            if not database.was_replaced():
                work()
        except Exception:
            logger.exception("The last %s failed.", name)
        finally:
            connection.close()

    deadline = monotonic() + LAST_WORK_SECONDS
    threads = [
        threading.Thread(target=attempt, args=[name, work], name=f"last {name}", daemon=True)
        for name, work in [("backup", back_up), ("sync", SYNCER.finish)]
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - monotonic()))


def run_due(*, sweep_every: timedelta = timedelta(minutes=1)) -> None:
    """Run each job that is due. Several processes may call this at once, and each job runs in just one of them."""
    database.prepare()
    update_schedules()
    if options.JOBS.get():
        for name in _scheduled_names():
            period = min(sweep_every, JOBS[name].period) if name == SWEEP else JOBS[name].period
            # The backup runs in every round, since this process may not live until its schedule comes round.
            if name == job_results.BACKUP or _claim(name, period):
                run(name)
    if is_postgres():
        _run_this_machines_jobs()


@locks.atomic_with("schedules")
def update_schedules() -> None:
    """Give every scheduled job a row that `qcluster` can run."""
    now, func = timezone.now(), f"{__name__}.run"
    if is_postgres():
        Schedule.objects.filter(name__in=FOR_EACH_MACHINE).delete()  # A move from SQLite brings these rows along.
    for name in _scheduled_names():
        minutes = JOBS[name].period // timedelta(minutes=1)
        values = {"func": func, "args": repr(name), "schedule_type": Schedule.MINUTES, "minutes": minutes}
        Schedule.objects.get_or_create(name=name, defaults=values | {"next_run": now})
    # A row holds the dotted path of `run`, which an earlier release had in another module.
    Schedule.objects.filter(name__in=JOBS).exclude(func=func).update(func=func)
    # `qcluster` would count through every missed minute under the write lock. A time far ahead is from a wrong clock.
    is_off = Q(next_run__lt=now - timedelta(hours=1)) | Q(next_run__gt=now + timedelta(days=1))
    Schedule.objects.filter(is_off).update(next_run=now)


def _scheduled_names() -> Iterable[str]:
    return FOR_THE_DATABASE if is_postgres() else JOBS


def _claim(name: str, period: timedelta) -> bool:
    """Move a due job's time on, and return True. Of several processes that try at once, only one changes the row."""
    now = timezone.now()
    return bool(Schedule.objects.filter(name=name, next_run__lte=now).update(next_run=now + period))


def _run_this_machines_jobs() -> None:
    for name, job in FOR_EACH_MACHINE.items():
        last = job_results.last(f"{name}-begun")
        if last is None or not timedelta() <= timezone.now() - last.at < job.period:
            job_results.record(f"{name}-begun", "")
            run(name)
