import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site import __version__
from flowstate_site.lib import base_command, console, home, options
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from flowstate_site.lib.system import launching
from flowstate_site.updates import installation, plan, releases, signatures, switch, trust
from flowstate_site.updates.installation import Origin
from flowstate_site.updates.signatures import Release
from flowstate_site.updates.switch import RollbackPoint
from identity import command_line
from memory.backups import restoring
from memory.db import backup_files, database, job_results, schema
from memory.text import secrets
from memory.text.limits import one_line
from review import restore_preview


class Command(base_command.Command):
    help = (
        "Update to the newest signed release, or go back. It backs up first. If anything fails, the old version is "
        "put back."
    )
    group = Group.SAFETY
    notes = """
        Only your `y` at a real terminal makes FlowState trust a release key, and no flag does. The key is kept as
        `flowstate.releaseKey` in the clone's git configuration, until a release brings a new list of keys. A file
        `.flowstate-no-self-update` in the clone switches `update` off.

        A rollback keeps the database if the older version can read it. Otherwise it shows what would be lost, and
        offers the backup from before the update. If an update was killed and FlowState no longer starts, check out the
        `commit` that `update.json` in the data folder names, and run `update --rollback`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        # Every subcommand takes these two, since an AI that acts for the user may add them to any.
        add = parser.add_argument
        add("--yes", action="store_true", help="do not ask before updating. Without a terminal, add --user-said")
        add("--user-said", default="", metavar="TEXT", help="the user's words, if an AI runs it for them")
        subcommands = Subcommands(parser, default="install")
        add = subcommands.add("install", self.install, "Update, or go back to the version before.").add_argument
        add("--dry-run", action="store_true", help="check everything, and show the plan")
        add("--rollback", action="store_true", help="go back to the version before the last update")
        subcommands.add("trust", self.trust_key, "Trust the key of the newest release, and no other. It needs your y.")
        check = subcommands.add(
            "check", self.daily_check, "Show or switch the daily check for a release, or check now."
        )
        check.add_argument("setting", nargs="?", choices=["on", "off", "now"])
        allow = subcommands.add("self-update", self.self_update, "Show or set whether this command may update.")
        allow.add_argument("setting", nargs="?", choices=["on", "off"])

    def install(self, *, rollback: bool, dry_run: bool, yes: bool, user_said: str, **flags: Any) -> None:
        if home.profile():
            raise Refusal("update_refused", "All profiles share one FlowState.", "Run it without -p.")
        if rollback:
            self.roll_back(dry_run=dry_run, yes=yes, user_said=user_said)
        else:
            self.update(dry_run=dry_run, yes=yes, user_said=user_said)

    def trust_key(self, *, user_said: str, **flags: Any) -> None:
        source = self.source()
        if not source.is_clone:
            raise Refusal("update_refused", "Only a clone checks signatures.", "`flowstate update` says how to update.")
        if not (version := releases.newest(source)):
            raise Refusal("update_refused", f"{source} has no release yet.", "Nothing was changed.")
        release = signatures.fetch(source, version)
        if trust.is_trusted(release):
            self.say(f"v{version} is signed by {release.fingerprint}, which this copy trusts already.")
        else:
            self.ask_to_pin(release, source, user_said=user_said)

    def daily_check(self, *, setting: str | None, **flags: Any) -> None:
        if setting in ("on", "off"):
            options.UPDATE_CHECK.save(setting == "on")
        is_on = options.UPDATE_CHECK.get()
        source = options.UPDATE_CHECK.as_set().where or "the default"
        if setting == "now":
            if not is_on:
                next_step = "`flowstate update check on` allows it."
                raise Refusal("bad_request", f"The check is off, by {source}.", next_step)
            self.say(releases.check())
            return
        self.say(f"The daily check is {'on' if is_on else 'off, and makes no request'} ({source}).")
        if not is_on:
            return
        if last := job_results.last(job_results.UPDATE_CHECK):
            self.say(f"{timezone.localtime(last.at):%Y-%m-%d %H:%M}: {last.text}")
        else:
            self.say("It has not run yet." if installation.origin() else installation.NO_ORIGIN)

    def self_update(self, *, setting: str | None, **flags: Any) -> None:
        if setting:
            options.SELF_UPDATE.save(setting == "on")
        is_allowed, source = installation.self_update()
        self.say(f"`flowstate update` is {'on' if is_allowed else 'off'} ({source}).")

    def update(self, *, dry_run: bool, yes: bool, user_said: str) -> None:
        source = self.source()
        if source.is_clone:
            plan.check_clone()
        version = releases.newest(source)
        if not (version and schema.is_newer(version, than=__version__)):
            self.say(f"{source} has no release newer than {__version__}.")
            return
        if source.is_bundle:
            self.say(f"FlowState {version} is out. {installation.where_to_update()}")
            return
        if not source.is_clone:
            self.say(
                f"FlowState {version} is out. This copy's installer updates it, and checks no signature:",
                f"  {installation.upgrade_command(source, f'v{version}')}",
                "Quit your apps first. The database is backed up and migrated at the next start.",
            )
            return
        steps = plan.make(source, version)
        release, is_trusted = steps.release, trust.is_trusted(steps.release)
        signer = release.listed_as or release.fingerprint
        self.say(
            f"FlowState {__version__} -> {version}, from {source}, signed by {signer}.",
            "It stops the service, backs up, switches the code, migrates and tries the new version.",
        )
        if steps.changes_packages:
            self.say("The packages change too, so every app has to be quit first.")
        if dry_run:
            if not is_trusted:
                self.say("No release key is known yet. `flowstate update` asks you at a terminal to trust that one.")
            self.say("This was a dry run: nothing was changed.")
            return
        plan.check_nothing_runs(changes_packages=steps.changes_packages)
        if not is_trusted:
            self.ask_to_pin(release, source, user_said=user_said)
        self.confirm("Update?", yes=yes, user_said=user_said)
        switch.update(steps, one_line(user_said, 200), self.say)
        self.say(f"FlowState is now {version}. Quit and reopen your AI apps. `flowstate update --rollback` goes back.")

    def source(self) -> Origin:
        if (source := installation.origin()) is None:
            if launching.is_the_plugins_copy():
                raise Refusal(
                    "update_refused", "This copy is that of Claude Code's plugin.", "Update it under /plugin."
                )
            raise Refusal("update_refused", installation.NO_ORIGIN, "Install the newer one the way you did this one.")
        return source

    def ask_to_pin(self, release: Release, source: Origin, *, user_said: str) -> None:
        """No flag answers this. --user-said shows that an AI is typing, so it is not asked even at a terminal."""
        if user_said or not console.is_interactive():
            raise Refusal(
                "user_only",
                f"v{release.version} is signed by {release.fingerprint}, and only the owner can trust a release key, "
                "at a real terminal. Nothing was changed.",
                "Run `flowstate update trust` yourself, in a terminal window.",
            )
        former = trust.pinned() or ("the keys that this copy lists" if trust.knows_a_key() else "")
        self.say(
            "THE RELEASE KEY HAS CHANGED." if former else "No release key is known yet.",
            f"  Release:      v{release.version}, from {source}",
            f"  Calls itself: {json.dumps(one_line(release.tagger, 60), ensure_ascii=False)}",
            f"  Fingerprint:  {release.fingerprint}",
            f"  In place of:  {former}" if former else "",
            "Anyone can give any name. Compare the fingerprint with one that you have from the maintainers.",
        )
        console.confirm("Let whoever has this key update FlowState on this computer?")
        trust.pin(release)
        self.say("The key is pinned. A release that is signed by another is refused.")

    def roll_back(self, *, dry_run: bool, yes: bool, user_said: str) -> None:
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
        if is_lossless:
            self.confirm("Go back?", yes=yes, user_said=user_said)
        else:  # Giving up saved work needs the owner to type y, whatever the flags say.
            self.confirm("Go back, and restore that backup?", yes=False, user_said=user_said)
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
            losses = restore_preview.memory_losses(opened.database)
        if losses:
            self.say("That takes this back. Today's database is kept among the backups.", *losses)

    def confirm(self, question: str, *, yes: bool, user_said: str) -> None:
        """Ask the owner, unless --yes comes from a real terminal or with the user's words."""
        secrets.check("--user-said", user_said)
        if not (yes and (user_said.strip() or console.is_interactive())):
            command_line.owner("update")
            console.confirm(question)
