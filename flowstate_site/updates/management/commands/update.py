from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site import __version__
from flowstate_site.lib import base_command, console, home, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.updates import installation, plan, releases, switch
from flowstate_site.updates.switch import RollbackPoint
from identity import command_line
from memory.backups import restoring
from memory.db import backup_files, database, job_results, schema
from memory.text import secrets
from memory.text.limits import one_line
from review.management import restore_preview


class Command(base_command.Command):
    help = "Update to the newest signed release, after a backup. If anything fails, the old version is put back."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("what", nargs="?", choices=["check", "self-update"], help="the daily check, or whether this may update")
        add("switch", nargs="?", choices=["on", "off", "now"])
        add("--dry-run", action="store_true", help="check everything, and show the plan")
        add("--rollback", action="store_true", help="go back to the version before the last update")
        add("--yes", action="store_true", help="do not ask. Without a terminal it needs --user-said")
        add("--user-said", default="", metavar="TEXT", help="the user's words, if an AI runs it for them")

    def handle(self, *args: Any, what: str | None, switch: str | None, **flags: Any) -> None:
        if what and (flags["rollback"] or flags["dry_run"] or (what, switch) == ("self-update", "now")):
            raise Refusal("bad_request", "Those do not go together.", "`flowstate update --help` explains.")
        if what == "check":
            self.daily_check(switch)
        elif what:
            self.self_update(switch)
        elif home.profile():
            raise Refusal("update_refused", "All profiles share one FlowState.", "Run it without -p.")
        elif flags["rollback"]:
            self.roll_back(**flags)
        else:
            self.update(**flags)

    def daily_check(self, word: str | None) -> None:
        if word in ("on", "off"):
            options.UPDATE_CHECK.save(word == "on")
        is_on, says_who = options.UPDATE_CHECK.get(), options.UPDATE_CHECK.as_set()[1] or "the default"
        if word == "now" and not is_on:
            raise Refusal("bad_request", f"The check is off, by {says_who}.", "`flowstate update check on` allows it.")
        if word == "now":
            self.say(releases.check())
            return
        last = job_results.last(job_results.UPDATE_CHECK)
        self.say(f"The daily check is {'on' if is_on else 'off, and makes no request'} ({says_who}).")
        if is_on:
            never = "It has not run yet." if installation.origin() else installation.NO_ORIGIN
            self.say(f"{timezone.localtime(last.at):%Y-%m-%d %H:%M}: {last.text}" if last else never)

    def self_update(self, word: str | None) -> None:
        if word:
            options.SELF_UPDATE.save(word == "on")
        is_allowed, says_who = installation.self_update()
        self.say(f"`flowstate update` is {'on' if is_allowed else 'off'} ({says_who}).")

    def update(self, *, dry_run: bool, **flags: Any) -> None:
        if (source := installation.origin()) is None:
            raise Refusal("update_refused", installation.NO_ORIGIN, "Install the newer one the way you did this one.")
        if source.is_clone:
            plan.check_clone()
        version = releases.newest(source)
        if not (version and schema.is_newer(version, than=__version__)):
            self.say(f"{source} has no release newer than {__version__}.")
            return
        if not source.is_clone:
            self.say(
                f"FlowState {version} is out. This copy's installer updates it, and checks no signature:",
                f"  {installation.upgrade_command(source, f'v{version}')}",
                "Quit your apps first. The database is backed up and migrated at the next start.",
            )
            return
        steps = plan.make(source, version)
        self.say(
            f"FlowState {__version__} -> {version}, from {source}, signed by {steps.signer}.",
            "It stops the service, backs up, switches the code, migrates and tries the new version.",
            "The packages change too, so every app has to be quit first." * steps.changes_packages,
        )
        if dry_run:
            self.say("This was a dry run: nothing was changed.")
            return
        plan.check_nothing_runs(changes_packages=steps.changes_packages)
        words = self.agreed("Update?", **flags)
        switch.update(steps, words, self.say)
        self.say(f"FlowState is now {version}. Quit and reopen your AI apps. `flowstate update --rollback` goes back.")

    def roll_back(self, *, dry_run: bool, **flags: Any) -> None:
        before = RollbackPoint.saved()
        if before.is_finished:
            plan.check_clone(is_rollback=True)
        if installation.git.run("rev-parse", "HEAD") not in (before.updated_to, before.commit):
            raise Refusal("update_refused", "The clone has been moved by hand since that update.", "Go back by hand.")
        self.say(f"FlowState {__version__} -> {before.version}.")
        if is_lossless := before.can_read():
            self.say("That version reads the database as it is, so nothing is lost.")
        else:
            self.show_losses(before)
        for path in sorted(home.data_folder().glob(f"{home.PROFILES}/*/{options.USUAL_DATABASE}")):
            if not before.can_read(path):
                self.say(f"It cannot read the profile {path.parent.name} until you restore its before-migration copy.")
        if dry_run:
            self.say("This was a dry run: nothing was changed.")
            return
        plan.check_nothing_runs(changes_packages=before.had_other_packages)
        flags["yes"] &= is_lossless  # To give up saved work takes the owner's own y.
        self.agreed("Go back?" if is_lossless else "Go back, and restore that backup?", **flags)
        switch.roll_back(before, must_restore=not is_lossless)
        self.say(f"FlowState is {before.version} again. Quit and reopen your AI apps.")

    def show_losses(self, before: RollbackPoint) -> None:
        backup = Path(before.backup)
        if not backup_files.is_good(backup):
            message = f"{before.version} cannot read the database any more, and {backup} is gone or damaged."
            raise Refusal("update_refused", message, "Nothing was changed. Stay with this version.")
        database.prepare()
        self.say(f"{before.version} cannot read the database any more. It would get the backup {backup.name}.")
        with restoring.opened(backup) as opened:
            losses = restore_preview.of_memory(opened.database)
        self.say("That takes this back. Today's database is kept among the backups." if losses else "", *losses)

    def agreed(self, question: str, *, yes: bool, user_said: str, **flags: Any) -> str:
        """The user's words, if it is on those."""
        secrets.check("--user-said", user_said)
        if not (yes and (user_said.strip() or console.is_real())):
            command_line.owner("update")
            console.confirm(question)
        return one_line(user_said, 200)
