"""How long backups and safety copies are kept."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from memory.backups import uploads
from memory.db import copies, job_results, seat
from memory.db.backup_files import BEFORE_SYNC, NIGHTLY, PRE_UPDATE, Copy, is_worth_restoring, list_copies, newest_good

DAYS, WEEKS = 14, 8
SAFE_FOR = timedelta(days=8)
"""Every copy but a nightly one is kept this long, which is a full week whatever the hour."""


def prune() -> int:
    """Remove the copies that are no longer kept, and return their number.

    Only days and weeks that have a backup count, so a computer that was off for months loses none by that.
    The copies of a memory that was lost all stay, until the owner restores one or starts anew.
    """
    uploads.discard(older_than=uploads.KEPT_FOR)
    with locks.process_lock("copies"):
        lost = job_results.last(job_results.LOSS)
        every = [copy for copy in list_copies() if not lost or copy.made_at > lost.at]
        expired = {copy for copy in every if copy.reason == NIGHTLY or copy.made_at < timezone.now() - SAFE_FOR}
        backups = [copy for copy in every if copy.is_backup]
        expired -= _newest_of_each(backups, datetime.date, DAYS)
        # A backup by hand may come after the very mistake that the day's own backup is from before.
        expired -= {next((copy for copy in every if copy.reason == NIGHTLY), None)}
        expired -= _newest_of_each(backups, lambda moment: moment.isocalendar()[:2], WEEKS)
        expired -= {next((copy for copy in every if copy.reason == PRE_UPDATE), None)}  # A rollback may need it.
        if copies.set_aside_files() or (copies.joined_file().exists() and seat.current() is not None):
            expired -= {copy for copy in every if copy.reason == BEFORE_SYNC}
        if any(copy.is_whole_database for copy in expired):
            expired -= {newest_good()}
        for copy in expired:
            private_files.remove(copy.path)
    return len(expired)


def _newest_of_each(backups: list[Copy], period: Callable[[datetime], Hashable], count: int) -> set[Copy]:
    """Return the newest backup of each of the last `count` periods. A broken or empty one displaces no good one."""
    periods: dict[Hashable, list[Copy]] = defaultdict(list)
    for copy in backups:
        periods[period(timezone.localtime(copy.made_at))].append(copy)
    return {
        next((copy for copy in candidates if len(candidates) == 1 or is_worth_restoring(copy.path)), candidates[0])
        for candidates in list(periods.values())[:count]
    }
