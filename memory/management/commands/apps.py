from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, terminal
from flowstate_site.lib.refusal import Refusal
from identity import activity, command_line, pauses
from identity.actor import label
from identity.models import Activity, Author
from memory.db import database
from memory.models import Project


class Command(base_command.Command):
    help = "See which app did what, and stop one from writing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["list", "activity", "pause", "resume"], nargs="?", default="list")
        parser.add_argument("name", nargs="?", default="", help="the same as --app")
        parser.add_argument("--app", default="", help="its name, as `apps list` shows it, in any case")
        parser.add_argument("--limit", type=int, default=30, help="activity: how many calls to show (default: 30)")

    def handle(self, *args: Any, action: str, name: str, app: str, limit: int, **options: Any) -> None:
        app = app or name
        database.prepare()
        if action == "list":
            self.stdout.write(self.list_apps())
        elif action == "activity":
            self.stdout.write(self.show_activity(label(app), max(1, min(limit, 100_000))))
        elif not label(app):
            raise Refusal("bad_request", "No app was named.", f"Write `flowstate apps {action} --app NAME`.")
        else:
            self.say(self.switch(action, label(app)))

    def list_apps(self) -> str:
        rows = [
            (app.name, "paused" if app.paused else "allowed", app.last_read, app.last_write, app.calls)
            for app in activity.apps()
        ]
        return (
            terminal.table(["App", "Writes", "Last read", "Last write", "Calls"], rows)
            if rows
            else "No app has called."
        )

    def show_activity(self, app: str, limit: int) -> str:
        calls = Activity.objects.filter(author__in=Author.objects.called(app)) if app else Activity.objects.all()
        names = dict(Project.objects.values_list("uuid", "name"))
        rows = [
            (
                call.at,
                call.author,
                call.tool,
                call.project and names.get(call.project, "(deleted)"),
                call.error or "ok",
                call.records,
            )
            for call in reversed(calls.select_related("author").order_by("-at", "-pk")[:limit])
        ]
        return terminal.table(["When", "App", "Call", "Project", "Result", "Records"], rows) if rows else "No calls."

    def switch(self, action: str, app: str) -> str:
        if not pauses.switch(app, paused=action == "pause", actor=command_line.actor("apps")):
            return f"{app} is {'already' if action == 'pause' else 'not'} paused."
        if action == "resume":
            return f"{app} can write again."
        unknown = (
            "" if Author.objects.called(app) else " No app of that name has called yet; see `flowstate apps list`."
        )
        return f"{app} is paused: it can read but not write.{unknown}"
