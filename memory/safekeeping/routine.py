"""A backup with all that goes with one, whoever asks for it."""

from datetime import datetime, time, timedelta
from pathlib import Path

from django.utils import timezone

from identity import locks
from identity.engine import is_postgres
from identity.models import SharedValue
from identity.refusal import Refusal
from memory.safekeeping import backups, copies, database, offsite, results

RETRY_AFTER = timedelta(hours=1)


def back_up(reason: str, within: Path | None = None, progress: copies.Progress = lambda done, total: None) -> str:
    def work() -> str:
        database.prepare()
        _check_no_loss()
        made = backups.make(reason, within, progress)
        pruned = 0 if within else backups.prune()
        said = [f"Backed up to {made.path}.", made.warning, f"Older copies removed: {pruned}." * bool(pruned)]
        return " ".join(filter(None, said))

    return work() if within else results.of(results.BACKUP, work)


def push(*, replace_newer: bool = False) -> str:
    def work() -> str:
        _check_no_loss()
        return offsite.push(replace_newer=replace_newer)

    return results.of(results.OFFSITE, work)


def prune() -> int:
    return 0 if results.failure(results.LOSS) else backups.prune()


def nightly(at: time) -> list[str]:
    """What has not been done since that time last came round. The service and the system's scheduler both call it."""
    now = timezone.localtime()
    # A timer may fire a little early.
    since = datetime.combine(now.date(), at, now.tzinfo) - timedelta(minutes=2)
    since -= timedelta(days=since > now)
    said = []
    with locks.turn("nightly"):
        has_one = any(copy.is_backup and since <= copy.made_at <= now for copy in backups.listed())
        if not (has_one or _is_done_elsewhere(since) or _failed_lately(results.BACKUP)):
            said.append(back_up(backups.NIGHTLY))
            if is_postgres():
                SharedValue.objects.update_or_create(key=backups.NIGHTLY, defaults={"value": now.isoformat()})
        last = results.last(results.OFFSITE)
        is_pushed = last and last.is_ok and last.at >= since and not said
        if offsite.is_on() and (has_one or said) and not (is_pushed or _failed_lately(results.OFFSITE)):
            said.append(push())
    return said


def _is_done_elsewhere(since: datetime) -> bool:
    last = SharedValue.objects.filter(key=backups.NIGHTLY).first() if is_postgres() else None
    return bool(last and since <= datetime.fromisoformat(last.value) <= timezone.now())


def _check_no_loss() -> None:
    """Or the backups of an empty memory would, night by night, take the place of the real ones."""
    if loss := results.failure(results.LOSS):
        raise Refusal("backup_failed", loss, "")


def _failed_lately(job: str) -> bool:
    last = results.last(job)
    return bool(last and not last.is_ok and timedelta() <= timezone.now() - last.at < RETRY_AFTER)
