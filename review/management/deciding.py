"""What `approve` and `reject` share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.models import Change
from review import decisions, kinds, queue
from review.decisions import Decided
from review.descriptions import Description
from review.kinds import merges
from review.management import base
from review.models import Item, ItemKind, Route
from review.policy import Decider


class Command(base.Command):
    verb: str

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="*", type=base.number, metavar="ID", help="as `flowstate review` shows it")
        parser.add_argument("--group", default="", help="all that wait in this group, with one confirmation")
        parser.add_argument("--project", help="with --group: only this project's")

    def decide_each(self, flags: dict[str, Any], decide: Callable[[Item, Decider], Decided | None]) -> None:
        """Show each item and let `decide` ask about it. One that is refused does not stop the others."""
        by = Decider(command_line.owner(self.verb), Route.TERMINAL)
        if not flags["ids"]:
            raise Refusal("item_id_required", "No item was named.", "`flowstate review` lists their ids and groups.")
        any_undecided = False
        for item_id in dict.fromkeys(flags["ids"]):
            try:
                description = Description.for_item(queue.find_pending(item_id, actor=by.actor), by.actor)
                self.stdout.write(description.as_text())
                done = decide(description.item, replace(by, seen=description.digest))
            except Refusal as refusal:
                self.warn(str(refusal))
                done = None
            else:
                self.report(item_id, done)
            if done is None:
                any_undecided = True
        if any_undecided:
            raise SystemExit(1)

    def decide_group(self, flags: dict[str, Any], decide: Callable[[Item, Decider], Decided]) -> None:
        by = Decider(command_line.owner(self.verb), Route.TERMINAL)
        if flags["ids"]:
            raise Refusal("bad_request", "Both ids and a group were named.", "Name one or the other.")
        waiting = Item.objects.pending().in_group(flags["group"]).for_display().order_by("pk")
        project = self.find_optional_project(flags["project"], by.actor)
        items = list(waiting.filter(project=project) if project else waiting)
        if not items:
            raise Refusal("invalid_item_id", "Nothing waits in that group.", "`flowstate review` lists the groups.")
        self.list_items(items)
        seen = {}
        for item in items:
            if not kinds.handler_for(item).title_says_all(item):
                description = Description.for_item(item, by.actor)
                self.stdout.write(description.as_text())
                seen[item.pk] = description.digest
        console.confirm(f"{self.verb.capitalize()} all {len(items)}?")
        done = decisions.decide_together(items, by, decide, seen)
        for decided in done.decided:
            _finish_bulk_work(decided)
        self.say(f"Decided {len(done.decided)} of {len(items)}.")
        for item in done.raised:
            self.say(f"Now waiting: #{item.pk}, {base.short_title(item)}")
        for item_id, refusal in done.refused.items():
            self.warn(f"#{item_id}: {refusal}")
        if done.refused:
            raise SystemExit(1)

    def report(self, item_id: int, done: Decided | None) -> None:
        if done is None:
            self.say(f"#{item_id} still waits.")
            return
        _finish_bulk_work(done)
        self.say(f"#{item_id} {done.item.status}. {done.outcome.message}")
        if deleted := done.aftermath.deleted:
            self.say(f"The safety copy is {deleted.safety_copy}.")
        for item in done.aftermath.flagged:
            self.say(f"Now waiting: #{item.pk}, {base.short_title(item)}")


def _finish_bulk_work(done: Decided) -> None:
    if deleted := done.aftermath.deleted:
        base.finish_bulk_job(deleted.receipt.change)
    if undo := Change.objects.filter(code=done.item.payload.get(merges.UNDO, "")).first():
        base.finish_bulk_job(undo)
    if done.item.kind == ItemKind.IMPORT:
        base.finish_import(done.item, "Saving the rest")
