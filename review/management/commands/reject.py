from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from review import decisions, kinds
from review.decisions import Decided
from review.management import deciding
from review.models import Item
from review.policy import Decider


class Command(deciding.Command):
    help = "Reject review items. Each is shown, and needs your y in a real terminal."
    group = Group.REVIEW
    verb = "reject"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--reason", default="", metavar="TEXT", help="kept with the item")

    def handle(self, *args: Any, reason: str, **flags: Any) -> None:
        def reject(item: Item, by: Decider) -> Decided:
            return decisions.reject(item, by, reason)

        def ask(item: Item, by: Decider) -> Decided | None:
            label = kinds.handler_for(item).labels(item).reject
            meaning = "" if label == "Reject" else f" ({label})"
            return reject(item, by) if console.ask_yes_no(f"Reject #{item.pk}{meaning}?") else None

        if flags["group"]:
            self.decide_group(flags, reject)
        else:
            self.decide_each(flags, ask)
