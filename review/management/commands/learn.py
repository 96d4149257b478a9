from contextlib import closing
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, home, progress, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import command_line, pauses
from identity.actor import Actor
from memory.models import Capture, Project
from memory.text import times
from memory.text.counts import number_of
from memory.text.limits import one_line
from memory.work import projects, ties
from review import decisions
from review.imports import batches, learning
from review.imports.learning import Findings
from review.imports.report import Report
from review.management import base
from review.models import Item, Route
from review.policy import Decider

REMARKS_SHOWN = 5


class Command(base.Command):
    help = (
        "Fill a project from its repository: decision records, instruction files and commits. "
        "It shows what it found, and saves that as one import on your y. A second run adds only what is new."
    )
    group = Group.MEMORY

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="default: the one that this folder is tied to")
        parser.add_argument("--since", metavar="DATE", help="only the commits from that day on, such as 2026-01-31")
        parser.add_argument("--dry-run", action="store_true", help="only show what would come in")

    def handle(self, *args: Any, project: str | None, since: str | None, dry_run: bool, **flags: Any) -> None:
        actor = command_line.actor("learn")
        if not (actor.is_owner or dry_run):
            pauses.check(actor)
        start = None if since is None else times.span(since, "--since")[0]
        chosen = self.find_optional_project(project, actor) or self.tied_project(actor)
        with (
            closing(progress.Stages()) as bars,
            learning.read(chosen, Report(on_progress=bars.begin), since=start) as findings,
        ):
            bars.close()
            self.show(findings)
            if not findings.counts:
                return
            if dry_run:
                self.say("This was a dry run: nothing was changed.")
                return
            if actor.is_owner:
                console.confirm(terminal.escape(f"Save them in {chosen.name}?"))
            item = findings.queue(actor)
        if actor.is_owner:
            self.save(item, actor)
        else:
            self.say(
                f"Nothing is saved until you approve it, on the review page or with `flowstate approve {item.pk}`."
            )

    def tied_project(self, actor: Actor) -> Project:
        if tie := ties.locate(home.working_folder(), actor=actor):
            return tie.project
        unknown = projects.not_found("", actor=actor)
        message = "No project was named with --project, and none is tied to this folder."
        raise self.unknown_project(Refusal(unknown.code, message, "", **unknown.extras))

    def show(self, findings: Findings) -> None:
        report = findings.report
        where = ", ".join(map(str, findings.folders))
        self.say(f"New in {where}: {findings.counts}." if findings.counts else f"Nothing in {where} is new.")
        self.say(*(f"  {kind}: {one_line(text, 100)}" for kind, text in findings.samples()))
        self.say(*report.notes, *report.skipped(), *report.remarks[:REMARKS_SHOWN])
        if report.remark_count > REMARKS_SHOWN:
            self.say(f"Further remarks like these: {report.remark_count - REMARKS_SHOWN:,}.")

    def save(self, item: Item, actor: Actor) -> None:
        item = decisions.approve(item, Decider(actor, Route.TERMINAL)).item
        base.finish_import(item, "Saving")
        saved = number_of(batches.count_saved_records(item), "record")
        self.say(f"Saved {saved}. `flowstate import --undo {item.pk}` takes them out again.")
        if not Capture.objects.filter(project=item.project).exists():
            self.say(f'To keep up with new commits, run `flowstate git-capture enable --project "#{item.project_id}"`.')
