"""What each kind of item has to say for itself, and do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from identity.actor import Actor
from identity.models import Author
from memory.backups import bundles
from memory.journal import OpenChange
from memory.models import Event, Journaled, Project, snapshots
from memory.work.deletes import Deleted
from review.conflicts import Reconciled
from review.models import Item

TITLE = 100
"""How much of a title a list shows."""

Fact = tuple[str, str]
"""FlowState's label, and a value that an app may have written."""


@dataclass(frozen=True)
class Choice:
    """What the owner says besides "yes"."""

    edits: Mapping[str, Any] = field(default_factory=dict)
    """Any of summary, details, component, priority and category."""
    keep: str = ""
    move_to: Project | None = None
    confirm_name: str = ""

    def author(self, item: Item) -> Author | None:
        """Whoever proposed the item's words, or None if the decider has put others in their place."""
        is_reworded = any(
            self.edits[name] != getattr(item, name) for name in self.edits.keys() & {"summary", "details"}
        )
        return None if is_reworded else item.author


@dataclass(frozen=True)
class Aftermath:
    """What followed from a write, in changes of its own."""

    flagged: list[Item] = field(default_factory=list)
    reconciled: Reconciled = field(default_factory=Reconciled)
    held_todos: dict[int, Item] = field(default_factory=dict)
    """By the key of the project that was alerted."""
    deleted: Deleted | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    said: str
    """For the item's `outcome`."""
    row: Journaled | None = None
    event: Event | None = None
    """What history calls the change to that row, if it is more than a decision on an item."""
    safety_copy: Path | None = None
    then: Callable[[], Aftermath] = Aftermath
    """Run when the decision's own change is closed, still under the lock."""


class Handler(ABC):
    approve_label, reject_label = "Approve", "Reject"

    @abstractmethod
    def title(self, item: Item) -> str:
        """For a list, so it reads no more than `for_display` has fetched."""

    @abstractmethod
    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        """All that the owner needs in order to decide, read from the database as it is now."""

    @abstractmethod
    def effect(self, item: Item) -> str:
        """What approving does, in a sentence."""

    @abstractmethod
    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome: ...

    def editable(self, item: Item) -> tuple[str, ...]:
        """What the owner may change in approving it."""
        return ()

    def touches_the_owners(self, item: Item) -> bool:
        """Whether approving it changes or hides what the owner wrote, confirmed or approved."""
        return False

    def loosens(self, item: Item) -> bool:
        """Whether approving it takes a safeguard away."""
        return False

    def title_says_all(self, item: Item) -> bool:
        """Whether one line is enough to decide it by, as part of a group."""
        return True

    def check(self, item: Item, actor: Actor) -> None:  # noqa: B027
        """Refuse if what the item asks about has changed, so that it can no longer be approved."""

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Nothing was changed.")


def filled(*facts: tuple[str, object]) -> list[Fact]:
    return [(label, str(value)) for label, value in facts if value]


def named_row(item: Item) -> str:
    return "{record_type} #{record_id}".format(**item.payload)


def safety_copy(item: Item, row: Journaled) -> Path:
    fields: dict[str, object] = {"model": row._meta.label_lower, "fate": "edited", "fields": snapshots.take(row)}
    return bundles.save([fields], f"before-{item.kind}-{row.record_type}-{row.record_id}")
