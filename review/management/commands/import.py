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
    notes = """
        **Notes and instruction files.** Each bullet, paragraph, table row and block of code becomes a record. Its
        summary includes the headings above it, as in `Never do these > Database: Drop the production tables`. A
        checkbox becomes a todo, except in a checklist such as "Before each commit". In notes, items under "Next steps"
        or "TODO" become todos, those under "Known issues" problems, and those under "Decisions" decisions. These words
        are known in English only. A line that begins with "Never", "Do not" or "Always", or says "must", is also
        proposed as a hard rule, up to ten at a time. `@path` references are not followed.

        **Decision records.** An accepted record becomes a decision, and a superseded one is linked to its successor if
        that is imported too. One that is proposed, rejected or deprecated becomes a learning that says so. Only
        Markdown is read.

        **Tasks** keep their status, priority and dependencies. One that is deferred, in review or of an unknown status
        comes in as blocked. A task or decision record that has changed at its source is not updated by a second import,
        and a record that you have deleted does not come back.

        **Encodings and dates.** UTF-8 and UTF-16 are always read correctly. Windows-1252, Windows-1251, Shift-JIS, GBK
        and Windows-949 are guessed, and any other code page is misread unless it is your Windows' own. Check with
        `--dry-run`, or save the file as UTF-8. A date without a zone is local.

        **An export, into a memory that is not empty.** It is merged as in a sync, after a safety copy, with its edits,
        deletes and erasures. Two edits of one field become a question in your inbox. Projects of the same name are
        joined, and what you have deleted here stays deleted. A record whose number is taken gets a new one, and search
        finds it by both. If your computers sync, import on only one of them.

        **FlowState 1.1 or 2.4.** Projects, records, links, rules, handoffs, waiting items, settings, history and
        attachments come over. Claims, credentials and logs do not, and secrets are cut out. Rows whose project is gone
        go to the project Recovered. A rule that an app added is in force, but is not yours until `flowstate rules
        confirm`. Running it again adds only new rows.
    """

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
