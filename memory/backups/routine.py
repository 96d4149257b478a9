"""A backup with all that goes with one, whoever asks for it."""

from datetime import datetime, time, timedelta
from pathlib import Path

from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity.models import SharedValue
from memory.backups import offsite
from memory.db import backup_files, copies, database, job_results, loss, offsite_state
from memory.models import Change

RETRY_AFTER = timedelta(hours=1)
DAY = timedelta(days=1)
ANY_BACKUP, BACKUP_WITH_WORK = "nightly", "backup-with-work"
"""A team's servers note their last backup under these. One of an empty memory counts for the night, not for the day."""


def back_up(reason: str, within: Path | None = None, progress: copies.Progress = lambda done, total: None) -> str:
    def work() -> str:
        database.prepare()
        if _is_empty_after_loss():
            raise Refusal("backup_failed", f"Nothing is backed up while the memory is empty. {loss.notice()}", "")
        made = backup_files.make(reason, within, progress)
        said = [f"Backed up to {made.path}.", made.warning]
        if not within and (pruned := backup_files.prune()):
            said.append(f"Older copies removed: {pruned}.")
        return " ".join(filter(None, said))

    return work() if within else job_results.of(job_results.BACKUP, work)


def push(*, replace_newer: bool = False) -> str:
    def work() -> str:
        _check_no_loss()
        return offsite.push(replace_newer=replace_newer)

    return job_results.of(job_results.OFFSITE, work)


def back_up_if_changed() -> str:
    """Unless there is a good backup from the last day. Says what it did, if anything."""
    database.prepare()
    if not _is_due():  # Most rounds end here, without waiting for a backup that is under way.
        return ""
    with locks.turn("nightly"):
        return _back_up_for_all() if _is_due() else ""


def push_if_behind() -> None:
    """For the backups that were made unasked."""
    if not offsite_state.is_on() or _failed_lately(job_results.OFFSITE) or job_results.failure(job_results.LOSS):
        return
    with locks.turn("nightly"):
        newest, last = backup_files.newest_good(only_backups=True), job_results.last(job_results.OFFSITE)
        if newest and not (last and last.is_ok and last.at >= newest.made_at):
            push()


def nightly(at: time) -> list[str]:
    """What has not been done since that time last came round. The service and the system's scheduler both call it."""
    now = timezone.localtime()
    # A timer may fire a little early.
    since = datetime.combine(now.date(), at, now.tzinfo) - timedelta(minutes=2)
    since -= timedelta(days=since > now)
    said: list[str] = []
    database.prepare()
    if _is_empty_after_loss():
        return []
    with locks.turn("nightly"):
        has_one = any(copy.is_backup and since <= copy.made_at <= now for copy in backup_files.listed())
        if not (has_one or _is_done_elsewhere(ANY_BACKUP, since) or _failed_lately(job_results.BACKUP)):
            said.append(_back_up_for_all())
        last = job_results.last(job_results.OFFSITE)
        is_pushed = last and last.is_ok and last.at >= since and not said
        if offsite_state.is_on() and (has_one or said) and not (is_pushed or _failed_lately(job_results.OFFSITE)):
            said.append(push())
    return said


def _is_due() -> bool:
    now = timezone.now()
    if loss.is_empty() or _failed_lately(job_results.BACKUP) or _is_done_elsewhere(BACKUP_WITH_WORK, now - DAY):
        return False
    if (newest := backup_files.newest_good(only_backups=True)) is None:
        return True
    if now - DAY < newest.made_at <= now + backup_files.CLOCK_SLACK:
        return False
    return (
        backup_files.newest_change_in(newest.path) != Change.objects.order_by("pk").values_list("pk", flat=True).last()
    )


def _back_up_for_all() -> str:
    """On PostgreSQL, the other servers then make none."""
    began = timezone.now()
    said = back_up(backup_files.NIGHTLY)
    if is_postgres():
        for key in [ANY_BACKUP] if loss.is_empty() else [ANY_BACKUP, BACKUP_WITH_WORK]:
            SharedValue.objects.update_or_create(key=key, defaults={"value": began.isoformat()})
    return said


def _is_empty_after_loss() -> bool:
    return bool(job_results.failure(job_results.LOSS)) and loss.is_empty()


def _is_done_elsewhere(key: str, since: datetime) -> bool:
    last = SharedValue.objects.filter(key=key).first() if is_postgres() else None
    return bool(last and since <= datetime.fromisoformat(last.value) <= timezone.now())


def _check_no_loss() -> None:
    """Or the successor of a lost memory would take its place at GitHub too."""
    if job_results.failure(job_results.LOSS):
        raise Refusal("backup_failed", f"Nothing is pushed for now. {loss.notice()}", "")


def _failed_lately(job: str) -> bool:
    last = job_results.last(job)
    return bool(last and not last.is_ok and timedelta() <= timezone.now() - last.at < RETRY_AFTER)
