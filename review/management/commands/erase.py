import argparse
import re
from collections import Counter
from datetime import timedelta
from functools import partial
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import console, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.chats import passages
from memory.journal.history import RecordName
from memory.management import base
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from review.erasing import erase, in_chats, other_copies, scope
from review.erasing.in_chats import InChats
from review.erasing.scope import Scope

ABBREVIATIONS = {"d": "decision", "r": "rule", "item": scope.ITEM}
SHOWN = 20


def parse_reference(text: str) -> RecordName:
    parts = re.fullmatch(r"([a-z_]+?)[:# ]*([0-9]{1,9})", text.strip().lower())
    if parts and (record_type := ABBREVIATIONS.get(parts[1], parts[1])) in scope.TYPES:
        return record_type, int(parts[2])
    raise argparse.ArgumentTypeError(f"{terminal.escape(text)!r} is not TYPE:ID. The types: {', '.join(scope.TYPES)}")


def parse_days(text: str) -> timedelta:
    if not re.fullmatch("[0-9]{1,5}", text):
        raise argparse.ArgumentTypeError(f"{terminal.escape(text)!r} is not a number of days")
    return timedelta(days=int(text))


class Command(base.Command):
    help = (
        "Erase for good what has been deleted. It goes from the history and from the files, and that cannot be undone."
    )
    group = Group.SAFETY
    notes = """
        With a record go its earlier versions, evidence, attempts, links, review items and attached file, and the
        passages of chats that quote it. The history still shows who did what, with `[erased]` for the words. Apps'
        writes wait while the database is written anew, and on PostgreSQL reads do too. Importing the same file again
        does not bring the record back, unless you have erased its project or its import as well.

        Other records that repeat the text are named, and not changed. Computers that sync erase the record at their
        next sync, but their backups keep it, and so does a computer that has left. What the disk keeps of deleted files
        is beyond FlowState's reach.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "names",
            nargs="*",
            type=parse_reference,
            metavar="TYPE:ID",
            help="such as decision:12, rule:3, chat:40 or project:2",
        )
        add(
            "--deleted-before",
            type=parse_days,
            metavar="DAYS",
            help="erase all that was deleted at least so many days ago",
        )
        add("--dry-run", action="store_true", help="only say what would go")
        add("--finish", action="store_true", help="only finish an erasure that was cut off")

    def handle(self, *args: Any, names: list[RecordName], deleted_before: timedelta | None, **flags: Any) -> None:
        if [bool(names), deleted_before is not None, flags["finish"]].count(True) != 1:
            raise Refusal("bad_request", "Name what is to be erased, or give --deleted-before.", "One or the other.")
        if not flags["dry_run"] and erase.finish():
            self.say("Finished an erasure that had been cut off.")
        if flags["finish"]:
            self.say("Nothing was changed." if flags["dry_run"] else "No erasure is unfinished.")
            return
        actor = command_line.actor("erase") if flags["dry_run"] else command_line.owner("erase")
        if deleted_before is None:
            find = partial(scope.for_records, [named for named in names if named[0] != passages.KIND], actor)
        else:
            find = partial(scope.for_deleted_before, timezone.now() - deleted_before)
        found = find()
        chats = in_chats.find([number for kind, number in names if kind == passages.KIND], found)
        self.show(found, chats)
        if not (found.rows or chats.named):
            self.say("There is nothing to erase.")
        elif flags["dry_run"]:
            self.say("This was a dry run: nothing was changed.")
        else:
            console.confirm("Erase it for good?")
            erase.erase(found, find, actor=actor, chats=chats)
            self.say("It is erased, and the database has been written anew.")

    def show(self, found: Scope, chats: InChats) -> None:
        for record_type, number in found.erased_before:
            self.say(f"{record_type} #{number} has been erased already.")
        for row in found.asked_for[:SHOWN]:
            self.say(f"{row.reference}: {one_line(other_copies.title(row), 80)}".removesuffix(": "))
        more = Counter(name for name, _ in found.rows.keys() - {row.named for row in found.asked_for[:SHOWN]})
        if more:
            self.say(f"And with that: {describe_counts(more)}.")
        self.say(*chats.lines())
        if found.rows:
            self.say(*other_copies.lines(found))
