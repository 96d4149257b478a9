from argparse import SUPPRESS
from typing import Any

from django.core.management.base import CommandParser
from django.db.migrations.autodetector import MigrationAutodetector

from flowstate_site.lib import base_command
from flowstate_site.lib.help_groups import Group
from memory.db import backup_files, database, location


class Command(base_command.Command):
    help = "Bring the database up to this version. It is backed up first. Any other command does this by itself too."
    group = Group.SAFETY
    autodetector = MigrationAutodetector  # Django checks that any command of this name has it.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", "--plan", action="store_true", help="only list what would be applied")
        parser.add_argument("--noinput", "--no-input", action="store_true", help=SUPPRESS)  # Django's own has this.

    def handle(self, *args: Any, dry_run: bool, **flags: Any) -> None:
        pending = database.pending_migrations()
        earlier = backup_files.list_copies()
        if not dry_run:
            database.prepare()
        self.say(*(f"{'Would apply' if dry_run else 'Applied'} {name}" for name in pending))
        self.say(*(f"As it was, it is in {copy.path}." for copy in {*backup_files.list_copies()} - {*earlier}))
        self.say("Nothing was changed." if dry_run and pending else f"{location.database_name()} is up to date.")
