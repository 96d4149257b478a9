"""Pausing and resuming an app, for every door. A paused app cannot finish what it has claimed, so it holds nothing."""

from typing import NamedTuple

from identity import pauses
from identity.actor import Actor, flowstate
from identity.models import Author
from memory import journal
from memory.models import Claim, Project
from memory.text.counts import number_of
from memory.work import claims

MOST_NAMED = 5


class Paused(NamedTuple):
    is_new: bool
    released: list[str]
    """The references of the todos whose claims ended."""

    @property
    def released_in_words(self) -> str:
        if not self.released:
            return ""
        more = " and more" if len(self.released) > MOST_NAMED else ""
        return f"Released {number_of(len(self.released), 'claim')}: {', '.join(self.released[:MOST_NAMED])}{more}."


def pause(name: str, *, actor: Actor) -> Paused:
    """Pause an app, and release every claim whose holder can then no longer write, such as another app on its key."""
    is_new = pauses.switch(name, paused=True, actor=actor)
    released = []
    # Each project's lock is taken, even with no claim in sight: one that passed the gate before the pause may be
    # about to be committed.
    for project in Project.objects.order_by("pk"):
        with journal.lock(project):
            live = Claim.objects.live().filter(project=project)
            held = list(live.select_related("session__author", "todo").order_by("todo__number"))
            stopped = pauses.stopping([claim.session.author for claim in held]) if held else {}
            for claim in held:
                # FlowState does it, since a visitor may pause but not write, and Undo must not give it back.
                if stopped[claim.session.author] and claims.take_away(claim, actor=flowstate(claims.PAUSING)):
                    released.append(claim.todo.reference)
    return Paused(is_new, released)


def resume(name: str, *, actor: Actor) -> str:
    """Resume an app, and say truthfully whether it can write now."""
    was_paused = pauses.switch(name, paused=False, actor=actor)
    others = sorted({other for names in pauses.stopping(Author.objects.named(name)).values() for other in names})
    if others:
        start = f"{name} is resumed" if was_paused else f"{name} is not paused itself"
        return f"{start}, but {pauses.in_words(others)}. Resume that too."
    return f"{name} can write again." if was_paused else f"{name} is not paused."
