import getpass
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import console
from flowstate_site.lib.refusal import Refusal
from identity import command_line, credentials
from memory.backups import offsite, recovery, routine
from memory.backups.recovery import Code
from memory.db import database, job_results, loss, offsite_state
from review.management import restoring as base

ACTIONS = ("status", "setup", "push", "key", "restore", "disable")


class Command(base.Command):
    help = "Keep the newest backup, encrypted, in a private repository at GitHub. It uses your own git or gh login."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("action", nargs="?", choices=ACTIONS, default="status")
        add("--repo", default="", metavar="OWNER/NAME", help="for setup. Its SSH address will do too")
        add("--dry-run", action="store_true", help="for setup and push: check everything, and change nothing")
        add("--replace-newer", action="store_true", help="for push: overwrite a newer copy, or one from elsewhere")
        add("--enter", action="store_true", help="for key: put a recovery code back into the credential store")
        self.add_target_arguments(parser)

    def handle(self, *args: Any, action: str, **flags: Any) -> None:
        if flags["dry_run"] and action not in ("setup", "push", "status"):
            raise Refusal("bad_request", f"`offsite {action}` has no dry run.", "Leave --dry-run out.")
        getattr(self, action)(**flags)

    def status(self, **flags: Any) -> None:
        known, last = offsite_state.load(), job_results.last(job_results.OFFSITE)
        if not known.address:
            self.say("No off-site copy is set up. `flowstate offsite setup --repo OWNER/NAME` does that.")
            return
        place = (
            "the credential store" if credentials.is_in_store(recovery.NAME) else credentials.file_for(recovery.NAME)
        )
        self.say(
            f"The off-site copy in {known.name} is {'on' if known.is_on else 'off'}.",
            f"Its key is in {place}." if recovery.is_saved() else f"Its key is missing. {recovery.ENTER}",
            f"{timezone.localtime(last.at):%Y-%m-%d %H:%M}: {last.text}" if last else "Nothing has been pushed yet.",
        )

    def setup(self, *, repo: str, dry_run: bool, **flags: Any) -> None:
        known = offsite.set_up(repo, dry_run=dry_run)
        pushes = "Each nightly backup is pushed there, and `flowstate backup --offsite` pushes one now."
        self.say(
            f"{known.name} is private.", *(["Nothing was changed."] if dry_run else [pushes, offsite.SAVE_THE_CODE])
        )

    def push(self, *, dry_run: bool, replace_newer: bool, **flags: Any) -> None:
        offsite.required()
        if dry_run:
            self.say(offsite.push(replace_newer=replace_newer, dry_run=True))
        else:
            self.say(routine.push(replace_newer=replace_newer))

    def key(self, *, enter: bool, **flags: Any) -> None:
        command_line.owner("offsite")
        if enter:
            offsite.enter(self.ask_for_code())
            self.say("The key is back in its place.")
            return
        code = offsite.code()
        console.confirm("Whoever has this code and can see the repository can read your memory. Show it?")
        self.say(str(code), "On a new computer, `flowstate offsite restore` asks for it.")
        offsite.note_code_shown()

    def restore(self, *, repo: str, to: Path | None, force: bool, yes: bool, **flags: Any) -> None:
        code = self.ask_for_code()
        backup, heir = offsite.download(code, repo)
        self.say(f"The copy is decrypted, in {backup}.")
        done = self.restore_whole(backup, to, force=force or (not to and self.is_empty()), yes=yes)
        if heir is None:
            self.say("This computer has pushed with another key, and keeps it. This code will not open what it pushes.")
        elif done.is_live:
            recovery.save(code.key)
            heir.save()
            self.say(f"This computer pushes to {heir.name} from now on.")

    def disable(self, **flags: Any) -> None:
        offsite.disable()
        self.say("Nothing more is pushed. The key stays, and so does the copy at GitHub.")

    def ask_for_code(self) -> Code:
        """Never as an argument, which would stay in the shell's history."""
        try:
            return Code.read(
                getpass.getpass("Recovery code: ") if console.is_real() else sys.stdin.read(1_000).lstrip("\ufeff")
            )
        except (EOFError, UnicodeError):
            return Code.read("")

    def is_empty(self) -> bool:
        if not database.exists():
            return True
        try:
            database.prepare()
        except Refusal:
            return False
        return loss.is_empty()
