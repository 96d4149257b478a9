"""Switching the nightly backup on and off: its time for the service, and a job for nights when no app is open."""

import os
from contextlib import suppress

from flowstate_site.install import schedulers
from flowstate_site.install.launching import Launcher
from flowstate_site.install.outcomes import Outcome, Verb
from flowstate_site.install.schedulers import Job, Scheduler
from flowstate_site.runtime import config, home, options
from identity.refusal import Refusal

USUAL_TIME = (2, 30)
REGISTERED_WITH = "backup_scheduler"
"""A key of config.json. Without it, the system's scheduler is never asked."""
SUBJECT = "Nightly backup"
ONLY_WHILE_OPEN = "So it is made only while an app is open, or soon after one is opened."


def time_from(text: str | None, flag: str) -> tuple[int, int]:
    option = options.BACKUP_TIME
    return (option.get() if text is None else option.read(text, flag)) or USUAL_TIME


def switch_on(launcher: Launcher, at: tuple[int, int], *, dry_run: bool) -> Outcome:
    job, kind, clock = (
        Job(launcher.command("backup", "--if-due"), *at),
        schedulers.of_this_system(),
        "{:02}:{:02}".format(*at),
    )
    earlier = options.BACKUP_TIME.get()
    verb = Verb.UNCHANGED if earlier == at else Verb.UPDATED if earlier else Verb.CREATED
    if verb.changes and not dry_run:
        config.save(options.BACKUP_TIME.key, clock)
    if os.environ.get(options.BACKUP_DIR.variable) and not dry_run:  # The scheduler has none of this environment.
        options.BACKUP_DIR.save(options.BACKUP_DIR.get())
    if kind is None:
        return Outcome(verb, SUBJECT, config.file(), f"At {clock}. No systemd or cron was found. {ONLY_WHILE_OPEN}")
    try:
        if not all(word.isprintable() for word in job.command):
            raise Refusal("bad_request", "A path has characters that no scheduler takes.", "Rename it.")
        if not (scheduler := kind(_name(dry_run=dry_run))).has(job):
            verb = verb if verb.changes else Verb.UPDATED
            if not dry_run:
                _register(scheduler, job)
    except (Refusal, OSError) as error:
        return Outcome(Verb.FAILED, SUBJECT, config.file(), f"{error} {ONLY_WHILE_OPEN}")
    return Outcome(verb, SUBJECT, config.file(), f"At {clock}, by {kind.title} if no app is open.")


def switch_off(*, dry_run: bool) -> Outcome | None:
    if not (_registered() or options.BACKUP_TIME.get()):
        return None
    try:
        if not dry_run:
            config.save(options.BACKUP_TIME.key, None)
            if scheduler := _registered():
                scheduler.remove()
            config.save(REGISTERED_WITH, None)
    except (Refusal, OSError) as error:
        return Outcome(Verb.FAILED, SUBJECT, config.file(), str(error))
    return Outcome(Verb.REMOVED, SUBJECT, config.file(), "The backups that there are stay.")


def _register(scheduler: Scheduler, job: Job) -> None:
    if (earlier := _registered()) and earlier.key != scheduler.key:
        with suppress(Refusal):  # The folder may have come from another system.
            earlier.remove()
    config.save(REGISTERED_WITH, scheduler.key)
    scheduler.add(job)


def _registered() -> Scheduler | None:
    kind = schedulers.KNOWN.get(str(config.read(config.file()).get(REGISTERED_WITH)))
    return kind(_name(dry_run=True)) if kind else None


def _name(*, dry_run: bool) -> str:
    """Each data folder has a job of its own."""
    return "-".join(filter(None, ["flowstate-backup", home.instance() if dry_run else home.ensure_instance()]))
