import sys
from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import console, progress, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.management import base
from memory.models import Project, Record
from memory.text.counts import describe_counts, number_of
from relay.sync import alignment, carriers, group, membership, rounds, status
from relay.sync.membership import Computer, Membership
from relay.sync.moves import Moves
from relay.sync.rounds import Report

LONGEST_CODE = 1_000


class Command(base.Command):
    help = (
        "Keep one memory on all your computers. They exchange encrypted files through a folder that Dropbox, iCloud or "
        "Syncthing carries, or through a git remote."
    )
    group = Group.TRANSFER
    notes = """
        Up to nine computers can sync. Pauses, trusted apps, sessions, usage counts and git capture stay on each. An
        import is approved on the computer that read its files. If the database is lost, `flowstate sync` fills a new
        one.

        When two changes clash, a delete wins over an edit, except that an app's delete gives way to your edit. Of two
        edits by the same kind of author, the later one shows. Two new projects of one name both stay, and one becomes
        "Atlas (2)". Each such case becomes an item in your inbox.

        Ids change only in a memory that joins with records of its own, and an id that was written into a record's text
        is not updated. There is one exception. Two computers that join before hearing of each other may choose the same
        last digit. If both then hand out one id, one of the records gets the id that ends in 9.

        An erasure also takes what another computer has meanwhile added to that record or project. If it takes a project
        that a new computer has just joined with, that computer saves its own part as `backups/set-aside-….jsonl`, and
        says so. `flowstate import` brings that back.

        While a large project is being deleted, cleared or put back here, sync waits. On another computer that project
        is closed until all of it has arrived. If the rest does not come, it opens after a day, or when you leave sync.

        The other computers' changes to a project that you keep out still arrive here. To take back what was sent,
        delete the project and erase it.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="now")
        subcommands.add("now", self.now, "Send this computer's changes, and take in the others'.")
        subcommands.add("status", self.status, "List the computers, and say how the last sync went.")
        _add_place(subcommands.add("setup", self.setup, "Start syncing, on the first computer."))
        subcommands.add(
            "code", self.code, "Show the code that another computer joins with. This needs a real terminal."
        )
        _add_place(
            subcommands.add("join", self.join, "Start syncing, on another computer. The code is typed or piped.")
        )
        subcommands.add("leave", self.leave, "Stop syncing here. This computer keeps its memory.")
        remove = subcommands.add("remove", self.remove, "Shut another computer out. This needs a real terminal.")
        remove.add_argument("computer", metavar="COMPUTER", help="its name or id, as `sync status` shows them")
        keep_out = subcommands.add("keep-out", self.keep_out, "Send nothing more of a project.")
        keep_out.add_argument(
            "--create", action="store_true", help="make the project, so that nothing of it is ever sent"
        )
        include = subcommands.add("include", self.include, "Send a project again. This needs a real terminal.")
        for subparser in (keep_out, include):
            subparser.add_argument("project", metavar="PROJECT")

    def now(self, **flags: Any) -> None:
        with progress.bar("Taking in", None, "changes") as bar:
            report = rounds.run(bar.update)
        self.tell(report)

    def status(self, **flags: Any) -> None:
        if (own := membership.load()) is None:
            self.say("This computer does not sync. `flowstate sync setup PLACE` starts that.")
            return
        self.say(f"This computer syncs through {own.shown_place}.")
        rows = [(each.name, each.id[:6], each.heard_at, _standing(own, each)) for each in own.computers.values()]
        self.print_table(["Computer", "Id", "Last heard from", "Note"], rows)
        if names := list(Project.objects.filter(uuid__in=own.kept_out).values_list("name", flat=True)):
            self.say(f"Kept out: {', '.join(sorted(names))}.")
        last = status.last()
        try:
            rounds.check_may_sync(own)
        except Refusal as refusal:
            self.say(str(refusal))
            return
        if last and last.failing_since:
            self.say(f"Not in sync since {timezone.localtime(last.failing_since):%Y-%m-%d %H:%M}. {last.trouble}")
        elif last:
            self.say(f"Last synced {timezone.localtime(last.tried_at):%Y-%m-%d %H:%M}.")
        self.say(*(last.notes if last else ()))

    def setup(self, *, place: str, keep_out: list[str], **flags: Any) -> None:
        is_new_folder = not (carriers.is_git(where := carriers.resolve(place)) or Path(where).exists())
        report = group.set_up(place, self.find_projects(keep_out))
        self.say(f"This computer syncs through {membership.require().shown_place}.")
        if is_new_folder:
            self.say("That folder was not there, and has been made. If nothing carries it, run `flowstate sync leave`.")
        self.tell(report)
        self.say("For another computer, run `flowstate sync code` here, and `flowstate sync join PLACE` there.")

    def code(self, **flags: Any) -> None:
        command_line.owner("sync")
        code = group.code()
        self.say("Whoever has this code and can reach the files can read and change your memory.", code)

    def join(self, *, place: str, keep_out: list[str], **flags: Any) -> None:
        group.check_may_join()
        if not alignment.is_empty() and not console.is_interactive():
            raise Refusal(
                "user_only",
                "This memory has records of its own. Joining sends them to the other computers, and may renumber some.",
                "Run it yourself, in a terminal window, and type the code. Nothing was changed.",
            )
        kept_out = self.find_projects(keep_out)
        code = self.ask_for_code()
        with ExitStack() as bars:
            # The bar is drawn at the first lines, which come after the question.
            bar = cache(lambda: bars.enter_context(progress.bar("Taking in", None, "changes")))
            joined = group.join(place, code, kept_out, confirm=self.confirm_join, on_progress=lambda n: bar().update(n))
        own = membership.require()
        self.say(f"This computer has joined {', '.join(each.label for each in own.others) or own.shown_place}.")
        if joined.safety_copy:
            self.say(f"A copy of the memory as it was is {joined.safety_copy}.")
        self.tell(joined.report)

    def leave(self, **flags: Any) -> None:
        for warning in group.leave():
            self.warn(warning)
        self.say("This computer no longer syncs, and keeps its memory. Joining again takes the code from another.")

    def remove(self, *, computer: str, **flags: Any) -> None:
        command_line.owner("sync")
        with suppress(Refusal):  # It may have joined since the last round.
            rounds.run()
        found = group.find(membership.require(), computer)
        console.confirm(f"Remove {terminal.escape(found.label)}? It keeps what it has, and can send and read no more.")
        try:
            self.tell(group.remove(found.id))
        finally:
            if found.id in membership.require().removed:
                self.say(f"{found.label} is removed. The code has changed, and the other computers need no new one.")

    def keep_out(self, *, project: str, create: bool, **flags: Any) -> None:
        if create:
            made = group.create_kept_out(project, actor=command_line.actor("sync"))
            self.say(f"{made.name} is project #{made.pk}, and stays on this computer.")
            return
        (found,) = self.find_projects([project])
        group.keep_out(found)
        self.say(f"Nothing more of {found.name} is sent. What was sent before stays on the other computers.")

    def include(self, *, project: str, **flags: Any) -> None:
        found = self.find_project(project, command_line.owner("sync"))
        group.include(found)
        self.say(f"{found.name} is sent again, with all its history.")
        self.now()

    def find_projects(self, names: list[str]) -> list[Project]:
        return [self.find_project(name, command_line.actor("sync")) for name in names]

    def ask_for_code(self) -> str:
        """Read the code. It is never an argument, which would stay in the shell's history."""
        if console.is_interactive():
            return console.ask("Sync code:")
        return sys.stdin.read(LONGEST_CODE).strip().rpartition("\n")[2]

    def confirm_join(self, moves: Moves) -> None:
        self.say(f"This memory has {number_of(Record.objects.count(), 'record')}. Joining merges it with the others'.")
        same = [old.key for old, new in moves.rows.items() if old.type is Project and old.uuid != new.uuid]
        if names := list(Project.objects.filter(pk__in=same).values_list("name", flat=True)):
            self.say(f"These projects become one with those of the same name there: {', '.join(names)}.")
        if renumbered := Counter(name.record_type for name in moves.renumbered):
            self.say(
                f"These get new ids: {describe_counts(renumbered)}. Search finds a record by its former number too."
            )
        console.confirm("Join, after a safety copy?")

    def tell(self, report: Report) -> None:
        self.say(f"Sent {number_of(report.sent, 'change')}, and took in {report.received:,}.")
        if report.asked:
            self.say(f"To decide, since it was changed on two computers: {report.asked:,}. Run `flowstate review`.")
        self.say(*report.waiting, *report.notes)


def _add_place(parser: ArgumentParser) -> None:
    parser.add_argument("place", metavar="PLACE", help="a folder, or the address or path of a bare git repository")
    parser.add_argument(
        "--keep-out",
        action="append",
        default=[],
        metavar="PROJECT",
        help="send nothing of this project. May be repeated",
    )


def _standing(own: Membership, computer: Computer) -> str:
    if computer.has_left:
        return "has left"
    if computer.id in own.removed:
        return "removed"
    return "this computer" if computer.id == own.id else ""
