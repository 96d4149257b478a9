"""What the review commands share."""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, console, progress, terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from identity.access import Switch
from identity.actor import Actor
from memory.db import database
from memory.models import Project
from memory.text.limits import one_line
from memory.work import projects
from review import batches, decisions, descriptions, kinds, queue
from review.decisions import Decided
from review.descriptions import Description
from review.models import Item, ItemKind, Route
from review.policy import Decider


def number(text: str) -> int:
    """An id, as it is shown: 4, #4 or R4."""
    if digits := re.fullmatch(r"[#Rr]?([0-9]{1,9})", text.strip()):
        return int(digits[1])
    raise argparse.ArgumentTypeError(f"{terminal.escape(text)!r} is not an id")


def id_of(text: str, what: str) -> int:
    try:
        return number(text)
    except argparse.ArgumentTypeError as error:
        raise Refusal("bad_request", f"{error}.", f"Name {what} by its number.") from error


class Command(base_command.Command):
    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Or `rules add --project P TEXT` would fail, for its flag between two plain arguments.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        super().run_from_argv(self.as_text(argv))

    def as_text(self, arguments: list[str]) -> list[str]:
        """Bytes that are no text in this locale arrive as lone surrogates, which cannot be stored."""
        return [re.sub("[\ud800-\udfff]", "\ufffd", argument) for argument in arguments]

    def execute(self, *args: Any, **options: Any) -> Any:
        database.prepare()
        return super().execute(*args, **options)

    def turn(self, switch: Switch, words: list[str], command: str) -> bool:
        """With `on`, `off` or no word. Returns whether it is on now."""
        if words not in ([], ["on"], ["off"]):
            raise Refusal("bad_request", f"`{command}` takes on or off.", "Correct that.")
        name = command.partition(" ")[0]
        if words == ["on"]:
            command_line.owner(name)
            console.confirm(f"{switch.risk} Allow it?")
        if words:
            switch.turn(words == ["on"], actor=command_line.actor(name))
        return switch.is_on()

    def project(self, name: str | None, actor: Actor) -> Project | None:
        """An empty name, as from a shell variable that is not set, must not come to mean the whole install."""
        return None if name is None else self.named(name, actor)

    def named(self, name: str, actor: Actor) -> Project:
        try:
            return projects.find(name, actor=actor)
        except Refusal as refusal:
            if refusal.code == "ambiguous":
                raise
            raise self.unknown_project(refusal) from refusal

    def unknown_project(self, refusal: Refusal) -> Refusal:
        """The same refusal, with a next step for a person."""
        names = refusal.extras["candidates"]
        assert isinstance(names, list)
        some = f"Name one of: {', '.join(names[:5])}{' …' * (len(names) > 5)}. " * bool(names)
        return Refusal(refusal.code, refusal.message, f"{some}`flowstate projects create NAME` makes a new one.")

    def list_items(self, items: list[Item]) -> None:
        rows = [
            (item.pk, one_line(item.project.name, 24), item.kind, one_line(str(item.author), 20), _line(item))
            for item in items
        ]
        self.stdout.write(terminal.table(["Id", "Project", "Kind", "From", "What"], rows))


class DecidingCommand(Command):
    verb: str

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="*", type=number, metavar="ID", help="as `flowstate review` shows it")
        parser.add_argument("--group", default="", help="all that wait in this group, with one confirmation")
        parser.add_argument("--project", help="with --group: only this project's")

    def decide_each(self, options: dict[str, Any], decide: Callable[[Item, Decider], Decided | None]) -> None:
        """Show each item and let `decide` ask about it. One that is refused does not stop the others."""
        by = Decider(command_line.owner(self.verb), Route.TERMINAL)
        if not options["ids"]:
            raise Refusal("item_id_required", "No item was named.", "`flowstate review` lists their ids and groups.")
        undecided = 0
        for item_id in dict.fromkeys(options["ids"]):
            try:
                description = Description.of(queue.find_pending(item_id, actor=by.actor), by.actor)
                self.stdout.write(description.as_text())
                done = decide(description.item, replace(by, seen=description.digest))
            except Refusal as refusal:
                self.stderr.write(terminal.escape(f"flowstate: {refusal}"))
                done = None
            else:
                self.report(item_id, done)
            undecided += done is None
        if undecided:
            raise SystemExit(1)

    def decide_group(self, options: dict[str, Any], decide: Callable[[Item, Decider], Decided]) -> None:
        by = Decider(command_line.owner(self.verb), Route.TERMINAL)
        if options["ids"]:
            raise Refusal("bad_request", "Both ids and a group were named.", "Name one or the other.")
        waiting = Item.objects.pending().filter(group=options["group"]).for_display().order_by("pk")
        project = self.project(options["project"], by.actor)
        items = list(waiting.filter(project=project) if project else waiting)
        if not items:
            raise Refusal("invalid_item_id", "Nothing waits in that group.", "`flowstate review` lists the groups.")
        self.list_items(items)
        seen = {}
        for item in items:
            if not kinds.of(item).title_says_all(item):
                self.stdout.write((description := Description.of(item, by.actor)).as_text())
                seen[item.pk] = description.digest
        console.confirm(f"{self.verb.capitalize()} all {len(items)}?")
        done = decisions.together(items, by, decide, seen)
        for each in done.decided:
            _see_through(each)
        self.say(f"Decided {len(done.decided)} of {len(items)}.")
        for item in done.raised:
            self.say(f"Now waiting: #{item.pk}, {_line(item)}")
        for item_id, refusal in done.refused.items():
            self.stderr.write(terminal.escape(f"flowstate: #{item_id}: {refusal}"))
        if done.refused:
            raise SystemExit(1)

    def report(self, item_id: int, done: Decided | None) -> None:
        if done is None:
            self.say(f"#{item_id} still waits.")
            return
        _see_through(done)
        self.say(f"#{item_id} {done.item.status}. {done.outcome.said}")
        if deleted := done.aftermath.deleted:
            self.say(f"The safety copy is {deleted.safety_copy}.")
        for item in done.aftermath.flagged:
            self.say(f"Now waiting: #{item.pk}, {_line(item)}")


def finish_import(item: Item, name: str) -> None:
    total = batches.about_left(item)
    with progress.bar(name, total) as bar:
        batches.finish(item, lambda left: bar.update(total - left - bar.n))


def _see_through(done: Decided) -> None:
    if done.item.kind == ItemKind.IMPORT:
        finish_import(done.item, "Saving")


def _line(item: Item) -> str:
    return one_line(descriptions.title(item), kinds.base.TITLE) + f" (asked {item.repeats + 1} times)" * bool(
        item.repeats
    )
