"""What the owner did on their pages, step by step, and taking steps back.

A step is all the changes of one click or key, which share a batch. The journal is the only record of them, so no page
can forget to note one, and a request whose answer never arrived counts like any other.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from django.db.models import Q, QuerySet

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal.undo import Undone
from memory.models import Change, Claim, Kind, Project, RowChange
from memory.work import claims
from review import intake

STEPPING_BACK = "step back"
"""The tool of the changes that take a step back. They are no steps themselves, or a second Undo would redo."""


@dataclass(frozen=True)
class Step:
    changes: list[Change]
    """Those that are still in effect, newest first."""

    @property
    def newest(self) -> Change:
        return self.changes[0]


@dataclass
class TakenBack:
    done: dict[Change, Undone] = field(default_factory=dict)
    refused: dict[Change, Refusal] = field(default_factory=dict)


def last(actor: Actor, passing_over: Collection[str] = ()) -> Step | None:
    """Return the step in effect that the actor did or redid last, other than those of the given batches."""
    perhaps_in_effect = own_changes(actor).filter(Q(undone_by=None) | Q(undone_by__undone_by__isnull=False))
    for change in perhaps_in_effect.select_related("undoes__undone_by").iterator(chunk_size=20):
        # A redo stands for the step that it brought back, which is thereby the last one again.
        while change.tool == STEPPING_BACK and change.undoes:
            change = change.undoes
        if change.tool != STEPPING_BACK and str(change.batch) not in passing_over and is_in_effect(change):
            return find(change.code, actor)
    return None


def find(code: str, actor: Actor) -> Step | None:
    """Return what is still in effect of the actor's step that the change belongs to."""
    own = own_changes(actor)
    together = own.filter(batch__in=own.filter(code=code).values("batch"))
    changes = list(filter(is_in_effect, together))
    return Step(changes) if changes else None


def claims_in_the_way(step: Step) -> list[Claim]:
    """Return the claims on the todos that the step made, which keep it from being taken back."""
    tips = [_chain(change)[-1] for change in step.changes]
    made = RowChange.objects.filter(change__in=tips, record_type=Kind.TODO, before__isnull=True)
    return list(Claim.objects.live().filter(todo__in=made.values("key")).select_related("session__author", "todo"))


def step_back(step: Step, *, releasing: Iterable[Claim] = (), actor: Actor) -> TakenBack:
    actor = replace(actor, tool=STEPPING_BACK)
    for claim in releasing:
        claims.take_away(claim, actor=actor)
    return take_back(step.changes, actor=actor)


def take_back(changes: Iterable[Change], *, actor: Actor) -> TakenBack:
    """Undo changes, newest first, since a later one may build on an earlier. A refusal does not stop the others."""
    result = TakenBack()
    for change in sorted(changes, key=lambda change: -change.pk):
        # One that was undone and redone is taken back by undoing the redo.
        target = _chain(change)[-1] if is_in_effect(change) else change
        project = Project.objects.filter(pk=target.project_id or 0).first() or Project(pk=target.project_id)
        try:
            result.done[change], _ = intake.undo_change(target, project=project, actor=actor)
        except Refusal as refusal:
            result.refused[change] = refusal
    return result


def is_in_effect(change: Change) -> bool:
    """Return whether the change was never undone, or was redone as often."""
    return len(_chain(change)) % 2 == 1


def undone_by_it(change: Change) -> list[Change]:
    """Return the change that this one undoes, the one that that undoes, and so on."""
    earlier = []
    while change.undoes:
        change = change.undoes
        earlier.append(change)
    return earlier


def origin(change: Change) -> Change:
    """Return the change that an undo or a redo goes back to. Any other change is its own origin."""
    return [change, *undone_by_it(change)][-1]


def _chain(change: Change) -> list[Change]:
    """Return the change, its undo, the undo of that, and so on."""
    chain = [change]
    while hasattr(chain[-1], "undone_by"):
        chain.append(chain[-1].undone_by)
    return chain


def own_changes(actor: Actor) -> QuerySet[Change]:
    own = Change.objects.filter(author=Author.objects.for_actor(actor), batch__isnull=False, is_erased=False)
    # Two computers may have one name, and a step that was taken on the other is not this one's last.
    own = own.exclude(sync_state=Change.SyncState.ARRIVED).without_chunks()
    return own.select_related("author", "undone_by").order_by("-pk")
