from datetime import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat

from flowstate_site.lib import base_command, options, permissions, progress, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from memory.backups import offsite, project_copies, routine
from memory.db import backup_files, database, job_results, location, loss


class Command(base_command.Command):
    help = "Back up the memory now, or list the copies. Attached files are included, and apps go on writing meanwhile."
    group = Group.SAFETY
    is_first_in_group = True
    notes = """
        Old copies are pruned by [fixed rules](limits.md), which count only the days and weeks that have a backup. The
        newest good backup, the one from before the last update, and any file that you have renamed are never pruned. A
        daily backup that fails is tried again after an hour, and every brief says so.

        A backup is an ordinary SQLite file, with the attached files in its table `backup_file`. Its last line has the
        SHA-256 of the database, which finds damage but is no signature. A backup of PostgreSQL is a tar file with
        `database.dump`, the attached files and the same checksum.

        If the database is deleted or emptied, FlowState starts an empty one, stops pruning and pushing off-site, and
        warns in every brief. The warning ends when you restore a backup, put the file back, or pass `--start-anew`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--offsite", action="store_true", help="then push it to the off-site repository")
        either.add_argument(
            "--dir",
            dest="folder",
            type=base_command.path,
            metavar="DIR",
            help="put it in this folder, where it is never pruned",
        )
        either.add_argument(
            "--if-due", action="store_true", help="make tonight's scheduled backup, unless it has been made"
        )
        either.add_argument(
            "--start-anew", action="store_true", help="accept that the former memory is lost, and end the warning"
        )
        either.add_argument("--list", dest="lists", action="store_true", help="only list the copies")

    def handle(self, *args: Any, folder: Path | None, lists: bool, **flags: Any) -> None:
        if lists:
            self.list_copies()
            return
        if not database.engine().exists():
            raise Refusal(
                "bad_request", f"There is no {location.database_name()} to back up.", "Check --home and --db."
            )
        if warning := permissions.close_our_own():
            self.stderr.write(terminal.escape(warning))
        if flags["if_due"]:
            self.back_up_if_due()
            return
        if flags["start_anew"]:
            database.prepare()
            loss.accept()
        if flags["offsite"]:
            offsite.require_state()
        with progress.bar("Backing up", None, "pages") as bar:

            def advance(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)
                bar.set_description("Checking" if done == total else "Backing up")

            message = routine.back_up(backup_files.MANUAL, folder, advance)
        self.say(message)
        if flags["offsite"]:
            self.say(routine.push())

    def back_up_if_due(self) -> None:
        at = options.BACKUP_TIME.get() if options.BACKUPS.get() else None
        lines = routine.nightly(time(*at)) if at else []
        self.say(*lines)
        if at and (failure := job_results.failure(job_results.BACKUP)):
            raise Refusal("backup_failed", failure, "It is tried again an hour later.")
        if not lines:
            self.say("No backup is due.")

    def list_copies(self) -> None:
        copies = backup_files.list_copies()
        restorable = [copy for copy in copies if copy.is_whole_database or project_copies.is_one(copy.path)]
        rows = [(copy.made_at, filesizeformat(copy.size), copy.path) for copy in restorable]
        self.print_table(["Made", "Size", "File"], rows, if_empty=f"There is no backup in {backup_files.folder()}.")
        if smaller := len(copies) - len(rows):
            self.say(f"Smaller safety copies: {smaller:,}.")
