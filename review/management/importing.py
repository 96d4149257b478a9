"""What the three import commands share."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.management.base import CommandParser, OutputWrapper

from flowstate_site.lib import console, progress, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.private_files import expand_user
from flowstate_site.lib.refusal import Refusal
from identity import command_line, pauses
from identity.actor import Actor
from memory.models import Kind, Project
from memory.text import secrets
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from memory.work import ties
from review.imports import importer, recognition, sources
from review.imports.recognition import Contents
from review.imports.report import Report
from review.imports.staging import Options
from review.management import base

DATES = {"day-first": True, "month-first": False}


class _Remarks:
    """An import's remarks, until it is clear which of them a refusal will repeat. There may be millions."""

    def __init__(self, file: IO[str], stderr: OutputWrapper) -> None:
        self._file, self._stderr = file, stderr

    def add(self, line: str) -> None:
        print(terminal.escape(line), file=self._file)

    def print(self, but_not_those_in: str = "") -> None:
        self._file.seek(0)
        for line in self._file:
            if line.rstrip("\n") not in but_not_those_in:
                self._stderr.write(line, style_func=str)
        self._file.seek(0)
        self._file.truncate()


@contextmanager
def _printing_remarks(stderr: OutputWrapper) -> Iterator[_Remarks]:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as file:
        remarks = _Remarks(file, stderr)
        try:
            yield remarks
        except Refusal as refusal:
            remarks.print(but_not_those_in=terminal.escape(refusal.message))
            raise
        remarks.print()


class Command(base.Command):
    name = "import"
    group = Group.TRANSFER

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", nargs="?", metavar="PATH", help="a file, a folder or a ZIP")
        parser.add_argument(
            "--project", help="where the records go (default: the project that PATH, or this folder, is tied to)"
        )
        parser.add_argument("--dry-run", action="store_true", help="only say what would come in")
        parser.add_argument("--source", default="", metavar="NAME", help="what to call its origin, such as ChatGPT")
        parser.add_argument(
            "--kind",
            choices=Kind.values,
            default=Kind.LEARNING,
            help="the kind for lines that do not show theirs (default: learning)",
        )
        parser.add_argument("--dates", choices=DATES, help="how to read a date such as 01/02/2026")

    def handle(self, *args: Any, path: str | None, project: str | None, dry_run: bool, **flags: Any) -> None:
        if not path:
            raise Refusal("bad_request", "No file or folder was named.", f"Write `flowstate {self.name} PATH`.")
        secrets.check("--source", flags["source"])
        options = Options(one_line(flags["source"], 40), Kind(flags["kind"]), DATES.get(flags["dates"]))
        self.import_path(expand_user(path), project, options, dry_run=dry_run)

    def import_path(
        self, path: Path, project: str | None, options: Options, *, dry_run: bool, is_confirmed: bool = False
    ) -> None:
        actor = command_line.actor(self.name)
        if not (actor.is_owner or dry_run):
            pauses.check(actor)
        with (
            _printing_remarks(self.stderr) as remarks,
            closing(progress.Stages()) as bars,
            sources.from_path(path) as source,
        ):

            def confirm() -> None:
                bars.close()
                remarks.print()
                if not is_confirmed:
                    self.say(*report.effects)
                    report.effects.clear()
                    what = describe_counts(report.new) or "its history"
                    console.confirm(terminal.escape(f"Bring {what} into your memory?"))

            report = Report(remarks.add, bars.begin)
            contents = recognition.recognise(source)
            self.check_contents(contents)
            named = self.find_optional_project(project, actor)
            target = importer.Target(named or self.tied_project(path, actor), is_named=bool(named))
            try:
                importer.import_source(
                    source, contents, target, options, report, actor=actor, dry_run=dry_run, confirm=confirm
                )
            except Refusal as refusal:
                if refusal.code != "project_required":
                    raise
                message = "No project was named with --project, and none is tied to that folder or to this one."
                raise self.unknown_project(Refusal(refusal.code, message, "", **refusal.extras)) from refusal
        self.print_report(report, is_direct=bool(contents.whole_memories), dry_run=dry_run)

    def check_contents(self, contents: Contents) -> None:
        """Do nothing. A command that takes only some formats refuses the others here."""

    def tied_project(self, path: Path, actor: Actor) -> Project | None:
        found = (ties.locate(str(folder.absolute()), actor=actor) for folder in (path, Path()))
        return next((tie.project for tie in found if tie), None)

    def print_report(self, report: Report, *, is_direct: bool, dry_run: bool) -> None:
        self.say(importer.headline(report, is_direct=is_direct, dry_run=dry_run))
        if dry_run:
            for kind, text in report.samples:
                self.say(f"  {kind}: {one_line(text, 100)}")
        self.say(*report.effects, *report.skipped(), *report.notes)
        if dry_run:
            self.say("This was a dry run: nothing was changed.")
        if report.items:
            self.list_items(report.items[:50])
            groups = [item.group for item in report.items if item.group]
            if len(report.items) == 1:
                how = f"approve {report.items[0].pk}"
            elif len(groups) == len(report.items):
                how = f"approve --group {groups[0]}"
            else:
                how = "approve ID"
            self.say(f"Nothing is saved until you approve it, on the review page or with `flowstate {how}`.")
