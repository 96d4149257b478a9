"""What `keys` and `remote` share."""

from argparse import ArgumentParser
from typing import Any

from django.db.models import QuerySet

from flowstate_site.lib.refusal import Refusal
from identity import command_line, keys
from identity.actor import IdentifiedBy
from identity.models import Credential
from memory.management import base
from memory.text import secrets
from review import sign_ins


class Command(base.Command):
    name: str
    kind: IdentifiedBy
    other_kinds: tuple[IdentifiedBy, ...] = ()
    """The kinds of credential that the command lists and revokes, but does not make."""

    def add_credential_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--name", default="", help="what the history calls the app")
        add("--read-only", action="store_true", help="the app may not write")
        add("--workspace", default="", help="the computer's name for the history, whatever the app says")
        add(
            "--project",
            dest="projects",
            action="append",
            default=[],
            metavar="PROJECT",
            help="let it see only this project, and Everywhere's hard rules. May be repeated",
        )

    def add_revoke_arguments(self, parser: ArgumentParser, id_flag: str) -> None:
        parser.add_argument("words", nargs="*", metavar="ID", help="its id or name")
        parser.add_argument(id_flag, dest="credential_id", metavar="ID", help="its id, as a flag")
        parser.add_argument("--name", help="its name, as a flag")

    def credentials(self) -> QuerySet[Credential]:
        return Credential.objects.filter(kind__in=[self.kind, *self.other_kinds])

    def add(self, *, name: str, projects: list[str], read_only: bool, workspace: str, **flags: Any) -> None:
        actor = command_line.actor(self.name)
        if not name:
            raise Refusal("bad_request", "It needs a name.", "Add --name, such as --name laptop-cursor.")
        for flag, text in (("--name", name), ("--workspace", workspace)):
            secrets.check(flag, text)
        uuids = [self.find_project(project, actor).uuid for project in projects]
        made, secret = keys.add(self.kind, name, read_only=read_only, workspace=workspace, projects=uuids, actor=actor)
        (described,) = sign_ins.describe(self.credentials().filter(pk=made.pk))
        self.say(
            f"#{made.pk} {made.name} {described.rights}. Its app sends this as a bearer token. It is shown only now:"
        )
        self.say(secret)

    def list_credentials(self, **flags: Any) -> None:
        rows = [
            (key.pk, key.name, key.get_kind_display(), rights, key.workspace, key.created_at, state)
            for key, rights, state in sign_ins.describe(self.credentials())
        ]
        headings = ["Id", "Name", "Kind", "May", "Workspace", "Made", "State"]
        self.print_table(headings, rows, if_empty="There is none.")

    def revoke(self, *, credential_id: str | None, name: str | None, words: list[str], **flags: Any) -> None:
        named = credential_id or name or " ".join(words)
        if not named:
            raise Refusal("bad_request", "Nothing was named to revoke.", "Add its id or its name.")
        credential = keys.find(named, self.credentials())
        is_new = keys.revoke(credential, actor=command_line.actor(self.name))
        self.say(f"{credential.name} {'is revoked, and stops at once' if is_new else 'was revoked already'}.")
