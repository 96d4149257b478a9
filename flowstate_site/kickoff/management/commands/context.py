from typing import Any

from flowstate_site.kickoff import place, steps
from review.management import base
from review.management.everyday import READER


class Command(base.Command):
    help = "Write this folder's context files anew from its project's memory. One that you have edited is left alone."

    def handle(self, *args: Any, **flags: Any) -> None:
        with place.alone_in((here := place.here(READER)).folder):
            self.say(*steps.told_of(steps.rewrite_context(here.folder, here.tied_project())))
