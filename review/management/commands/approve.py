from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.models import Category
from memory.models.records import PRIORITIES
from review import decisions, kinds
from review.decisions import Decided
from review.kinds import conflicts as conflict_items
from review.kinds import deletes as delete_items
from review.kinds.base import Choice
from review.management import deciding
from review.models import Item, ItemKind
from review.policy import Decider

EDITS = ("summary", "details", "component", "priority", "category")


class Command(deciding.Command):
    help = "Approve review items. Each is shown, and needs your y in a real terminal."
    group = Group.REVIEW
    verb = "approve"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--keep", choices=conflict_items.KEEP, help="for a conflict: a is the older")
        parser.add_argument("--move-to", metavar="PROJECT", help="for a misfiled record: another project")
        edits = parser.add_argument_group("edits to one item")
        for name in ("summary", "details", "component"):
            edits.add_argument(f"--{name}", metavar="TEXT")
        edits.add_argument("--priority", choices=PRIORITIES)
        edits.add_argument("--category", choices=Category.values)

    def handle(self, *args: Any, **flags: Any) -> None:
        edits = {name: flags[name] for name in EDITS if flags[name] is not None}
        if "priority" in edits:
            edits["priority"] = PRIORITIES[edits["priority"]]
        choice = Choice(
            edits, flags["keep"] or "", self.find_optional_project(flags["move_to"], command_line.owner(self.verb))
        )
        if (edits or choice.move_to) and len(flags["ids"]) != 1:
            raise Refusal("bad_request", "An edit is for one item.", "Name just that one.")
        if flags["group"]:
            self.decide_group(flags, lambda item, by: decisions.approve(item, by, choice))
        else:
            self.decide_each(flags, lambda item, by: self.ask(item, by, choice))

    def ask(self, item: Item, by: Decider, choice: Choice) -> Decided | None:
        kinds.handler_for(item).check(item, by.actor)
        if item.conflict_id and not choice.keep:
            keep = console.ask("Keep a, b or both?").lower()
            if keep not in conflict_items.KEEP and (keep or item.kind == ItemKind.DISAGREEMENT):
                raise Refusal("keep_required", "That is none of a, b and both.", "Nothing was decided.")
            choice = replace(choice, keep=keep)
        if delete_items.name_to_confirm(item):
            choice = replace(choice, confirm_name=console.ask("Type the project's name:"))
        for name, value in choice.edits.items():
            self.say(f"Your {name}: {getattr(value, 'label', value)}")
        keeping = f", keeping {choice.keep}" if item.conflict_id and choice.keep else ""
        return decisions.approve(item, by, choice) if console.ask_yes_no(f"Approve #{item.pk}{keeping}?") else None
