"""Listing and making projects. To tie a project to a folder and to bind it are the same thing."""

from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db.models import Count

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from flowstate_site.mcp.wording import rows
from flowstate_site.mcp.wording.answers import Row
from identity.actor import Actor
from memory import journal
from memory.db import loss
from memory.git import paths
from memory.management import everyday
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import BulkJob, Folder, Kind, Project, Record
from memory.text import names
from memory.text.limits import one_line
from memory.work import folders, projects, ties
from memory.work.ties import Tie
from review.imports import learning


class Command(everyday.MemoryCommand):
    help = "List projects, make one, or tie one to a repository. Its brief is then found from there."
    group = Group.MEMORY
    is_first_in_group = True
    notes = """
    A tie covers the whole repository, with its worktrees, its submodules and the clones that have the same `origin`. A
    fork with its own `origin` is not covered. In a monorepo, use `--subfolder`, and the nearest tie wins. A project can
    have several folders.

    A folder without git is tied together with the plain folders below it. The tie stops at each repository, so that one
    to `~/code` does not reach unrelated work. Your home folder cannot be tied.

    A moved repository is found again when a chat or command first starts in it. If you copy one and delete the
    original, or rename a folder without git, run `bind` again.

    A tie decides whose hard rules a chat gets. So if a project has any, only you can untie it or give one of its
    folders to another project.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_projects, "List the projects, with their open todos and problems.")
        create = subcommands.add("create", self.create, "Make a project.")
        bind = subcommands.add("bind", self.bind, "Tie a project to a repository or a folder.")
        unbind = subcommands.add("unbind", self.unbind, "Untie a project from its folders.")
        for subparser, about in ((create, "tie it to this"), (bind, "default: this one"), (unbind, "default: all")):
            subparser.add_argument("name", metavar="NAME")
            subparser.add_argument("folder", nargs="?", metavar="FOLDER", help=about)
        create.add_argument("--description", default="", metavar="TEXT", help="what it is about")
        for subparser in (create, bind):
            add = subparser.add_argument
            add("--subfolder", action="store_true", help="tie only the folder, not the whole repository that it is in")
            add(
                "--with-repositories", action="store_true", help="tie a plain folder and each repository directly in it"
            )

    def writes(self, flags: dict[str, Any]) -> bool:
        return bool(flags["handler"] != self.list_projects)

    def list_projects(self, *, as_json: bool, **flags: Any) -> None:
        visible = Project.objects.visible_to(READ_ONLY_ACTOR).last_changed_first().prefetch_related("folders")
        open_records = Record.objects.filter(kind__in=[Kind.TODO, Kind.PROBLEM]).open().values_list("project", "kind")
        counts = Counter({(project, kind): count for project, kind, count in open_records.annotate(Count("pk"))})
        if lost := loss.notice():
            self.warn(lost)
        items = []
        lines = []
        for project in visible:
            todos = counts[project.pk, Kind.TODO]
            problems = counts[project.pk, Kind.PROBLEM]
            items.append(_as_row(project) | {"open_todos": todos, "open_problems": problems})
            tied_to = ", ".join(ties.paths_of(project))
            lines.append((project.pk, one_line(project.name, 40), project.status, todos, problems, tied_to))
        if as_json:
            self.print_json({"items": items, "count": len(items), "total": len(items)})
        else:
            hint = "There are no projects. `flowstate projects create NAME .` makes one for this folder."
            self.print_table(["Id", "Project", "Status", "Todos", "Problems", "Folders"], lines, if_empty=hint)
            self.say(*(f"{job}, and is left out meanwhile." for job in BulkJob.objects.order_by("project")))

    def create(self, *, name: str, folder: str | None, description: str, subfolder: bool, **flags: Any) -> None:
        path = self.absolute_folder(folder)
        with journal.lock_project_names():
            actor = self.checked_writer("projects", name=name, description=description)
            if path:
                _check_is_new(name, actor)
            project = projects.create(
                name, description=description, folder=path, only_this_part=subfolder, actor=actor
            ).row
            message = f"Created {project.name} (project #{project.pk})"
            if tied := project.folders.first():
                message += f", tied to {tied.path}." + _tie_repositories(tied, flags["with_repositories"], actor)
            else:
                message += "."
        self.report(project, message, as_json=flags["as_json"])
        if not flags["as_json"] and learning.repositories(project):
            self.offer_to_learn(project, actor)

    def offer_to_learn(self, project: Project, actor: Actor) -> None:
        # The project is made, whatever becomes of this. So neither a no nor a failure makes the command fail.
        try:
            if actor.is_owner and console.ask_yes_no("See what its commits and decision records already know?"):
                call_command("learn", project=f"#{project.pk}", stdout=self.stdout, stderr=self.stderr)
                return
        except Refusal as refusal:
            self.say("Nothing was learned." if refusal.code == "user_only" else refusal.message)
        self.say(f'`flowstate learn --project "#{project.pk}"` fills it from its commits and decision records.')

    def bind(self, *, name: str, folder: str | None, subfolder: bool, **flags: Any) -> None:
        path = self.absolute_folder(folder) or self.working_folder()
        with journal.lock_project_names():
            actor = self.checked_writer("projects", name=name)
            project = self.find_project(name, actor)
            saved = folders.bind(project, path, only_this_part=subfolder, actor=actor)
            clones = f", and so to every clone of {saved.row.remote}" if saved.row.remote else ""
            has_changed = saved.receipt is not None
            message = f"{project.name} is {'now' if has_changed else 'already'} tied to {saved.row.path}{clones}."
            message += _tie_repositories(saved.row, flags["with_repositories"], actor)
        self.report(project, message, as_json=flags["as_json"])

    def unbind(self, *, name: str, folder: str | None, as_json: bool, **flags: Any) -> None:
        path = self.absolute_folder(folder)
        with journal.lock_project_names():
            actor = self.checked_writer("projects", name=name)
            project = self.find_project(name, actor)
            untied = ", ".join(row.path for row in folders.unbind(project, path, actor=actor))
        self.report(project, f"{project.name} is no longer tied to {untied}.", as_json=as_json)

    def absolute_folder(self, folder: str | None) -> str:
        """Return FOLDER as an absolute path, or "" if it was left out."""
        if folder is None:
            return ""
        if not folder:
            raise Refusal("bad_request", "FOLDER is empty.", "Name a folder, or leave it out.")
        return folder if paths.local_absolute(folder) else str(Path(self.working_folder(), folder))

    def report(self, project: Project, message: str, *, as_json: bool) -> None:
        if as_json:
            self.print_json(_as_row(project))
        else:
            self.say(message)


def _tie_repositories(folder: Folder, is_asked_for: bool, actor: Actor) -> str:
    """Tie the repositories in a plain folder if that was asked for, and return what to say of them."""
    repositories = ties.untied_repositories_in(Tie(folder))
    if not repositories:
        return ""
    names = one_line(", ".join(path.name for path in repositories), 200)
    if not is_asked_for:
        command = f'flowstate projects bind "#{folder.project_id}" --with-repositories'
        return f" The repositories in it are left out: {names}. If they belong to it, run `{command}` there."
    for path in repositories:
        folders.bind(folder.project, str(path), actor=actor)
    return f" The repositories in it are tied too: {names}."


def _as_row(project: Project) -> Row:
    return rows.project(project) | {"folders": ties.paths_of(project)}


def _check_is_new(name: str, actor: Actor) -> None:
    """On a second computer, or after a restore, the project is there and only its folder is not tied yet."""
    if known := Project.objects.visible_to(actor).filter(key=names.key(name)).first():
        next_step = f'To tie the folder to that project, run `flowstate projects bind "#{known.pk}"` in it.'
        raise Refusal("name_taken", f'Project #{known.pk} is already called "{known.name}".', next_step)
