from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import terminal
from flowstate_site.lib.private_files import expanded
from flowstate_site.lib.refusal import Refusal
from identity import command_line, pauses
from identity.actor import Actor
from memory.models import Capture, Project
from memory.text.counts import number_of
from memory.work import projects, ties
from review import capture
from review.management import base


class Command(base.Command):
    help = "Log the subjects of a repository's new commits as a project's changes. Off until you enable it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["status", "enable", "disable", "run"], nargs="?", default="status")
        parser.add_argument("--project", help="default: all for status and run, else this folder's")
        parser.add_argument("--repo", metavar="FOLDER", help="enable: default is the project's folder, or this one")

    def handle(self, *args: Any, action: str, project: str | None, repo: str | None, **flags: Any) -> None:
        actor = command_line.actor("git-capture")
        chosen = self.project(project, actor)
        captures = (
            Capture.objects.filter(**{"project": chosen} if chosen else {}).select_related("project").order_by("pk")
        )
        if action == "status":
            self.status(list(captures))
        elif action == "run":
            self.run(list(captures.filter(is_enabled=True)))
        else:
            if not actor.is_owner:
                pauses.check(actor)
            self.switch(action, chosen or self.tied(repo or ".", actor), repo, actor)

    def switch(self, action: str, project: Project, repo: str | None, actor: Actor) -> None:
        if action == "disable":
            was_on = capture.disable(project, actor=actor)
            self.say(f"Git capture is {'now' if was_on else 'already'} off for {project.name}.")
            return
        folder = repo or next(iter(ties.paths_of(project)), ".")
        saved = capture.enable(project, str(expanded(folder).absolute()), actor=actor)
        self.say(f"The subjects of new commits in {saved.row.path} become changes in {project.name}.")

    def tied(self, folder: str, actor: Actor) -> Project:
        if tie := ties.locate(str(expanded(folder).absolute()), actor=actor):
            return tie.project
        raise self.unknown_project(projects.not_found("", actor=actor))

    def status(self, captures: list[Capture]) -> None:
        rows = [
            (each.project.name, "on" if each.is_enabled else "off", capture.root(each), last, last and last.captured_at)
            for each, last in zip(captures, map(capture.last_captured, captures), strict=True)
        ]
        table = terminal.table(["Project", "Capture", "Repository", "Last commit", "Captured"], rows)
        self.stdout.write(table if rows else "Git capture is off. `flowstate git-capture enable` switches it on.")

    def run(self, captures: list[Capture]) -> None:
        if not captures:
            raise Refusal("nothing_to_do", "Git capture is off.", "`flowstate git-capture enable` switches it on.")
        failed = False
        for each in captures:
            try:
                done = capture.run(each)
            except Refusal as refusal:
                self.stderr.write(terminal.escape(f"flowstate: {each.project.name}: {refusal}"))
                failed = True
                continue
            held = f", {done.held} waiting for review" * bool(done.held)
            skipped = f", {done.secrets} left out for holding a secret" * bool(done.secrets)
            self.say(f"{each.project.name}: {number_of(done.saved, 'commit')} captured{held}{skipped}.")
        if failed:
            raise SystemExit(1)
