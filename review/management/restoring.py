"""What `restore` and `offsite restore` share: showing what would be lost, asking, and telling how it went."""

from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.db.backends.base.base import BaseDatabaseWrapper

from flowstate_site.lib import base_command, console
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.backups import restoring
from memory.backups.restoring import Restored
from memory.db import location
from review import restore_preview


class Command(base_command.Command):
    def add_target_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--to",
            type=base_command.path,
            metavar="FILE",
            help="unpack it into this file (default: a new one in the data folder)",
        )
        add("--force", action="store_true", help="replace the memory in use. It shows what would be lost, and asks")
        add("--yes", "-y", action="store_true", help="show what would be lost, but do not ask")

    def restore_whole(self, backup: Path, to: Path | None, *, force: bool, yes: bool) -> Restored:
        def confirm(source: BaseDatabaseWrapper) -> None:
            self.say(restore_preview.about_sync())
            self.confirm_losses(
                partial(restore_preview.losses_if_readable, source), "Replace the memory with the backup?", yes=yes
            )

        done = restoring.restore(backup, to, force=force, confirm=confirm)
        self.report(done)
        return done

    def confirm_losses(self, losses: Callable[[], list[str]], question: str, *, yes: bool) -> None:
        """Show the losses and ask. Apps go on writing meanwhile, so ask again if the losses have changed."""
        agreed: list[str] = []
        while (lines := losses()) and lines != agreed:
            self.say("More has been saved meanwhile." if agreed else "The restore would undo this work.", *lines)
            if restore_preview.loses_a_guard(lines):
                command_line.owner("restore")  # A model that a guard has stopped must not restore its way past it.
            if yes:
                return
            if not console.is_interactive():
                next_step = "Run it yourself, in a terminal window. A script passes --yes."
                raise Refusal("user_only", "That needs a confirmation, so nothing was changed.", next_step)
            console.confirm(question)
            agreed = lines

    def report(self, done: Restored) -> None:
        name = location.database_name() if done.is_live else done.path
        self.say(f"Restored and checked: {name} (records: {done.records:,}).")
        if done.replaced:
            self.say(f"What was there is in {done.replaced}.")
        self.say(*restore_preview.aftermath(done))
        if not done.is_live:
            self.say(
                f'The memory in use is untouched. Look with `flowstate --db "{done.path}" projects`. '
                "To switch to it, with its attached files, restore it with --force."
            )
