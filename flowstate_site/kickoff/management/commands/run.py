from typing import Any

from flowstate_site.kickoff import interview, place, state
from flowstate_site.kickoff.management import base
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal


class Command(base.Command):
    help = "Go on with this folder's kick-off. It starts at the first step that is unfinished."
    group = Group.KICKOFF

    def handle(self, *args: Any, **flags: Any) -> None:
        actor = self.checked_writer("run")
        here = place.find(actor)
        with place.locked(here.folder):
            if (saved := state.load(here.folder)) is None:
                raise Refusal("bad_request", f"There is no {state.NAME} in {here.folder}.", "Run `flowstate init`.")
            if here.project is None:
                next_step = "`flowstate init --skip-interview` makes one from that file."
                raise Refusal("project_required", f"{here.folder} has a {state.NAME}, but no project.", next_step)
            interview.check_for_secrets(saved.interview)
            if lacking := [question.title.lower() for question in interview.new_answers(here.project, saved.interview)]:
                self.say(f"The memory does not have these answers of {state.NAME}: {', '.join(lacking)}.")
                self.say("`flowstate init --skip-interview` saves them.")
            with state.changing(here.folder) as current:
                current.preferences = self.preferences(current, flags)
            self.resume(here.folder, here.project, current, actor)
