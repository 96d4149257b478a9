"""The owner's switch that stops one app from writing. A paused app can still read."""

from identity.actor import Actor
from identity.models import Pause
from identity.refusal import Refusal


def check(actor: Actor) -> None:
    if Pause.objects.filter(name__in=[actor.app.casefold(), actor.sign_in.casefold()]).exists():
        raise Refusal(
            "paused_by_user",
            "The user has paused this app's writes. Nothing was saved.",
            "Tell the user, and do not retry. Reading still works.",
        )


def pause(name: str) -> bool:
    """False if it was paused already."""
    return Pause.objects.get_or_create(name=name.casefold())[1]


def resume(name: str) -> bool:
    """False if it was not paused."""
    return bool(Pause.objects.filter(name=name.casefold()).delete()[0])
