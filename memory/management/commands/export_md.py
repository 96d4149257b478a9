import re
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from identity import command_line
from memory.export import markdown_copy
from memory.management import base, exporting


class Command(base.Command):
    help = "Write a project as one Markdown file, to read or to edit. `import-md` brings edits back."
    group = Group.TRANSFER
    notes = """
        The file leaves out attempts, solutions and work that was given up. In another project, `flowstate import`
        brings its lines in as new records.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, help="its name or id")
        parser.add_argument("--out", metavar="FILE", help="a file or a folder (default: print it)")

    def handle(self, *args: Any, project: str, out: str | None, **flags: Any) -> None:
        actor = command_line.actor("export-md")
        chosen = self.find_project(project, actor)
        name = "-".join(["flowstate", *re.findall(r"\w+", chosen.name.lower())])[:60]
        lines = markdown_copy.write(chosen, actor)
        if saved := exporting.save(lines, out, f"{name}-{chosen.pk}.md", markdown_copy.SIGN):
            self.say(f"{chosen.name} is in {saved}.")
