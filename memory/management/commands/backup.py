from datetime import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat

from flowstate_site.lib import base_command, options, permissions, progress, terminal
from flowstate_site.lib.refusal import Refusal
from memory.backups import offsite, routine
from memory.db import backup_files, database, job_results, location, loss


class Command(base_command.Command):
    help = "Back up the memory and its attached files, while apps go on writing."

    def add_arguments(self, parser: CommandParser) -> None:
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--offsite", action="store_true", help="then push it to the off-site repository")
        either.add_argument(
            "--dir",
            dest="folder",
            type=base_command.path,
            metavar="DIR",
            help="put it there. Such a one is never pruned",
        )
        either.add_argument("--if-due", action="store_true", help="only tonight's, unless it has been made")
        either.add_argument(
            "--start-anew", action="store_true", help="go on with a memory that has replaced a lost one"
        )
        either.add_argument("--list", dest="lists", action="store_true", help="only list the copies")

    def handle(self, *args: Any, folder: Path | None, lists: bool, **flags: Any) -> None:
        if lists:
            self.show()
            return
        if not database.exists():
            raise Refusal(
                "bad_request", f"There is no {location.database_name()} to back up.", "Check --home and --db."
            )
        if warning := permissions.close_our_own():
            self.stderr.write(terminal.escape(warning))
        if flags["if_due"]:
            self.nightly()
            return
        if flags["start_anew"]:
            database.prepare()
            loss.accept()
        if flags["offsite"]:
            offsite.required()
        with progress.bar("Backing up", None, "pages") as bar:

            def advance(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)
                bar.set_description("Checking" if done == total else "Backing up")

            said = routine.back_up(backup_files.MANUAL, folder, advance)
        self.say(said)
        if flags["offsite"]:
            self.say(routine.push())

    def nightly(self) -> None:
        at = options.BACKUP_TIME.get() if options.BACKUPS.get() else None
        self.say(*(said := routine.nightly(time(*at)) if at else []))
        if at and (failure := job_results.failure(job_results.BACKUP)):
            raise Refusal("backup_failed", failure, "It is tried again an hour later.")
        self.say("No backup is due." * (not said))

    def show(self) -> None:
        every = backup_files.listed()
        rows = [(each.made_at, filesizeformat(each.size), each.path) for each in every if each.is_whole_database]
        self.stdout.write(
            terminal.table(["Made", "Size", "File"], rows)
            if rows
            else terminal.escape(f"There is no backup in {backup_files.folder()}.")
        )
        self.say(f"Smaller safety copies: {len(every) - len(rows):,}." * (len(every) > len(rows)))
