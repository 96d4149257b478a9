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
from memory.models import Project
from review.management import base
from review.models import Item

REMEMBERED = ("model", "max_budget_usd", "effort", "dry_run", "skip_interview")
NONE = "none"


def model(text: str) -> str:
    if not re.fullmatch(state.MODEL, text):
        raise argparse.ArgumentTypeError("give a name such as sonnet")
    return "" if text.lower() == NONE else text


def dollars(text: str) -> float | None:
    if text.lower() in ("", NONE):
        return None
    found = re.fullmatch(r"\$?([0-9]{0,6})(?:[.,]([0-9]{1,2})|\.([0-9]{1,4}))?", text.strip())
    if not (found and (amount := float(f"0{found[1]}.{found[2] or found[3] or 0}"))):
        raise argparse.ArgumentTypeError(f"give an amount above 0, such as 0.50, or {NONE}")
    return amount


def effort(text: str) -> str:
    if text.lower() not in (*state.EFFORTS, "", NONE):
        raise argparse.ArgumentTypeError(f"give one of {', '.join(state.EFFORTS)}, or {NONE}")
    return text.lower().removeprefix(NONE)


class Command(base.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        about = f"These are remembered in {state.NAME}. `{NONE}` forgets one."
        add = parser.add_argument_group("preferences", about, argument_default=argparse.SUPPRESS).add_argument
        add("--model", type=model, help="such as sonnet. Default: claude's own")
        add("--budget", dest="max_budget_usd", type=dollars, metavar="DOLLARS", help="the most for each call")
        add("--effort", type=effort, help=", ".join(state.EFFORTS))
        add("--dry-run", action=argparse.BooleanOptionalAction, help="show the prompts, and call no model")
        add("--skip-interview", action=argparse.BooleanOptionalAction, help="have init take the file's answers")

    def writer(self, command: str) -> Actor:
        if not (actor := command_line.actor(command)).is_owner:
            pauses.check(actor)
        return actor

    def preferences(self, saved: State | None, flags: dict[str, Any]) -> Preferences:
        earlier = saved.preferences if saved else Preferences()
        return earlier.model_copy(update={name: flags[name] for name in REMEMBERED if name in flags})

    def resume(self, folder: Path, project: Project, now: State, actor: Actor) -> None:
        run = Run(folder, project, now.interview, actor, self.bridge(folder, now), self.say)
        try:
            run.resume()
        finally:
            if run.bridge and run.bridge.spent:
                self.say(f"claude puts the cost of its calls at ${run.bridge.spent:.2f}.")
        if run.bridge is None and (state.load(folder) or now).unfinished:
            how = "`flowstate run --no-dry-run` asks it" if now.preferences.dry_run else "`flowstate run` goes on"
            self.say(f"That was a dry run: no model was asked, and no finding saved. {how}.")
        else:
            self.say(f"The kick-off of {project.name} is done.")
        if waiting := Item.objects.waiting_for(actor, project).count():
            held = project.review_items.pending().filter(group=findings.GROUP).count()
            together = held > 1
            more = (
                f", and `flowstate approve --group {findings.GROUP} --project {project.pk}` takes the findings"
                * together
            )
            self.say(f"Waiting for your review: {waiting}. `flowstate review` lists them{more}.")
            if held:
                self.say("Until you approve it, no search, brief or later prompt has a finding.")

    def bridge(self, folder: Path, now: State) -> Bridge | None:
        chosen = now.preferences
        if chosen.dry_run or not {state.RESEARCH, state.STRATEGY} & {*now.unfinished}:
            return None
        if (program := bridge.find()) is None:
            self.say(f"{bridge.why_none()} So this is a dry run.")
            return None
        return Bridge(program, folder, chosen.model, chosen.max_budget_usd, chosen.effort)
