from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.journal.removals import Removal
from memory.models import Kind
from memory.text.limits import one_line
from memory.work import sessions
from review import cleanup, descriptions, intake, queue, safeguards, summaries
from review.descriptions import Description
from review.management import base
from review.models import Item, Mode, Route
from review.policy import Decider

LISTED = 100
USAGE = """\
flowstate review [--project P] [--after ID]                   what waits
       flowstate review ID                                           one item, whole
       flowstate review records ID                                   a session summary's records
       flowstate review record ID TYPE:ID keep|remove|restore        decide one of them
       flowstate review mode [MODE] [--kinds ...] [--project P] [--clear]"""


class Command(base.Command):
    help = "See what waits for your review, decide a session's records, and set the review mode."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.usage = USAGE
        parser.add_argument("words", nargs="*", metavar="...", help="see the forms above")
        parser.add_argument("--project", help="its name or id")
        parser.add_argument("--after", type=base.number, default=0, metavar="ID", help="list on from this item")
        parser.add_argument("--kinds", nargs="+", choices=Kind.values, default=[], help="for the mode `types`")
        parser.add_argument("--clear", action="store_true", help="drop the project's own mode")

    def handle(self, *args: Any, words: list[str], **options: Any) -> None:
        self.reader = command_line.actor("review")
        match words:
            case []:
                self.list_waiting(options["project"], options["after"])
            case ["mode", *mode] if len(mode) <= 1:
                self.mode("".join(mode), options)
            case ["records", item_id]:
                self.list_records(self.item(item_id))
            case ["record", item_id, name, verb] if verb in list(summaries.Verb):
                self.decide_record(self.item(item_id), name, summaries.Verb(verb))
            case [item_id] if item_id not in ("record", "records"):
                self.show(self.item(item_id))
            case _:
                raise Refusal("bad_request", "That is no form of this command.", "`flowstate review --help` has them.")

    def item(self, item_id: str) -> Item:
        return queue.find(base.id_of(item_id, "an item"), actor=self.reader)

    def list_waiting(self, project_name: str | None, after: int) -> None:
        # No service may be running to have done these.
        sessions.sweep()
        summaries.queue_due()
        cleanup.withdraw_moot()
        project = self.project(project_name, self.reader)
        waiting = Item.objects.waiting_for(self.reader, project)
        items = list(waiting.filter(pk__gt=after).for_display().order_by("pk")[: LISTED + 1])
        if not items:
            self.say("Nothing more waits for you." if after else "Nothing waits for you.")
            return
        self.list_items(items[:LISTED])
        scope = f" --project {project.pk}" if project else ""
        self.say(f"{waiting.count()} waiting. Next: flowstate review ID, flowstate approve ID or flowstate reject ID")
        if len(items) > LISTED:
            self.say(f"More: flowstate review --after {items[LISTED - 1].pk}{scope}")
        for group, count in waiting.groups().items():
            self.say(f"{count} together: flowstate approve --group {group}{scope}")

    def show(self, item: Item) -> None:
        self.stdout.write(Description.of(item, self.reader).as_text())
        if why := descriptions.outdated(item, self.reader):
            self.say(f"Out of date: {why}")

    def list_records(self, item: Item) -> None:
        summaries.check_is_one(item)
        rows = [
            (one.name, one.state, ", ".join(one.verbs * item.is_pending), one.row and one_line(one.row.title, 100))
            for one in summaries.records(item, self.reader)
        ]
        self.stdout.write(
            terminal.table(["Record", "State", "You can", "What"], rows) if rows else "It saved no records."
        )

    def decide_record(self, item: Item, name: str, verb: summaries.Verb) -> None:
        owner = command_line.owner("review.record")
        listed = summaries.find(queue.find_pending(item.pk, actor=owner), summaries.clean_name(name), verb, owner)
        if listed.row:
            self.say(f"{listed.row.reference}: {listed.row.title}")
        if listed.row and verb == summaries.Verb.REMOVE and (others := Removal.of(listed.row).rows[1:]):
            self.say(f"With it would go: {one_line(', '.join(row.reference for row in others), 300)}")
        console.confirm(f"{verb.capitalize()} {listed.name}?")
        summaries.decide_record(item, listed.name, verb, Decider(owner, Route.TERMINAL))
        self.say(f"Done. Summary #{item.pk} waits until you approve or reject it.")

    def mode(self, word: str, options: dict[str, Any]) -> None:
        project = self.project(options["project"], self.reader)
        where = project.name if project else "the whole install"
        if word and word not in Mode.values:
            raise Refusal("bad_mode", "There is no such mode.", f"The modes are {', '.join(Mode.values)}.")
        if options["kinds"] and not word:
            raise Refusal("bad_request", "--kinds goes with a mode.", "Write `flowstate review mode types --kinds …`.")
        if word or options["clear"]:
            new = safeguards.level(Mode(word) if word else None, options["kinds"], clear=options["clear"])
            owner = command_line.owner("review.mode")
            console.confirm(terminal.escape(f"Set the review mode of {where} to {str(new) or 'none of its own'}?"))
            intake.set_mode(project, new, actor=owner)
        now = safeguards.in_force(project)
        self.say(f"Review mode of {where}: {now.level}, from the {now.source}. So {Mode(now.level.mode).label}.")
