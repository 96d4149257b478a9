from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management.counted import CountedCommand
from flowstate_site.mcp.wording import notices
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import Project, Reason
from memory.recall.brief import SIZES, without_project, write_as_of
from memory.text import limits, times
from review import briefing


class Command(CountedCommand):
    help = "Print a project's brief, as an AI gets it."
    group = Group.MEMORY
    notes = """
    A focus takes up to three fifths of the brief. A brief `--as-of` an earlier day still has today's hard rules, since
    they bind its reader.

    A record is labelled `only on branch` until that branch is merged, rebased or squashed into the main one. If the
    label stays wrongly, have your AI mark the record as checked.

    An app's brief leaves out a record while its summary stands in an instruction file that this app loads, such as
    `AGENTS.md`, `CLAUDE.md`, `GEMINI.md` or Cursor's rules. FlowState cannot tell that you have switched such a file
    off in the app. Pinned records are always shown, and this command leaves out none.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        self.add_project_argument(parser)
        parser.add_argument("--size", choices=list(SIZES), default="standard", help="default: standard")
        parser.add_argument("--focus", default="", metavar="TEXT", help="a task or files, to get what bears on them")
        self.add_as_of_argument(parser)

    def handle(self, *args: Any, size: str, focus: str, as_json: bool, **flags: Any) -> None:
        try:
            project = self.project_to_read(flags)
        except Refusal:
            if text := without_project(notices.for_brief()):
                self.show(None, size, text, as_json=as_json)
            raise
        clone = None if flags["name"] or flags["project"] else Path(self.working_folder())
        limits.check_text("focus", focus, limits.QUERY)
        if moment := times.as_of(flags["as_of"]):
            text, _, quoted = write_as_of(
                project, size, moment, actor=READ_ONLY_ACTOR, focus=focus, notices=notices.for_brief()
            )
        else:
            reader = replace(READ_ONLY_ACTOR, read_only=False)  # An AI can write, and its brief may ask it to.
            text, _, quoted = briefing.render(
                project, size, actor=reader, focus=focus, notices=notices.for_brief(), clone=clone
            )
        self.count_as(Reason.BRIEF, project, quoted)
        self.show(project, size, text, as_json=as_json)

    def show(self, project: Project | None, size: str, text: str, *, as_json: bool) -> None:
        if as_json:
            name = project.name if project else None
            number = project.pk if project else None
            self.print_json({"project": name, "project_id": number, "size": size, "brief": text})
        else:
            self.print_lines(text)
