from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.subcommands import Subcommands
from identity import access, command_line
from identity.management import switches
from memory.management import base
from memory.models import Project
from memory.models.projects import EVERYWHERE
from review import safeguards, trust
from review.models import Safeguards


class Command(base.Command):
    help = (
        "Choose what needs your approval, and where. With approvals on, an app's deletes, and turning "
        "review off, wait for you. Loosening anything needs your y."
    )
    group = Group.REVIEW
    notes = """
    A popup is the app's own dialog. It and a card are only as honest as the app that shows them, which is why each has
    a list of trusted apps. An app that signs in with a key or OAuth is listed with `--sign-in`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        status = subcommands.add("status", self.status, "Say whether approvals are on.")
        status.add_argument("--clear", action="store_true", help="first drop the project's own setting")
        turn_on = subcommands.add("on", self.turn_on, "Make an app's deletes wait for you.")
        turn_off = subcommands.add("off", self.turn_off, "Let an app delete without asking you.")
        for subparser in (status, turn_on, turn_off):
            subparser.add_argument(
                "--project", help="its name or id. Without it, all that have no setting of their own"
            )
        for shows in ("popup", "cards"):
            about = f"Keep the {shows} list: the apps in which you can decide review items that way."
            self.add_list_arguments(subcommands.add(shows, None, about), trust.Shows(shows))
        phone = subcommands.add("phone", self.phone, "Show or set whether a paired phone may review.")
        phone.add_argument("setting", nargs="?", choices=["on", "off"])

    def add_list_arguments(self, parser: ArgumentParser, shows: trust.Shows) -> None:
        parser.set_defaults(shows=shows)
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_apps, "Show the list.")
        add = subcommands.add("add", self.add_app, "Count an app's answers as your own decisions.")
        remove = subcommands.add("remove", self.remove_app, "Take an app off the list.")
        for subparser in (add, remove):
            subparser.add_argument("name", metavar="NAME")
            subparser.add_argument("--sign-in", action="store_true", help="NAME is a credential's, not the app's own")

    def status(self, *, project: str | None, clear: bool, **flags: Any) -> None:
        if clear:
            self.switch(project, None)
        else:
            self.show(self.find_optional_project(project, command_line.actor("approvals")))

    def turn_on(self, *, project: str | None, **flags: Any) -> None:
        self.switch(project, True)

    def turn_off(self, *, project: str | None, **flags: Any) -> None:
        self.switch(project, False)

    def phone(self, *, setting: str | None, **flags: Any) -> None:
        is_on = switches.turn(access.PHONES, setting, command="approvals")
        self.say("Phone review is on." if is_on else "Phone review is off, also on pages that are open.")

    def show(self, project: Project | None) -> None:
        now = safeguards.in_force(project)
        where = project.name if project else "all projects"
        source = safeguards.describe_source(now.approvals_source, project)
        self.say(f"Approvals are {'on' if now.approvals else 'off'} for {where}{source}.")
        if project:
            return
        own = Safeguards.objects.filter(approvals__isnull=False).exclude(project__uuid=EVERYWHERE)
        for row in own.select_related("project").order_by("project"):
            self.say(f"  {row.project.name} has its own setting: {'on' if row.approvals else 'off'}.")

    def switch(self, project_name: str | None, is_on: bool | None) -> None:
        """Turn approvals on or off or, with None, drop the setting."""
        project = self.find_optional_project(project_name, command_line.actor("approvals"))
        actor = command_line.actor("approvals") if is_on else command_line.owner("approvals")
        scope = safeguards.scope(project)
        where = project.name if project else "all projects"
        if not is_on:
            question = f"Drop the setting of {where}?" if is_on is None else f"Turn approvals off for {where}?"
            console.confirm(terminal.escape(f"With approvals off, an app can delete without asking you. {question}"))
        safeguards.set_approvals(scope, is_on, actor=actor)
        self.show(project)

    def list_apps(self, *, shows: trust.Shows, **flags: Any) -> None:
        self.say(f"On the {shows} list: {', '.join(map(str, trust.trusted_apps(shows))) or 'no app'}")

    def add_app(self, *, shows: trust.Shows, name: str, sign_in: bool, **flags: Any) -> None:
        actor = command_line.owner("approvals")
        name = trust.clean_name(shows, name, trusted=True)
        console.confirm(terminal.escape(f"An answer from {name} will count as your own decision. Trust it?"))
        trust.set_trust(shows, name, is_sign_in=sign_in, trusted=True, actor=actor)
        self.list_apps(shows=shows)

    def remove_app(self, *, shows: trust.Shows, name: str, sign_in: bool, **flags: Any) -> None:
        name = trust.clean_name(shows, name, trusted=False)
        trust.set_trust(shows, name, is_sign_in=sign_in, trusted=False, actor=command_line.actor("approvals"))
        self.list_apps(shows=shows)
