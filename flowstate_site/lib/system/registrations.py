"""A job that the system's scheduler has been given, and the note in config.json of which scheduler that was."""

from contextlib import suppress
from dataclasses import dataclass

from flowstate_site.lib import config, home
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import schedulers
from flowstate_site.lib.system.schedulers import Job, Scheduler


@dataclass(frozen=True)
class Registration:
    stem: str
    key: str
    """The key in config.json that names the scheduler. Without it, no scheduler is asked to remove anything."""

    def ensure(self, kind: type[Scheduler], job: Job, *, dry_run: bool) -> bool:
        """Register the job unless it already is, and return whether that changed anything."""
        if not all(word.isprintable() for word in job.command):
            raise Refusal("bad_request", "A path has characters that no scheduler takes.", "Rename it.")
        if (scheduler := kind(self._name(dry_run=dry_run))).has(job):
            return False
        if not dry_run:
            if (earlier := self.present()) and earlier.key != scheduler.key:
                with suppress(Refusal):  # The folder may have come from another system.
                    earlier.remove()
            config.save(self.key, scheduler.key)
            scheduler.add(job)
        return True

    def present(self) -> Scheduler | None:
        kind = schedulers.KNOWN.get(str(config.read(config.file()).get(self.key)))
        return kind(self._name(dry_run=True)) if kind else None

    def remove(self) -> None:
        if scheduler := self.present():
            scheduler.remove()
        config.save(self.key, None)

    def _name(self, *, dry_run: bool) -> str:
        """Return the job's name, which has the data folder's id in it so that each folder has a job of its own."""
        return "-".join(filter(None, [self.stem, home.folder_id() if dry_run else home.ensure_folder_id()]))
