"""What the commands and the page for keys and tokens share."""

from typing import NamedTuple

from django.db.models import QuerySet

from flowstate_site.lib.db import locks
from identity import keys
from identity.actor import Actor
from identity.models import Credential
from memory import journal
from memory.models import Event, Project
from memory.work import projects
from review.models import TrustedApp


class Described(NamedTuple):
    credential: Credential
    rights: str
    state: str


def described(credentials: QuerySet[Credential]) -> list[Described]:
    names = {str(uuid): name for uuid, name in Project.objects.values_list("uuid", "name")}

    def rights(each: Credential) -> str:
        where = (
            "all projects" if each.projects is None else ", ".join(sorted(filter(None, map(names.get, each.projects))))
        )
        return f"{'reads' if each.read_only else 'reads and writes'} {where or 'no project'}"

    def state(each: Credential) -> str:
        return "revoked" if each.revoked_at else "may have been read" if each.exposed_at else "in force"

    return [Described(each, rights(each), state(each)) for each in credentials.order_by("pk")]


@locks.holding("sign-ins")
def rename(credential: Credential, name: str, *, actor: Actor) -> None:
    """The owner's trust follows it. What it has written keeps the former name."""
    trusted = list(TrustedApp.objects.filter(is_sign_in=True, name=credential.name.casefold()))
    keys.rename(credential, name, actor=actor)
    for row in trusted:
        if not TrustedApp.objects.filter(is_sign_in=True, shows=row.shows, name=credential.name.casefold()).exists():
            with journal.change(actor, project=projects.everywhere(), by_review=True) as change:
                change.update(row, name=credential.name.casefold())
                change.is_about(row, Event.MODE)
