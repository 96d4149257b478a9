from typing import Any

from flowstate_site.kickoff import place, steps
from flowstate_site.lib.help_groups import Group
from memory.management import base
from memory.management.everyday import READ_ONLY_ACTOR


class Command(base.Command):
    help = (
        "Write this folder's context files anew. They come from its project's memory, and one that you have edited is "
        "left alone."
    )
    group = Group.KICKOFF

    def handle(self, *args: Any, **flags: Any) -> None:
        here = place.find(READ_ONLY_ACTOR)
        with place.locked(here.folder):
            self.say(*steps.describe_written(steps.rewrite_context(here.folder, here.tied_project())))
