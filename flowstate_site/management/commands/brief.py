from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.management import everyday
from flowstate_site.management.everyday import READER
from memory.recall.brief import SIZES, write_as_of
from memory.text import limits, times
from review import briefing


class Command(everyday.Command):
    help = "Print a project's brief, as an AI gets it."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_project_argument(parser)
        parser.add_argument("--size", choices=list(SIZES), default="standard")
        parser.add_argument("--focus", default="", metavar="TEXT", help="a task or files, to get what bears on them")
        self.add_as_of_argument(parser)

    def handle(self, *args: Any, size: str, focus: str, as_json: bool, **flags: Any) -> None:
        project = self.project_to_read(flags)
        clone = None if flags["name"] or flags["project"] else Path(self.working_folder())
        limits.check_text("focus", focus, limits.QUERY)
        if moment := times.as_of(flags["as_of"]):
            text = write_as_of(project, size, moment, actor=READER, focus=focus)
        else:
            text = briefing.write(project, size, actor=READER, focus=focus, clone=clone)
        if as_json:
            self.print_json({"project": project.name, "project_id": project.pk, "size": size, "brief": text})
        else:
            self.print_lines(text)
