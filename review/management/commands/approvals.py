from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, terminal
from flowstate_site.lib.refusal import Refusal
from identity import access, command_line
from memory.models import Project
from memory.models.projects import EVERYWHERE
from review import safeguards, trust
from review.management import base
from review.models import Safeguards

USAGE = """\
flowstate approvals [on|off] [--project P] [--clear]
       flowstate approvals popup|cards [add|remove [--sign-in] NAME]
       flowstate approvals phone [on|off]"""


class Command(base.Command):
    help = "With approvals on, an app's deletes, and turning review off, wait for you. Loosening anything needs your y."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.usage = USAGE
        parser.add_argument("words", nargs="*", metavar="...", help="see the forms above")
        parser.add_argument("--project", help="its name or id. Without it, the whole install")
        parser.add_argument("--clear", action="store_true", help="drop the project's own setting")
        parser.add_argument("--sign-in", action="store_true", help="NAME is a credential's name, not the app's own")

    def handle(
        self, *args: Any, words: list[str], project: str | None, clear: bool, sign_in: bool, **options: Any
    ) -> None:
        chosen = self.project(project, command_line.actor("approvals"))
        if chosen and words[:1] in (["popup"], ["cards"], ["phone"]):
            raise Refusal("bad_request", f"`approvals {words[0]}` is for the whole install.", "Leave --project out.")
        match words, clear:
            case [], False:
                self.show(chosen)
            case [], True:
                self.switch(chosen, None)
            case [("on" | "off") as word], False:
                self.switch(chosen, word == "on")
            case [("popup" | "cards") as shows], False:
                self.show_apps(trust.Shows(shows))
            case [("popup" | "cards") as shows, ("add" | "remove") as verb, name], False:
                self.choose(trust.Shows(shows), name, sign_in, trusted=verb == "add")
            case ["phone", *rest], False:
                is_on = self.turn(access.PHONES, rest, "approvals phone")
                self.say("Phone review is on." if is_on else "Phone review is off, also on pages that are open.")
            case _:
                raise Refusal(
                    "bad_request", "That is no form of this command.", "`flowstate approvals --help` has them."
                )

    def show(self, project: Project | None) -> None:
        now = safeguards.in_force(project)
        where = project.name if project else "the whole install"
        self.say(f"Approvals are {'on' if now.approvals else 'off'} for {where}, from the {now.approvals_source}.")
        own = Safeguards.objects.filter(approvals__isnull=False).exclude(project__uuid=EVERYWHERE)
        for row in () if project else own.select_related("project").order_by("project"):
            self.say(f"  {row.project.name} has its own setting: {'on' if row.approvals else 'off'}.")

    def switch(self, project: Project | None, is_on: bool | None) -> None:
        actor = command_line.actor("approvals") if is_on else command_line.owner("approvals")
        scope = safeguards.scope(project)
        where = project.name if project else "the whole install"
        if not is_on:
            question = f"Drop the setting of {where}?" if is_on is None else f"Turn approvals off for {where}?"
            console.confirm(terminal.escape(f"With approvals off, an app can delete without asking you. {question}"))
        safeguards.set_approvals(scope, is_on, actor=actor)
        self.show(project)

    def show_apps(self, shows: trust.Shows) -> None:
        self.say(f"On the {shows} list: {', '.join(map(str, trust.listed(shows))) or 'no app'}")

    def choose(self, shows: trust.Shows, name: str, is_sign_in: bool, *, trusted: bool) -> None:
        actor = command_line.owner("approvals") if trusted else command_line.actor("approvals")
        name = trust.clean(shows, name, trusted=trusted)
        if trusted:
            console.confirm(terminal.escape(f"An answer from {name} will count as your own decision. Trust it?"))
        trust.choose(shows, name, is_sign_in=is_sign_in, trusted=trusted, actor=actor)
        self.show_apps(shows)
