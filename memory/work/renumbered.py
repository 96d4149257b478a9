"""Keeping a chat from writing by ids that have changed under it, as they may when its memory joins others."""

from datetime import timedelta

from django.db.models import Max, Min
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.db import job_results, seat
from memory.models import Session

LONGEST_CHAT = timedelta(days=30)


def note() -> None:
    job_results.record(job_results.RENUMBERED, "")


def check(actor: Actor) -> None:
    """Refuse a window that began before the ids changed, until it has had a brief since."""
    last = job_results.last(job_results.RENUMBERED) if seat.current() is not None else None
    if last is None or not timedelta() <= timezone.now() - last.at < LONGEST_CHAT:
        return
    own = Session.objects.filter(window=actor.window).aggregate(began=Min("opened_at"), briefed=Max("briefed_at"))
    if own["began"] and max(own["began"], own["briefed"] or own["began"]) < last.at:
        raise Refusal(
            "ids_changed",
            "This memory has joined the user's other computers, and the ids that this chat knows may now mean other "
            "records. Nothing was saved.",
            "Call start_here with the project's name, look each id up anew, and try again.",
        )
