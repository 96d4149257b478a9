from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import activity, command_line, pauses
from identity.actor import label
from identity.models import Activity, Author
from memory.management import base
from memory.models import Project
from memory.work import pausing

MOST_CALLS = 100_000


class Command(base.Command):
    help = "See which app did what, and pause or resume one."
    group = Group.REVIEW
    notes = """
    The activity log has each call's app, result and record ids, and never any text. Pausing an app releases its claims,
    and also stops other apps that use the same key. Its hooks still bring it records.
    """

    def needs_whole_projects(self, flags: dict[str, Any]) -> bool:
        return False  # Pausing an app must not wait for the delete that it has begun.

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_apps, "List the apps that have called, and whether each may write.")
        calls = subcommands.add("activity", self.list_calls, "List the latest calls, of one app or of all.")
        pause = subcommands.add("pause", self.pause, "Stop an app from writing.")
        resume = subcommands.add("resume", self.resume, "Let an app write again. This needs a real terminal.")
        for subparser in (calls, pause, resume):
            subparser.add_argument("name", nargs="?", default="", help="as `apps list` shows it, in any case")
            subparser.add_argument("--app", default="", metavar="NAME", help="the same, as a flag")
        calls.add_argument("--limit", type=int, default=30, help="how many calls to show (default: 30)")

    def list_apps(self, **flags: Any) -> None:
        rows = [(app.name, _writes(app), app.last_read, app.last_write, app.calls) for app in pauses.apps()]
        self.print_table(["App", "Writes", "Last read", "Last write", "Calls"], rows, if_empty="No app has called.")

    def list_calls(self, *, name: str, app: str, limit: int, **flags: Any) -> None:
        calls = Activity.objects.select_related("author").order_by("-at", "-pk")
        if app := label(app or name):
            calls = calls.filter(author__in=Author.objects.named(app))
        project_names = dict(Project.objects.values_list("uuid", "name"))
        rows = []
        for call in reversed(calls[: max(1, min(limit, MOST_CALLS))]):
            project = project_names.get(call.project, "(deleted)") if call.project else None
            rows.append((call.at, call.author, call.tool, project, call.error or "ok", call.records))
        self.print_table(["When", "App", "Call", "Project", "Result", "Records"], rows, if_empty="No calls.")

    def pause(self, *, name: str, app: str, **flags: Any) -> None:
        app = _require_app(app or name, "pause")
        paused = pausing.pause(app, actor=command_line.actor("apps"))
        message = f"{app} is paused: it can read but not write." if paused.is_new else f"{app} is already paused."
        message = f"{message} {paused.released_in_words}".strip()
        if paused.is_new and not Author.objects.named(app):
            message += " No app of that name has called yet; see `flowstate apps list`."
        self.say(message)

    def resume(self, *, name: str, app: str, **flags: Any) -> None:
        app = _require_app(app or name, "resume")
        self.say(pausing.resume(app, actor=command_line.actor("apps")))


def _writes(app: activity.AppSummary) -> str:
    if app.paused:
        return "paused"
    return f"paused with {', '.join(app.stopped_with)}" if app.stopped_with else "allowed"


def _require_app(name: str, subcommand: str) -> str:
    if app := label(name):
        return app
    raise Refusal("bad_request", "No app was named.", f"Write `flowstate apps {subcommand} --app NAME`.")
