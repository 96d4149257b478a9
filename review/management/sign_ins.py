"""What `keys` and `remote` share."""

from typing import Any

from django.core.management.base import CommandParser
from django.db.models import QuerySet

from flowstate_site.lib import terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line, keys
from identity.actor import IdentifiedBy
from identity.models import Credential
from memory.text import secrets
from review import sign_ins
from review.management import base


class Command(base.Command):
    name: str
    kind: IdentifiedBy
    also: tuple[IdentifiedBy, ...] = ()
    """The kinds that it lists and revokes, and does not make."""

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--name", default="", help="what the history calls the app")
        add("--read-only", action="store_true")
        add("--workspace", default="", help="the machine to record, whatever the app says")
        add("--project", dest="projects", action="append", default=[], help="only this one; may be repeated")

    def ours(self) -> QuerySet[Credential]:
        return Credential.objects.filter(kind__in=[self.kind, *self.also])

    def add(self, *, name: str, projects: list[str], read_only: bool, workspace: str, **flags: Any) -> None:
        actor = command_line.actor(self.name)
        if not name:
            raise Refusal("bad_request", "It needs a name.", "Add --name, such as --name laptop-cursor.")
        for flag, text in (("--name", name), ("--workspace", workspace)):
            secrets.check(flag, text)
        uuids = [self.named(project, actor).uuid for project in projects]
        made, secret = keys.add(self.kind, name, read_only=read_only, workspace=workspace, projects=uuids, actor=actor)
        (described,) = sign_ins.described(self.ours().filter(pk=made.pk))
        self.say(
            f"#{made.pk} {made.name} {described.rights}. Its app sends this as a bearer token. It is shown only now:"
        )
        self.say(secret)

    def show(self, **flags: Any) -> None:
        rows = [
            (each.pk, each.name, each.get_kind_display(), rights, each.workspace, each.created_at, state)
            for each, rights, state in sign_ins.described(self.ours())
        ]
        headings = ["Id", "Name", "Kind", "May", "Workspace", "Made", "State"]
        self.stdout.write(terminal.table(headings, rows) if rows else "There is none.")

    def revoke(self, *, which: str, name: str, words: list[str], **flags: Any) -> None:
        if not (named := which or name or " ".join(words)):
            raise Refusal("bad_request", "Nothing was named to revoke.", "Add its id or its name.")
        credential = keys.find(named, self.ours())
        is_new = keys.revoke(credential, actor=command_line.actor(self.name))
        self.say(f"{credential.name} {'is revoked, and stops at once' if is_new else 'was revoked already'}.")
