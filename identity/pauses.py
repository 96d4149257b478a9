"""The owner's switch that stops one app from writing. A paused app can still read."""

from django.db import transaction

from identity.actor import Actor
from identity.models import Activity, Author, Pause
from identity.refusal import Refusal


def check(actor: Actor) -> None:
    if Pause.objects.filter(name__in=[actor.app.casefold(), actor.sign_in.casefold()]).exists():
        raise Refusal(
            "paused_by_user",
            "The user has paused this app's writes. Nothing was saved.",
            "Tell the user, and do not retry. Reading still works.",
        )


@transaction.atomic
def switch(name: str, *, paused: bool, actor: Actor) -> bool:
    """Pause or resume, and log who did. False if it already was so."""
    if paused:
        changed = Pause.objects.get_or_create(name=name.casefold())[1]
    else:
        changed = bool(Pause.objects.filter(name=name.casefold()).delete()[0])
    if changed:
        tool = "apps.pause" if paused else "apps.resume"
        Activity.objects.create(author=Author.objects.for_actor(actor), tool=tool, wrote=True, records=name)
    return changed
