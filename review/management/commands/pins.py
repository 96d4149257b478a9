from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from identity.actor import Actor
from memory.management import base
from memory.management.everyday import SUMMARY_WIDTH
from memory.models import Project, Record
from memory.models.records import short_name
from memory.recall import search
from memory.text.limits import one_line
from memory.work import pins

HOW_TO_NAME = "Name it like D12, learning:3 or todo:4."


class Command(base.Command):
    help = "List, add or remove the records that are pinned into the brief. A change needs a real terminal."
    group = Group.REVIEW

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="its name or id. Everywhere's pins are in every project's brief")
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_pins, "List the pinned records.")
        add = subcommands.add("add", self.add, f"Pin a record. A project may have {Record.MOST_PINS} pins.")
        remove = subcommands.add("remove", self.remove, "Unpin a record.")
        for subparser in (add, remove):
            subparser.add_argument("name", metavar="ID", help="such as D12, learning:3 or todo:4")

    def handle(self, *args: Any, project: str | None, **flags: Any) -> None:
        super().handle(*args, project=self.find_optional_project(project, command_line.actor("pins")), **flags)

    def list_pins(self, *, project: Project | None, **flags: Any) -> None:
        found = (project.records if project else Record.objects).filter(pinned_at__isnull=False)
        rows = [
            (short_name(one.kind, one.number), one.project.name, one.standing, one_line(one.summary, SUMMARY_WIDTH))
            for one in found.select_related("project").order_by("project", "pinned_at")
        ]
        self.print_table(["Id", "Project", "Status", "Summary"], rows, if_empty="Nothing is pinned.")

    def add(self, *, project: Project | None, name: str, **flags: Any) -> None:
        owner = command_line.owner("pins.add")
        record = _find(name, project, owner)
        if record.pinned_at:
            self.say(f"{record.reference} is pinned already.")
            return
        pins.check_may_pin(record)
        self.say(f"{record.reference} of {record.project.name}: {one_line(record.summary, len(record.summary))}")
        self.say(*(f"    | {line}" for line in record.details.splitlines()))
        console.confirm("Pin it into the brief?")
        pins.pin(record, seen=pins.fingerprint(record), actor=owner)
        self.say(f"{record.reference} is pinned.")

    def remove(self, *, project: Project | None, name: str, **flags: Any) -> None:
        owner = command_line.owner("pins.remove")
        record = _find(name, project, owner)
        was_pinned = pins.unpin(record, actor=owner).receipt is not None
        self.say(f"{record.reference} is {'no longer' if was_pinned else 'not'} pinned.")


def _find(name: str, project: Project | None, actor: Actor) -> Record:
    named = search.by_id(search.Scope(actor, project), name)
    if not named:
        where = f" in {project.name}" if project else ""
        raise Refusal("record_not_found", f'No record{where} has the id "{one_line(name, 40)}".', HOW_TO_NAME)
    record = search.single_match(named, name)
    if record is None:
        raise Refusal("ambiguous", f"That fits {' and '.join(one.reference for one in named)}.", HOW_TO_NAME)
    return record
