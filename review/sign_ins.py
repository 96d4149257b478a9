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


def describe(credentials: QuerySet[Credential]) -> list[Described]:
    names = {str(uuid): name for uuid, name in Project.objects.values_list("uuid", "name")}
    return [Described(row, _rights(row, names), _state(row)) for row in credentials.order_by("pk")]


def _rights(credential: Credential, project_names: dict[str, str]) -> str:
    verbs = "reads" if credential.read_only else "reads and writes"
    if credential.projects is None:
        return f"{verbs} all projects"
    names = sorted(project_names[uuid] for uuid in credential.projects if uuid in project_names)
    return f"{verbs} {', '.join(names) or 'no project'}"


def _state(credential: Credential) -> str:
    if credential.revoked_at:
        return "revoked"
    return "may have been read" if credential.exposed_at else "in force"


@locks.atomic_with("sign-ins")
def rename(credential: Credential, name: str, *, actor: Actor) -> None:
    """Rename a credential, and carry the owner's trust over. What it has written keeps the former name."""
    trusted = list(TrustedApp.objects.filter(is_sign_in=True, name=credential.name.casefold()))
    keys.rename(credential, name, actor=actor)
    for row in trusted:
        if not TrustedApp.objects.filter(is_sign_in=True, shows=row.shows, name=credential.name.casefold()).exists():
            with journal.change(actor, project=projects.everywhere(), by_review=True) as change:
                change.update(row, name=credential.name.casefold())
                change.describe_as(row, Event.MODE)
