"""Starting `relay run` with the computer, so that the tunnel is up before any app is opened."""

from flowstate_site.lib import config, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system.launching import Launcher
from flowstate_site.lib.system.outcomes import Outcome, Verb
from flowstate_site.lib.system.registrations import Registration
from flowstate_site.lib.system.schedulers import Job, of_this_system

REGISTRATION = Registration("flowstate-relay", "relay_scheduler")
SUBJECT = "Relay at login"


def switch_on(launcher: Launcher, *, dry_run: bool = False) -> Outcome:
    try:
        if (kind := of_this_system()) is None:
            raise Refusal("bad_request", "No systemd or cron was found.", "Have your system run `flowstate relay run`.")
        if not dry_run:
            options.DATABASE_URL.outlast_environment()
        is_new = REGISTRATION.ensure(kind, Job(launcher.command("relay", "run"), "FlowState's relay"), dry_run=dry_run)
    except (Refusal, OSError) as error:
        return Outcome(Verb.FAILED, SUBJECT, config.file(), str(error))
    return Outcome(Verb.CREATED if is_new else Verb.UNCHANGED, SUBJECT, config.file(), f"By {kind.title}.")


def switch_off(*, dry_run: bool = False) -> Outcome | None:
    if not REGISTRATION.present():
        return None
    try:
        if not dry_run:
            REGISTRATION.remove()
    except (Refusal, OSError) as error:
        return Outcome(Verb.FAILED, SUBJECT, config.file(), str(error))
    return Outcome(Verb.REMOVED, SUBJECT, config.file())
