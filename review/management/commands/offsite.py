import getpass
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line, credentials
from memory.backups import offsite, recovery, routine
from memory.backups.recovery import Code
from memory.db import database, job_results, loss, offsite_state
from review.management import restoring as base


class Command(base.Command):
    help = (
        "Keep the newest backup, encrypted, at GitHub. It goes to a private repository, with your own git or gh login."
    )
    group = Group.SAFETY
    notes = """
        Before each push, FlowState checks that the repository cannot be seen without a login, and pushes nothing if
        GitHub cannot be asked. An enterprise's internal repository passes that check too. Each push replaces the one
        commit on the branch `flowstate-backup`, though GitHub may keep the former one for a while. Cron cannot reach a
        desktop's credential store, so with cron the push waits until an app is open.

        To decrypt the copy without FlowState, join the files `backup.enc.*` in order. They hold the line
        `flowstate-offsite 1`, a salt of 32 bytes, and the backup, compressed with zlib and encrypted with AES-256-GCM
        in blocks of 1 MiB, each followed by its tag. The blocks' key is HKDF-SHA256 of your key and the salt, with that
        first line and its line feed as the info. A block's nonce is its number from 0, in 11 big-endian bytes, and then
        a byte that is 1 for the last block and 0 for the others. After its colon, the recovery code is the Base32 of
        your key and the first 3 bytes of the key's SHA-256.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Say where the copy and its key are, and how the last push went.")
        setup = subcommands.add("setup", self.setup, "Choose the repository, and make the key.")
        setup.add_argument(
            "--repo",
            default="",
            metavar="OWNER/NAME",
            help="a private repository at GitHub. Its SSH address will do too",
        )
        push = subcommands.add("push", self.push, "Push the newest backup now.")
        push.add_argument(
            "--replace-newer",
            action="store_true",
            help="overwrite a copy that is newer, or was pushed from another computer",
        )
        for subparser in (setup, push):
            subparser.add_argument("--dry-run", action="store_true", help="check everything, and change nothing")
        key = subcommands.add("key", self.key, "Show the recovery code. This needs a real terminal.")
        key.add_argument("--enter", action="store_true", help="put a recovery code back into the credential store")
        restore = subcommands.add("restore", self.restore, "Download the copy and restore it, with the recovery code.")
        restore.add_argument("--repo", default="", metavar="OWNER/NAME", help="default: the one that the code names")
        self.add_target_arguments(restore)
        subcommands.add("disable", self.disable, "Stop pushing. The key and the copy stay.")

    def status(self, **flags: Any) -> None:
        settings = offsite_state.load()
        last = job_results.last(job_results.OFFSITE)
        if not settings.address:
            self.say("No off-site copy is set up. `flowstate offsite setup --repo OWNER/NAME` does that.")
            return
        place = (
            "the credential store" if credentials.is_in_store(recovery.NAME) else credentials.file_for(recovery.NAME)
        )
        self.say(
            f"The off-site copy in {settings.name} is {'on' if settings.is_on else 'off'}.",
            f"Its key is in {place}." if recovery.is_saved() else f"Its key is missing. {recovery.ENTER}",
            f"{timezone.localtime(last.at):%Y-%m-%d %H:%M}: {last.text}" if last else "Nothing has been pushed yet.",
        )

    def setup(self, *, repo: str, dry_run: bool, **flags: Any) -> None:
        settings = offsite.set_up(repo, dry_run=dry_run)
        self.say(f"{settings.name} is private.")
        if dry_run:
            self.say("Nothing was changed.")
        else:
            self.say("Each daily backup is pushed there, and `flowstate backup --offsite` pushes one now.")
            self.say(offsite.SAVE_THE_CODE)

    def push(self, *, dry_run: bool, replace_newer: bool, **flags: Any) -> None:
        offsite.require_state()
        if dry_run:
            self.say(offsite.push(replace_newer=replace_newer, dry_run=True))
        else:
            self.say(routine.push(replace_newer=replace_newer))

    def key(self, *, enter: bool, **flags: Any) -> None:
        command_line.owner("offsite")
        if enter:
            offsite.enter_code(self.ask_for_code())
            self.say("The key is back in its place.")
            return
        code = offsite.code()
        console.confirm("Whoever has this code and can see the repository can read your memory. Show it?")
        self.say(str(code), "On a new computer, `flowstate offsite restore` asks for it.")
        offsite.note_code_shown()

    def restore(self, *, repo: str, to: Path | None, force: bool, yes: bool, **flags: Any) -> None:
        code = self.ask_for_code()
        backup, inherited = offsite.download(code, repo)
        self.say(f"The copy is decrypted, in {backup}.")
        done = self.restore_whole(backup, to, force=force or (not to and self.is_empty()), yes=yes)
        if inherited is None:
            self.say("This computer has pushed with another key, and keeps it. This code will not open what it pushes.")
        elif done.is_live:
            recovery.save(code.key)
            inherited.save()
            self.say(f"This computer pushes to {inherited.name} from now on.")

    def disable(self, **flags: Any) -> None:
        offsite.disable()
        self.say("Nothing more is pushed. The key stays, and so does the copy at GitHub.")

    def ask_for_code(self) -> Code:
        """Read the recovery code. It is never an argument, which would stay in the shell's history."""
        try:
            return Code.parse(
                getpass.getpass("Recovery code: ")
                if console.is_interactive()
                else sys.stdin.read(1_000).lstrip("\ufeff")
            )
        except (EOFError, UnicodeError):
            return Code.parse("")

    def is_empty(self) -> bool:
        if not database.engine().exists():
            return True
        try:
            database.prepare()
        except Refusal:
            return False
        return loss.is_empty()
