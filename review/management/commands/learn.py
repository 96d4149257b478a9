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
from memory.work import projects, ties_elsewhere
from review import decisions
from review.imports import batches, gone_lines, learning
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
    notes = """
    A commit's body is cut at 4,000 characters, and it lists at most 20 files. A commit that looks like noise is still
    kept if its body explains enough. The patterns for noise are English. In a shallow clone, run `git fetch
    --unshallow` first.

    What you deleted or erased is not brought in again. When a line has left its instruction file, `learn` offers to
    delete its record; pin or confirm the record to keep it. `learn` proposes no hard rules: for those, `import` the
    file first.
    """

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
            self.show(findings, with_noise=dry_run)
            if findings.counts and not dry_run:
                self.take(findings, actor, bars)
        if findings.gone:
            self.offer_to_retire(findings, actor, dry_run=dry_run)
        if dry_run and (findings.counts or findings.gone):
            self.say("This was a dry run: nothing was changed.")

    def take(self, findings: Findings, actor: Actor, bars: progress.Stages) -> None:
        if actor.is_owner:
            console.confirm(terminal.escape(f"Save them in {findings.project.name}?"))
        item = findings.queue(actor)
        bars.close()
        if actor.is_owner:
            self.save(item, actor)
        else:
            self.say(
                f"Nothing is saved until you approve it, on the review page or with `flowstate approve {item.pk}`."
            )

    def tied_project(self, actor: Actor) -> Project:
        if tie := ties_elsewhere.locate_or_refuse(home.working_folder(), actor=actor):
            return tie.project
        unknown = projects.not_found("", actor=actor)
        message = "No project was named with --project, and none is tied to this folder."
        raise self.unknown_project(Refusal(unknown.code, message, "", **unknown.extras))

    def show(self, findings: Findings, *, with_noise: bool) -> None:
        report = findings.report
        where = ", ".join(map(str, findings.folders))
        waiting = findings.waiting()
        if findings.counts:
            self.say(f"New in {where}: {findings.counts}.")
        else:
            self.say(f"Nothing more was found in {where}." if waiting else f"Nothing in {where} is new.")
        self.say(*(f"  {kind}: {one_line(text, 100)}" for kind, text in findings.samples()))
        for item, count in waiting:
            how = f"Approve it on the review page, or with `flowstate approve {item.pk}`."
            self.say(f"Waiting in import #{item.pk}: {count}. {how}")
        self.say(*report.notes, *report.skipped())
        if with_noise and findings.noise_samples:
            self.say("The newest commit that is left out for each reason:")
            self.say(*(f"  {reason}: {one_line(text, 100)}" for reason, text in findings.noise_samples.items()))
        self.say(*report.remarks[:REMARKS_SHOWN])
        if report.remark_count > REMARKS_SHOWN:
            self.say(f"Further remarks like these: {report.remark_count - REMARKS_SHOWN:,}.")

    def offer_to_retire(self, findings: Findings, actor: Actor, *, dry_run: bool) -> None:
        self.say("No longer in their instruction files, but still shown as current:")
        self.say(*(f"  {record.reference}: {one_line(record.summary, 100)}" for record in findings.gone))
        if dry_run or not actor.is_owner:
            self.say(f'To delete them, run `flowstate learn --project "#{findings.project.pk}"` at a terminal.')
        elif console.ask_yes_no("Delete them?"):
            gone_lines.retire(findings.gone, actor=actor)
            self.say(f"Deleted {number_of(len(findings.gone), 'record')}.")

    def save(self, item: Item, actor: Actor) -> None:
        item = decisions.approve(item, Decider(actor, Route.TERMINAL)).item
        base.finish_import(item, "Saving the rest")
        saved = number_of(batches.count_saved_records(item), "record")
        self.say(f"Saved {saved}. `flowstate import --undo {item.pk}` takes them out again.")
        if not Capture.objects.filter(project=item.project).exists():
            self.say(f'To keep up with new commits, run `flowstate git-capture enable --project "#{item.project_id}"`.')
