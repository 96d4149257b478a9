import os
import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management.commands.search import labels_of
from flowstate_site.management.counted import CountedCommand
from flowstate_site.mcp.wording import answers, rows
from flowstate_site.mcp.wording.answers import Row
from memory.git import file_names, paths
from memory.management import everyday
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import Category, Project, Reason
from memory.recall.search import Scope
from memory.text import limits, times
from memory.text.counts import describe_counts, number_of
from memory.text.limits import one_line
from memory.work import file_stories, ties, ties_elsewhere
from memory.work.file_stories import Entry, Story

SUMMARY = 200
REASON = 240
INDENT = " " * 12


class Command(CountedCommand):
    help = "Tell the story of a file or folder: its decisions, gotchas, problems and commits, oldest first."
    group = Group.MEMORY
    notes = """
    It reads the checkout's newest 1,000 commits, whether or not you have run `learn`. So a commit shows here even after
    you have erased its record. It follows the renames of a file, but not of a folder.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", metavar="PATH", help="a file or folder. It need not exist any more")
        parser.add_argument("--project", help="default: the one that the path is in")
        parser.add_argument("--kind", dest="kinds", action="append", choices=file_stories.KINDS, help="may be repeated")
        most = file_stories.OF_EACH_KIND
        parser.add_argument("--limit", type=everyday.row_limit, default=most, help=f"of each kind. Default: {most}")

    def handle(self, *args: Any, path: str, kinds: list[str] | None, limit: int, as_json: bool, **flags: Any) -> None:
        story = self.story_of(path, flags["project"])
        kinds = kinds or list(file_stories.KINDS)
        entries = story.overview(most=limit, most_commits=limit, kinds=kinds)
        counts = {kind: count for kind, count in story.counts.items() if kind in kinds}
        records = [entry.record for entry in entries if entry.record]
        self.count_as(Reason.READ, story.project, [record.reference for record in records])
        extras = rows.search_extras(Scope(READ_ONLY_ACTOR, story.project), records)
        shown = [(entry, extras[entry.record.pk] if entry.record else {}) for entry in entries]
        if as_json:
            self.print_json(
                {"project": story.project.name, "project_id": story.project.pk, "path": story.path or "."}
                | {"items": [_json_row(*pair) for pair in shown], "counts": counts, "total": sum(counts.values())}
                | answers.non_empty(former_names=story.former_names, now_at=story.now_at, namesakes=story.namesakes)
                | answers.non_empty(missing=story.is_missing or None, note=" ".join(story.notes()))
            )
            return
        self.print_heading(story, counts)
        for entry, more in shown:
            self.say(*_lines(entry, more))
        left_out = [number_of(count - limit, f"more {kind}") for kind, count in counts.items() if count > limit]
        if left_out:
            self.say(f"Not shown: {', '.join(left_out)}. --limit shows more of each kind, and --kind only one.")
        self.say(*story.notes())

    def story_of(self, typed: str, name: str | None) -> Story:
        limits.check_text("path", typed, paths.LIMIT)
        if not typed.strip():  # An unset shell variable must not mean this whole folder.
            raise Refusal("bad_request", "The path is empty.", "Name a file or folder, or `.` for this one.")
        full = self.full_path(typed)
        project = self.project_at(full) if name is None else self.find_project(name, READ_ONLY_ACTOR)
        if root := ties.root_of(full, project, actor=READ_ONLY_ACTOR):
            return Story(project, full.relative_to(root).as_posix(), actor=READ_ONLY_ACTOR, root=root)
        # From outside the project's folders, a relative path can only be meant from its root.
        return Story(project, typed, actor=READ_ONLY_ACTOR)

    def full_path(self, typed: str) -> Path:
        native = os.path.expanduser(paths.to_native(typed).replace("\\", "/"))  # noqa: PTH111 - Path's can raise
        joined = os.path.normpath(Path(self.working_folder(), native))
        if full := paths.local_absolute(file_names.normalize(joined)):
            return full
        raise Refusal("bad_request", "That is no path on this computer.", "Write it from the root.")

    def project_at(self, path: Path) -> Project:
        if tie := ties_elsewhere.locate_or_refuse(str(path), actor=READ_ONLY_ACTOR):
            return tie.project
        raise Refusal("project_required", f"{path} is in no project's folder.", "Give --project NAME.")

    def print_heading(self, story: Story, counts: dict[str, int]) -> None:
        subject = f"{story.path} in {story.project.name}" if story.path else story.project.name
        if counts:
            self.say(f"{subject}: {describe_counts(counts)}.")
        elif story.counts:
            self.say(f"{subject} has none of that kind, but {describe_counts(story.counts)}.")
        else:
            self.say(f"Nothing is known of {subject}: no record names it, and no commit was found.")
        if story.former_names:
            self.say(f"Formerly {', '.join(story.former_names)}.")
        if story.now_at:
            self.say(f"It is now {story.now_at}.")
        elif story.namesakes:
            self.say(f"You may mean {', '.join(story.namesakes)}.")
        elif story.is_missing:
            self.say("There is no such file or folder now.")
        if counts:
            self.stdout.write("")


def _lines(entry: Entry, extras: Row) -> list[str]:
    """Our own words come first on each line, so that stored text cannot pass for them."""
    record, labels = entry.record, []
    name = f"commit {entry.commit[:10]}"
    if record and not entry.commit:
        name = f"{record.kind}:{record.number}"
        if record.category != Category.OTHER:
            labels.append(record.category.replace("_", " "))
        newer = record.replaced_by
        labels.append(f"superseded by {newer.kind}:{newer.number}" if newer else record.status.replace("_", " "))
        if entry.is_about_folder:
            labels.append("about its folder")
    if known := ", ".join(filter(None, labels)):
        name = f"{name} ({known})"
    lines = [f"{times.day(entry.at)}  {name} | {one_line(entry.summary, SUMMARY)}"]

    tried = extras.get("tried_in_vain")
    below = [
        ("", _reason(entry)),
        ("Replaced by", record.replaced_by.summary if record and record.replaced_by else ""),
        *(("Tried in vain", text) for text in (tried if isinstance(tried, list) else ())),
        ("Solution", extras.get("solution", "")),
        ("Note", "" if entry.commit else ", ".join(labels_of(extras))),
    ]
    return lines + [INDENT + f"{label} | {one_line(str(text), REASON)}".lstrip() for label, text in below if text]


def _reason(entry: Entry) -> str:
    """Return the details without headings and what the summary has said, which is how a decision record begins."""
    lines = (line.strip() for line in entry.details.splitlines())
    return " ".join(line for line in lines if not re.match("#+ ", line) and line not in entry.summary)


def _json_row(entry: Entry, extras: Row) -> Row:
    if entry.record:
        row = rows.record_unshortened(entry.record) | extras
    else:
        row = answers.non_empty(summary=entry.summary, details=entry.details)
    more = answers.non_empty(commit=entry.commit, about_its_folder=entry.is_about_folder or None)
    return row | {"kind": entry.kind, "created_at": entry.at} | more
