from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db.models import Count

from flowstate_site.kickoff import place
from flowstate_site.lib import console, terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.models import Kind, Project, Record
from memory.work import deletes
from review import intake
from review.management import everyday
from review.management.everyday import READER


class Command(everyday.Command):
    help = "Count, search or clear the records of this folder's project."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["stats", "search", "clear"], default="stats")
        parser.add_argument("words", nargs="*", metavar="QUERY", help="for search")
        parser.add_argument("--undo", action="store_true", help="for clear: bring back what the last one removed")

    def handle(self, *args: Any, action: str, words: list[str], undo: bool, as_json: bool, **flags: Any) -> None:
        if bool(words) != (action == "search") or (undo and action != "clear"):
            raise Refusal(
                "bad_request", "That is no form of this command.", "Use stats, search QUERY or clear [--undo]."
            )
        project = place.here(READER).tied_project()
        if action == "search":
            call_command("search", "--", *words, project=f"#{project.pk}", as_json=as_json, stdout=self.stdout)
        elif action == "stats":
            self.stats(project, as_json=as_json)
        else:
            (self.bring_back if undo else self.clear)(project)

    def stats(self, project: Project, *, as_json: bool) -> None:
        records = dict.fromkeys(Kind.values, 0) | dict(project.records.values_list("kind").annotate(Count("pk")))
        still_open = {kind: project.records.filter(kind=kind).open().count() for kind in Record.STATUSES}
        waiting = project.review_items.pending().count()
        if as_json:
            counted = {"records": records, "open": still_open, "waiting": waiting}
            self.print_json({"project": project.name, "project_id": project.pk, **counted})
            return
        self.say(f"{project.name}: {sum(records.values()):,} records, {waiting:,} waiting for your review")
        rows = ((kind, count, still_open.get(Kind(kind))) for kind, count in records.items())
        self.stdout.write(terminal.table(["Kind", "Records", "Open"], rows))

    def clear(self, project: Project) -> None:
        actor, records, handoffs = command_line.owner("memory"), project.records.count(), project.handoffs.count()
        if not (records or handoffs):
            self.say(f"{project.name} has no records.")
            return
        self.say("The project stays, with its hard rules, its settings and the suggestions that wait for review.")
        console.confirm(terminal.escape(f"Remove the {records:,} records and {handoffs:,} handoffs of {project.name}?"))
        done = intake.clear(project, actor=actor)
        self.say(
            f"Cleared. `flowstate memory clear --undo` brings it all back, and the safety copy is {done.safety_copy}."
        )

    def bring_back(self, project: Project) -> None:
        actor = command_line.owner("memory")
        if (cleared := deletes.last_clearing(project)) is None:
            raise Refusal(
                "nothing_to_undo", f"{project.name} has not been cleared, or is back.", "Nothing was changed."
            )
        done, _ = intake.take_back(cleared, project=project, actor=actor)
        self.say(f"It is back: {project.name} has {project.records.count():,} records.")
        for skipped in done.skipped[:10]:
            self.say(f"  Not all of {skipped.row.reference}: {skipped.why}.")
