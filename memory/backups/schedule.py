"""Whether backups are made unasked, and when."""

from flowstate_site.lib import options
from memory.db import backup_files


def is_on() -> bool:
    if not (options.BACKUP_TIME.get_anew() or options.BACKUPS.as_set().text) and _was_switched_off_earlier():
        options.BACKUPS.save(False)  # Save the choice, since the backup that shows it will be pruned one day.
    return options.BACKUPS.get()


def describe() -> str:
    if not is_on():
        return "Backups are switched off."
    if at := options.BACKUP_TIME.get():
        return "One is made each night at {:02}:{:02}.".format(*at)
    return "One is made each day on which the memory changes."


def _was_switched_off_earlier() -> bool:
    """Return whether the owner switched backups off in FlowState 3.0.0.

    That release then only forgot the time. But it made nightly backups only for those who had set one.
    """
    nightly = (copy for copy in backup_files.list_copies() if copy.reason == backup_files.NIGHTLY)
    newest = next((copy for copy in nightly if backup_files.is_worth_restoring(copy.path)), None)
    return newest is not None and backup_files.is_from_first_release(newest.path)
