"""What `init` and `run` share."""

import argparse
import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.kickoff import bridge, findings, state
from flowstate_site.kickoff.bridge import Bridge
from flowstate_site.kickoff.state import Preferences, State
from flowstate_site.kickoff.steps import Run
from identity import command_line, pauses
from identity.actor import Actor
from memory.management import base
from memory.models import Project
from review.models import Item

REMEMBERED = ("model", "max_budget_usd", "effort", "dry_run", "skip_interview")
NONE = "none"


def parse_model(text: str) -> str:
    if not re.fullmatch(state.MODEL, text):
        raise argparse.ArgumentTypeError("give a name such as sonnet")
    return "" if text.lower() == NONE else text


def parse_dollars(text: str) -> float | None:
    if text.lower() in ("", NONE):
        return None
    # A comma may stand for the point, but not before three digits, where it could mark thousands.
    found = re.fullmatch(r"\$?([0-9]{0,6})(?:[.,]([0-9]{1,2})|\.([0-9]{1,4}))?", text.strip())
    amount = float(f"0{found[1]}.{found[2] or found[3] or 0}") if found else 0
    if not amount:
        raise argparse.ArgumentTypeError(f"give an amount above 0, such as 0.50, or {NONE}")
    return amount


def parse_effort(text: str) -> str:
    if text.lower() not in (*state.EFFORTS, "", NONE):
        raise argparse.ArgumentTypeError(f"give one of {', '.join(state.EFFORTS)}, or {NONE}")
    return text.lower().removeprefix(NONE)


class Command(base.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        about = f"These are remembered in {state.NAME}. `{NONE}` forgets one."
        add = parser.add_argument_group("preferences", about, argument_default=argparse.SUPPRESS).add_argument
        add("--model", type=parse_model, help="such as sonnet. Default: claude's own")
        add("--budget", dest="max_budget_usd", type=parse_dollars, metavar="DOLLARS", help="the most for each call")
        add("--effort", type=parse_effort, help=", ".join(state.EFFORTS))
        add("--dry-run", action=argparse.BooleanOptionalAction, help="show the prompts, and call no model")
        add("--skip-interview", action=argparse.BooleanOptionalAction, help="have init take the file's answers")

    def checked_writer(self, command: str) -> Actor:
        actor = command_line.actor(command)
        if not actor.is_owner:
            pauses.check(actor)
        return actor

    def preferences(self, saved: State | None, flags: dict[str, Any]) -> Preferences:
        earlier = saved.preferences if saved else Preferences()
        return earlier.model_copy(update={name: flags[name] for name in REMEMBERED if name in flags})

    def resume(self, folder: Path, project: Project, current: State, actor: Actor) -> None:
        run = Run(folder, project, current.interview, actor, self.find_bridge(folder, current), self.say)
        try:
            run.resume()
        finally:
            if run.bridge and run.bridge.spent:
                self.say(f"claude puts the cost of its calls at ${run.bridge.spent:.2f}.")
        if run.bridge is None and (state.load(folder) or current).unfinished:
            how = "`flowstate run --no-dry-run` asks it" if current.preferences.dry_run else "`flowstate run` goes on"
            self.say(f"That was a dry run: no model was asked, and no finding saved. {how}.")
        else:
            self.say(f"The kick-off of {project.name} is done.")
        self.say_what_waits(project, actor)

    def say_what_waits(self, project: Project, actor: Actor) -> None:
        waiting = Item.objects.waiting_for(actor, project).count()
        if not waiting:
            return
        held = project.review_items.pending().filter(group=findings.GROUP).count()
        how = "`flowstate review` lists them"
        if held > 1:
            how += f", and `flowstate approve --group {findings.GROUP} --project {project.pk}` takes the findings"
        self.say(f"Waiting for your review: {waiting}. {how}.")
        if held:
            self.say("Until you approve it, no search, brief or later prompt has a finding.")

    def find_bridge(self, folder: Path, current: State) -> Bridge | None:
        preferences = current.preferences
        if preferences.dry_run or not {state.RESEARCH, state.STRATEGY} & {*current.unfinished}:
            return None
        if (program := bridge.find()) is None:
            self.say(f"{bridge.why_not_found()} So this is a dry run.")
            return None
        return Bridge(program, folder, preferences.model, preferences.max_budget_usd, preferences.effort)
