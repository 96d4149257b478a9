from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from identity import command_line
from memory.work.clutter import Flaw
from review import cleanup, descriptions
from review.management import base


class Command(base.Command):
    help = "Find duplicate and stale todos, and outdated and misfiled records. It changes none of them."
    group = Group.REVIEW
    notes = """
    Two open todos are duplicates if they share 80% of their words, and a todo is stale after 120 untouched days. A
    record seems outdated if it came unasked ten times in four weeks although its files are gone, its branch was not
    merged in 90 days, or its paths and settings were not checked in 180. A record is misfiled if it names one other
    project and not its own.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, help="its name or id")
        parser.add_argument("--queue", action="store_true", help="send the suggestions to the review queue")

    def handle(self, *args: Any, project: str, queue: bool, **options: Any) -> None:
        actor = command_line.actor("cleanup")
        chosen = self.find_project(project, actor)
        if not queue:
            found = False
            for item in cleanup.suggestions(chosen, list(Flaw), actor=actor):
                found = True
                self.say(descriptions.title(item))
            self.say(
                f"To decide them: flowstate cleanup --project {chosen.pk} --queue" if found else "Nothing to tidy."
            )
            return
        done = cleanup.suggest(chosen, cleanup.look(chosen, list(Flaw), actor=actor), actor=actor)
        if done.queued:
            self.list_items(done.queued)
        self.say(f"Found {done.found}: {len(done.queued)} queued, {done.already_suggested} suggested before.")
