"""Making a backup with all that goes with one, such as pruning and the off-site push, whoever asks for it."""

from datetime import datetime, time, timedelta
from pathlib import Path

from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity.models import SharedValue
from memory.backups import offsite, retention
from memory.db import backup_files, copies, database, job_results, loss, offsite_state
from memory.models import Change

RETRY_AFTER = timedelta(hours=1)
DAY = timedelta(days=1)
ANY_BACKUP, BACKUP_WITH_WORK = "nightly", "backup-with-work"
"""A team's servers note their last backup under these keys. An empty memory's counts only for the night."""


def back_up(reason: str, within: Path | None = None, progress: copies.Progress | None = None) -> str:
    def work() -> str:
        database.prepare()
        if _is_empty_after_loss():
            raise Refusal("backup_failed", f"Nothing is backed up while the memory is empty. {loss.notice()}", "")
        made = backup_files.make(reason, within, progress)
        messages = [f"Backed up to {made.path}.", made.warning]
        if not within and (pruned := retention.prune()):
            messages.append(f"Older copies removed: {pruned}.")
        return " ".join(filter(None, messages))

    return work() if within else job_results.run_and_record(job_results.BACKUP, work)


def push(*, replace_newer: bool = False) -> str:
    def work() -> str:
        if job_results.failure(job_results.LOSS):  # The lost memory's successor would take its place at GitHub too.
            raise Refusal("backup_failed", f"Nothing is pushed for now. {loss.notice()}", "")
        return offsite.push(replace_newer=replace_newer)

    return job_results.run_and_record(job_results.OFFSITE, work)


def back_up_if_changed() -> str:
    """Back up unless there is a good backup from the last day. Return what to tell the owner, or ""."""
    database.prepare()
    if not _is_due():  # Most rounds end here, without waiting for a backup that is under way.
        return ""
    with locks.global_lock("nightly"):
        return _back_up_for_all() if _is_due() else ""


def push_if_behind() -> None:
    """Push the newest backup off-site, unless that has been done or has just failed."""
    if not offsite_state.is_on() or _failed_lately(job_results.OFFSITE) or job_results.failure(job_results.LOSS):
        return
    with locks.global_lock("nightly"):
        newest = backup_files.newest_good(only_backups=True)
        last = job_results.last(job_results.OFFSITE)
        if newest and not (last and last.is_ok and last.at >= newest.made_at):
            push()


def nightly(at: time) -> list[str]:
    """Do what has not been done since that time last came round. The service and the OS scheduler call it."""
    now = timezone.localtime()
    # A timer may fire a little early.
    since = datetime.combine(now.date(), at, now.tzinfo) - timedelta(minutes=2)
    if since > now:
        since -= DAY
    messages: list[str] = []
    database.prepare()
    if _is_empty_after_loss():
        return []
    with locks.global_lock("nightly"):
        has_one = any(copy.is_backup and since <= copy.made_at <= now for copy in backup_files.list_copies())
        if not (has_one or _is_done_elsewhere(ANY_BACKUP, since) or _failed_lately(job_results.BACKUP)):
            messages.append(_back_up_for_all())
        last = job_results.last(job_results.OFFSITE)
        is_pushed = last and last.is_ok and last.at >= since and not messages
        if offsite_state.is_on() and (has_one or messages) and not (is_pushed or _failed_lately(job_results.OFFSITE)):
            messages.append(push())
    return messages


def _is_due() -> bool:
    now = timezone.now()
    if loss.is_empty() or _failed_lately(job_results.BACKUP) or _is_done_elsewhere(BACKUP_WITH_WORK, now - DAY):
        return False
    if (newest := backup_files.newest_good(only_backups=True)) is None:
        return True
    if now - DAY < newest.made_at <= now + backup_files.CLOCK_SLACK:
        return False
    return backup_files.newest_change_in(newest.path) != Change.objects.newest_key()


def _back_up_for_all() -> str:
    """Back up and, on PostgreSQL, let the other servers know, so that they make no backup of their own."""
    began = timezone.now()
    report = back_up(backup_files.NIGHTLY)
    if is_postgres():
        for key in [ANY_BACKUP] if loss.is_empty() else [ANY_BACKUP, BACKUP_WITH_WORK]:
            SharedValue.objects.update_or_create(key=key, defaults={"value": began.isoformat()})
    return report


def _is_empty_after_loss() -> bool:
    return bool(job_results.failure(job_results.LOSS)) and loss.is_empty()


def _is_done_elsewhere(key: str, since: datetime) -> bool:
    last = SharedValue.objects.filter(key=key).first() if is_postgres() else None
    return bool(last and since <= datetime.fromisoformat(last.value) <= timezone.now())


def _failed_lately(job: str) -> bool:
    last = job_results.last(job)
    return bool(last and not last.is_ok and timedelta() <= timezone.now() - last.at < RETRY_AFTER)
