from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db.models import Count

from flowstate_site.kickoff import place
from flowstate_site.lib import console, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from identity.actor import Actor
from memory.management import everyday
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import BulkJob, Kind, Project, Record
from memory.work import deletes
from review import intake
from review.management.base import SKIPS_SHOWN, finish_bulk_job


class Command(everyday.MemoryCommand):
    help = "Count, search or clear this folder's records. They are those of the project that it is tied to."
    group = Group.KICKOFF

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        subcommands = Subcommands(parser, default="stats")
        subcommands.add("stats", self.stats, "Count the records of each kind.")
        search = subcommands.add("search", self.search, "Search the records.")
        search.add_argument("words", nargs="+", metavar="QUERY")
        clear = subcommands.add("clear", self.clear, "Remove the records and handoffs, after a safety copy.")
        clear.add_argument("--undo", action="store_true", help="bring back what the last one removed")

    def needs_whole_projects(self, flags: dict[str, Any]) -> bool:
        return not flags.get("undo")  # There is no point in removing the rest only to bring it back.

    def search(self, *, words: list[str], as_json: bool, **flags: Any) -> None:
        project = place.find(READ_ONLY_ACTOR).tied_project()
        call_command("search", "--", *words, project=f"#{project.pk}", as_json=as_json, stdout=self.stdout)

    def stats(self, *, as_json: bool, **flags: Any) -> None:
        project = place.find(READ_ONLY_ACTOR).tied_project()
        records = dict.fromkeys(Kind.values, 0) | dict(project.records.values_list("kind").annotate(Count("pk")))
        still_open = {kind: project.records.filter(kind=kind).open().count() for kind in Record.STATUSES}
        waiting = project.review_items.waiting().count()
        if as_json:
            counted = {"records": records, "open": still_open, "waiting": waiting}
            self.print_json({"project": project.name, "project_id": project.pk, **counted})
            return
        self.say(f"{project.name}: {sum(records.values()):,} records, {waiting:,} waiting for your review")
        rows = [(kind, count, still_open.get(Kind(kind))) for kind, count in records.items()]
        self.print_table(["Kind", "Records", "Open"], rows)

    def clear(self, *, undo: bool, **flags: Any) -> None:
        project = place.find(READ_ONLY_ACTOR, even_if_closed=undo).tied_project()
        actor = command_line.owner("memory")
        if undo:
            self.undo_clear(project, actor)
            return
        records = project.records.count()
        handoffs = project.handoffs.count()
        if not (records or handoffs):
            self.say(f"{project.name} has no records.")
            return
        self.say("The project stays, with its hard rules, its settings and the suggestions that wait for review.")
        console.confirm(terminal.escape(f"Remove the {records:,} records and {handoffs:,} handoffs of {project.name}?"))
        done = intake.clear(project, actor=actor)
        finish_bulk_job(done.receipt.change)
        self.say(
            f"Cleared. `flowstate memory clear --undo` brings it all back, and the safety copy is {done.safety_copy}."
        )

    def undo_clear(self, project: Project, actor: Actor) -> None:
        job = BulkJob.objects.filter(project=project, task=BulkJob.Task.UNDO).first()
        if job and job.change:  # An earlier call was interrupted.
            left = finish_bulk_job(job.change)
        elif cleared := deletes.last_clearing(project):
            done, _ = intake.undo_change(cleared, project=project, actor=actor)
            left = [*done.skipped, *finish_bulk_job(done.receipt.change)]
        else:
            BulkJob.check_open(project.pk)
            raise Refusal(
                "nothing_to_undo", f"{project.name} has not been cleared, or is back.", "Nothing was changed."
            )
        BulkJob.check_open(project.pk)  # A job that a restore has brought back waits for a sync.
        self.say(f"It is back: {project.name} has {project.records.count():,} records.")
        for skipped in left[:SKIPS_SHOWN]:
            self.say(f"  Not all of {skipped.row.reference}: {skipped.why}.")
