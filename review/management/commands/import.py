from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from identity import command_line
from memory.models import LinkType, Record
from memory.text import times
from review import kinds
from review.imports import batches, undoing
from review.imports import kinds as import_items
from review.imports.readers import all_readers
from review.management import base, importing
from review.models import Route
from review.policy import Decider


class Command(importing.Command):
    help = (
        f"Bring memories in. It knows {', '.join(dict.fromkeys(reader.title for reader in all_readers()))}. "
        "These wait for your review. A FlowState 1.1 or 2.4 database, or the file from `flowstate export`, "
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
        item = undoing.find(item_id, command_line.actor(self.name))
        replacing = batches.entries(item).filter(is_link=True, data__link_type=LinkType.SUPERSEDES)
        replaced = {link.data["to"] for link in replacing}
        for entry in import_items.proposed(item).iterator():
            data = entry.corrected_data
            day = times.day(datetime.fromisoformat(data["at"])) if "at" in data else ""
            marks = [
                data["kind"],
                "" if data.get("status") in (None, Record.Status.PENDING, Record.Status.OPEN) else data["status"],
                "replaced" if entry.key in replaced else "",
                day,
                "corrected" if entry.correction else "",
                "left out" if entry.is_left_out else "",
            ]
            self.say(f"{', '.join(filter(None, marks))}: {data['summary']}")
            for line in data.get("details", "").splitlines():
                self.say(f"    | {line}")

    def undo(self, item_id: int, *, dry_run: bool) -> None:
        item = undoing.find(item_id, command_line.actor(self.name))
        self.say(f"#{item.pk} in {item.project.name}: {kinds.handler_for(item).title(item)}")
        if dry_run:
            self.say(f"Of its records, {batches.count_saved_records(item):,} are saved. Nothing was changed.")
            return
        decider = Decider(command_line.owner(self.name), Route.TERMINAL)
        undoing.check_is_approved(item)
        console.confirm("Take its records out again?")
        item = undoing.undo(item, decider)
        base.finish_import(item, "Removing")
        message = "The import is undone."
        if kept := batches.count_saved_records(item):
            message += f" Records that stay, since they were edited or linked: {kept:,}."
        self.say(message)
