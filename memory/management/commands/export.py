from contextlib import closing
from typing import Any

from django.core.management.base import CommandParser
from django.utils.text import slugify

from flowstate_site.lib import progress
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.export import archive
from memory.export.one_project import ProjectExport
from memory.management import base, exporting
from memory.models import BulkJob
from memory.text.counts import number_of


class Command(base.Command):
    help = "Write the memory or one project, with history and attachments, as JSON Lines that `flowstate import` reads."
    group = Group.TRANSFER
    notes = """
        A project's export has nothing of other projects, not even links to them. A new record only adds lines, so the
        file suits a git repository. Give each person a file of their own there, and never let git merge two: each
        memory has its own ids, so `D12` may be another record for your teammate. An erasure reaches whoever imports a
        later export, but not git's earlier commits.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", nargs="?", metavar="FILE", help="a file or a folder (default: print it)")
        parser.add_argument("--out", metavar="FILE", help="the same, as a flag")
        parser.add_argument("--project", help="only this project, to hand to a teammate or keep in a repository")

    def handle(self, *args: Any, path: str | None, out: str | None, project: str | None, **flags: Any) -> None:
        chosen = self.find_optional_project(project, command_line.actor("export"))
        if not chosen and (job := BulkJob.objects.first()):  # The export would have only part of its project.
            when = "Try again once that is done" if job.change_id else "Sync until the other computer has done that"
            next_step = f"{when}, or export the other projects with --project."
            raise Refusal("flowstate_unavailable", f"{job}. Nothing was written.", next_step)
        with closing(progress.Stages()) as bars:
            on_row = bars.begin("Writing", None) if path or out else None
            if chosen:
                export = ProjectExport(chosen)
                name = f"flowstate-{slugify(chosen.name)[:40] or chosen.pk}.jsonl"
                saved = exporting.save(export.write(on_row), path or out, name, archive.FIRST_LINE_OF_A_PROJECT)
            else:
                saved = exporting.save(archive.write(on_row), path or out, "flowstate-export.jsonl", archive.FIRST_LINE)
        if saved:
            self.say(f"{chosen.name if chosen else 'The whole memory'} is in {saved}.")
        if chosen:
            deleted = f" {number_of(export.deleted_records, 'deleted record')}," if export.deleted_records else ""
            tell = self.say if saved else self.warn
            tell(
                f"Whoever has it can read its history too:{deleted} earlier wordings and rejected suggestions. "
                "To keep something out, delete it, run `flowstate erase`, and export again before you share it."
            )
