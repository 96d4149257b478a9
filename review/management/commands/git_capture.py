from typing import Any

from django.core.management.base import CommandParser
from django.db.models import QuerySet

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.private_files import expand_user
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line, pauses
from identity.actor import Actor
from memory.management import base
from memory.models import Capture, Project
from memory.text.counts import number_of
from memory.work import projects, ties, ties_elsewhere
from review import capture


class Command(base.Command):
    help = "Log new commits as changes. It is off until you enable it for a project."
    group = Group.TRANSFER
    notes = """
    It takes the commits of the branch that is checked out, and writes as the app `git-capture`, so the review mode and
    a pause apply. Earlier commits are for `learn`.

    A commit is known by its author's date and its subject, so one with a reworded subject is captured again. An amended
    body updates the record, unless you have edited it. The former body stays in the history.

    A capture that was enabled in version 3.0.0 takes only subjects, until you run `enable --bodies` at a terminal.
    `learn` then adds the bodies that are missing.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="default: all for status and run, else this folder's")
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Show where it is on, and the last commit that was captured.")
        enable = subcommands.add("enable", self.enable, "Switch it on for a project.")
        enable.add_argument("--repo", metavar="FOLDER", help="default: the project's folder, or this one")
        depth = enable.add_mutually_exclusive_group()
        depth.add_argument("--bodies", action="store_true", help="take bodies and files too, as a new capture does")
        depth.add_argument("--subjects-only", action="store_true", help="take no body and no file names")
        disable = subcommands.add("disable", self.disable, "Switch it off for a project.")
        disable.add_argument("--repo", metavar="FOLDER", help="instead of --project: the project tied to this folder")
        subcommands.add("run", self.run, "Capture the new commits now.")

    def status(self, *, project: str | None, **flags: Any) -> None:
        rows = []
        for row in self.captures(project):
            last = capture.last_captured(row)
            setting = "on" if row.is_enabled else "off"
            takes = "bodies and files" if row.with_bodies else "subjects only"
            captured_at = last.captured_at if last else None
            rows.append((row.project.name, setting, capture.repository_root(row), last, captured_at, takes))
        hint = "Git capture is off. `flowstate git-capture enable` switches it on."
        self.print_table(["Project", "Capture", "Repository", "Last commit", "Captured", "Takes"], rows, if_empty=hint)

    def enable(self, *, project: str | None, repo: str | None, bodies: bool, subjects_only: bool, **flags: Any) -> None:
        actor = command_line.actor("git-capture")
        chosen = self.project_to_change(project, repo, actor)
        folder = repo or next(iter(ties.paths_of(chosen)), ".")
        with_bodies = bodies if bodies or subjects_only else None
        row = capture.enable(chosen, str(expand_user(folder).absolute()), with_bodies=with_bodies, actor=actor).row
        if row.with_bodies:
            self.say(f"New commits in {row.path} become changes in {chosen.name}, with their bodies and files.")
        else:
            self.say(f"The subjects of new commits in {row.path} become changes in {chosen.name}.")

    def disable(self, *, project: str | None, repo: str | None, **flags: Any) -> None:
        actor = command_line.actor("git-capture")
        chosen = self.project_to_change(project, repo, actor)
        was_on = capture.disable(chosen, actor=actor)
        self.say(f"Git capture is {'now' if was_on else 'already'} off for {chosen.name}.")

    def run(self, *, project: str | None, **flags: Any) -> None:
        enabled = self.captures(project).filter(is_enabled=True)
        if not enabled:
            raise Refusal("nothing_to_do", "Git capture is off.", "`flowstate git-capture enable` switches it on.")
        failed = False
        for row in enabled:
            try:
                done = capture.run(row)
            except Refusal as refusal:
                self.warn(f"{row.project.name}: {refusal}")
                failed = True
                continue
            updated = f", {done.updated} updated" if done.updated else ""
            held = f", {done.held} waiting for review" if done.held else ""
            skipped = f", {done.secrets} left out for holding a secret" if done.secrets else ""
            noise = f", {done.noise} left out as noise" if done.noise else ""
            self.say(f"{row.project.name}: {number_of(done.saved, 'commit')} captured{updated}{held}{skipped}{noise}.")
        if failed:
            raise SystemExit(1)

    def captures(self, project_name: str | None) -> QuerySet[Capture]:
        captures = Capture.objects.select_related("project").order_by("pk")
        project = self.find_optional_project(project_name, command_line.actor("git-capture"))
        return captures.filter(project=project) if project else captures

    def project_to_change(self, name: str | None, repo: str | None, actor: Actor) -> Project:
        if not actor.is_owner:
            pauses.check(actor)
        if name is not None:
            return self.find_project(name, actor)
        if tie := ties_elsewhere.locate_or_refuse(str(expand_user(repo or ".").absolute()), actor=actor):
            return tie.project
        raise self.unknown_project(projects.not_found("", actor=actor))
