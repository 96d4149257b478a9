from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from identity import command_line
from memory.text import times
from review import batches, kinds
from review.imports import undoing
from review.management import base, importing
from review.models import Route
from review.policy import Decider


class Command(importing.Command):
    help = (
        "Bring memories in. It knows Claude's and ChatGPT's memories, the MCP memory server, basic-memory, beads, "
        "CLAUDE.md and AGENTS.md, Claude Code's memory, decision records, the flowstate pipeline's memory.db and "
        "flowly. These wait for your review. A FlowState 1.1 or 2.4 database, or the file from `flowstate export`, "
        "comes over whole and at once."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--show", type=base.number, metavar="ID", help="list all the records of an import")
        parser.add_argument("--undo", type=base.number, metavar="ID", help="take an approved import back")

    def handle(self, *args: Any, **flags: Any) -> None:
        if flags["show"]:
            self.show(flags["show"])
        elif flags["undo"]:
            self.undo(flags["undo"], dry_run=flags["dry_run"])
        else:
            super().handle(**flags)

    def show(self, item_id: int) -> None:
        for entry in kinds.imports.proposed(undoing.find(item_id, command_line.actor(self.name))).iterator():
            day = times.day(datetime.fromisoformat(entry.data["at"])) if "at" in entry.data else ""
            marks = [entry.data["kind"], day, "left out" if entry.is_left_out else ""]
            self.say(f"{', '.join(filter(None, marks))}: {entry.data['summary']}")
            for line in entry.data.get("details", "").splitlines():
                self.say(f"    | {line}")

    def undo(self, item_id: int, *, dry_run: bool) -> None:
        item = undoing.find(item_id, command_line.actor(self.name))
        self.say(f"#{item.pk} in {item.project.name}: {kinds.of(item).title(item)}")
        if dry_run:
            self.say(f"Of its records, {batches.standing_records(item):,} are saved. Nothing was changed.")
            return
        by = Decider(command_line.owner(self.name), Route.TERMINAL)
        undoing.check(item)
        console.confirm("Take its records out again?")
        item = undoing.take_back(item, by)
        base.finish_import(item, "Removing")
        kept = batches.standing_records(item)
        self.say(
            "The import is undone." + f" Records that stay, since they were edited or linked: {kept:,}." * bool(kept)
        )
