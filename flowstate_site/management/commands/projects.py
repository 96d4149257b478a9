from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db.models import Count

from flowstate_site.lib import terminal
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import rows
from flowstate_site.mcp.answers import Row
from identity.actor import Actor
from memory import journal
from memory.git import paths
from memory.models import Folder, Kind, Project, Record
from memory.text.limits import one_line
from memory.work import folders, projects, ties
from memory.work.ties import Tie
from review.management import everyday
from review.management.everyday import READER


class Command(everyday.Command):
    help = "List the projects, make one, or tie one to a repository so that its brief is found from there."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["list", "create", "bind", "unbind"], nargs="?", default="list")
        parser.add_argument("name", nargs="?", default="", metavar="NAME")
        parser.add_argument(
            "folder", nargs="?", metavar="FOLDER", help="default for bind: this one; for unbind: all that it has"
        )
        parser.add_argument("--description", default="", help="create: what it is about")
        parser.add_argument(
            "--subfolder", action="store_true", help="tie only the folder, not the whole repository that it is in"
        )
        parser.add_argument(
            "--with-repositories", action="store_true", help="tie a plain folder and each repository directly in it"
        )

    def writes(self, flags: dict[str, Any]) -> bool:
        return bool(flags["action"] != "list")

    def handle(self, *args: Any, action: str, name: str, as_json: bool, **flags: Any) -> None:
        if action == "list":
            self.list_all(as_json=as_json)
            return
        if not name:
            raise Refusal("project_required", "No project was named.", f"Write `flowstate projects {action} NAME`.")
        if flags["folder"] == "":
            raise Refusal("bad_request", "FOLDER is empty.", "Name a folder, or leave it out.")
        with journal.lock(None):
            project, said = self.change(action, name, flags)
        if as_json:
            self.print_json(self.row(project))
        else:
            self.say(said)

    def change(self, action: str, name: str, flags: dict[str, Any]) -> tuple[Project, str]:
        actor = self.writer("projects", name=name, description=flags["description"])
        folder = self.in_full(flags["folder"]) if flags["folder"] else ""
        if action == "create":
            project = projects.create(
                name, description=flags["description"], folder=folder, only_this_part=flags["subfolder"], actor=actor
            ).row
            if not (row := project.folders.first()):
                return project, f"Created {project.name} (project #{project.pk})."
            inside = self.repositories_in(row, flags, actor)
            return project, f"Created {project.name} (project #{project.pk}), tied to {row.path}.{inside}"
        project = self.named(name, actor)
        if action == "unbind":
            untied = folders.unbind(project, folder, actor=actor)
            return project, f"{project.name} is no longer tied to {', '.join(row.path for row in untied)}."
        saved = folders.bind(project, folder or self.working_folder(), only_this_part=flags["subfolder"], actor=actor)
        clones = f", and so to every clone of {saved.row.remote}" if saved.row.remote else ""
        said = f"{project.name} is {'now' if saved.receipt else 'already'} tied to {saved.row.path}{clones}."
        return project, said + self.repositories_in(saved.row, flags, actor)

    def repositories_in(self, row: Folder, flags: dict[str, Any], actor: Actor) -> str:
        """Tie those in a plain folder if that was asked for, and return what to say of them."""
        inside = ties.left_out(Tie(row))
        if not inside:
            return ""
        named = one_line(", ".join(path.name for path in inside), 200)
        if not flags["with_repositories"]:
            command = f'flowstate projects bind "#{row.project_id}" --with-repositories'
            return f" The repositories in it are left out: {named}. If they belong to it, run `{command}` there."
        for path in inside:
            folders.bind(row.project, str(path), actor=actor)
        return f" The repositories in it are tied too: {named}."

    def in_full(self, folder: str) -> str:
        return folder if paths.local(folder) else str(Path(self.working_folder(), folder))

    def list_all(self, *, as_json: bool) -> None:
        shown = list(Project.objects.visible_to(READER).last_changed_first().prefetch_related("folders"))
        counted = Record.objects.filter(kind__in=[Kind.TODO, Kind.PROBLEM]).open().values_list("project", "kind")
        counts = Counter({(project, kind): count for project, kind, count in counted.annotate(Count("pk"))})
        listed = [
            self.row(each) | {"open_todos": counts[each.pk, Kind.TODO], "open_problems": counts[each.pk, Kind.PROBLEM]}
            for each in shown
        ]
        if as_json:
            self.print_json({"items": listed, "count": len(listed), "total": len(listed)})
        elif listed:
            lines = [
                (
                    each.pk,
                    one_line(each.name, 40),
                    each.status,
                    row["open_todos"],
                    row["open_problems"],
                    self.tied(each),
                )
                for each, row in zip(shown, listed, strict=True)
            ]
            self.stdout.write(terminal.table(["Id", "Project", "Status", "Todos", "Problems", "Folders"], lines))
        else:
            self.say("There are no projects. `flowstate projects create NAME .` makes one for this folder.")

    def row(self, project: Project) -> Row:
        return rows.project(project) | {"folders": ties.paths_of(project)}

    def tied(self, project: Project) -> str:
        return ", ".join(ties.paths_of(project))
