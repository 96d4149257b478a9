"""The `Handler` that each kind of item subclasses, and the `register` decorator by which it declares itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ImproperlyConfigured

from identity.actor import Actor
from identity.models import Author
from memory.backups import bundles
from memory.journal import OpenChange
from memory.models import Change, Event, Journaled, Project, snapshots
from memory.work.deletes import Deleted
from review import policy
from review.conflicts import Reconciled
from review.models import Item, Route
from review.models.items import KIND_LABELS

TITLE = 100
"""How much of a title a list shows."""

Fact = tuple[str, str]
"""FlowState's label, and a value that an app may have written."""


@dataclass(frozen=True)
class Choice:
    """What the owner says besides "yes"."""

    edits: Mapping[str, Any] = field(default_factory=dict)
    """New values for any of the fields that the item's handler calls editable."""
    keep: str = ""
    move_to: Project | None = None
    confirm_name: str = ""

    def author(self, item: Item) -> Author | None:
        """Return whoever proposed the item's words, or None if the decider has put others in their place."""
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
    """The todos for alerts that wait for review, by the id of the project that was alerted."""
    deleted: Deleted | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    message: str
    """The sentence that is stored as the item's `outcome`."""
    row: Journaled | None = None
    event: Event | None = None
    """What history calls the change to that row, if it is more than a decision on an item."""
    safety_copy: Path | None = None
    then: Callable[[], Aftermath] = Aftermath
    """What to run once the decision's own change is closed, still under the lock."""


class Labels(NamedTuple):
    """What an item's two buttons say."""

    approve: str
    reject: str


class Handler(ABC):
    """How one kind of item is shown, checked and carried out, on every route."""

    approve_label = "Approve"
    reject_label = "Reject"
    is_destructive = False
    """Whether the button that approves the item is drawn as a dangerous one."""

    @abstractmethod
    def title(self, item: Item) -> str:
        """Return one line for a list. It should read only what `for_display` has fetched."""

    @abstractmethod
    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        """Return all that the owner needs in order to decide, read from the database as it is now."""

    @abstractmethod
    def effect(self, item: Item) -> str:
        """Say in a sentence what approving does."""

    @abstractmethod
    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        """Carry out the approved item, within the change that closes it."""

    def labels(self, item: Item) -> Labels:
        return Labels(self.approve_label, self.reject_label)

    def headline(self, item: Item) -> str:
        """Return the title for a place that names the item's kind beside it."""
        return self.title(item)

    def beyond_facts(self, item: Item) -> list[object]:
        """Return what else decides the outcome and may change, if the item is too large for its facts to say all."""
        return []

    def editable(self, item: Item) -> tuple[str, ...]:
        """Return the fields that the owner may change in approving the item."""
        return ()

    def touches_the_owners(self, item: Item) -> bool:
        """Whether approving the item changes or hides what the owner wrote, confirmed or approved."""
        return False

    def loosens(self, item: Item) -> bool:
        """Whether approving the item takes a safeguard away."""
        return False

    def title_says_all(self, item: Item) -> bool:
        """Whether one line is enough to decide the item by, as part of a group."""
        return True

    def check(self, item: Item, actor: Actor) -> None:  # noqa: B027
        """Refuse if what the item asks about has changed, so that it can no longer be approved."""

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        """Carry out a rejection."""
        return Outcome("Nothing was changed.")

    def check_undo(self, target: Change) -> None:  # noqa: B027
        """Refuse if this kind made the change, and it cannot be undone alone. Every kind is asked about every undo."""

    def after_undo(self, item: Item) -> None:  # noqa: B027
        """Finish an undo of a change to the item, under the project's lock."""


HANDLERS: dict[str, Handler] = {}
ICONS: dict[str, str] = {}

H = TypeVar("H", bound=type[Handler])


def register(name: str, label: str, *, routes: frozenset[Route], icon: str = "review_item") -> Callable[[H], H]:
    """Declare the decorated class as the handler of a kind of item.

    `name` is stored with each item, so it must never change. Only `routes` may decide the kind. `icon` names a symbol
    in templates/pages/_icons.html.
    """
    if not routes:
        raise ImproperlyConfigured(f"The kind {name!r} declares no route that may decide it.")
    if name in HANDLERS:
        raise ImproperlyConfigured(f"The kind {name!r} is registered twice.")

    def decorator(handler_class: H) -> H:
        HANDLERS[name] = handler_class()
        KIND_LABELS[name] = label
        ICONS[name] = icon
        policy.ROUTES[name] = routes
        return handler_class

    return decorator


def filled(*facts: tuple[str, object]) -> list[Fact]:
    """Return the facts that have a value."""
    return [(label, str(value)) for label, value in facts if value]


def named_row(item: Item) -> str:
    return "{record_type} #{record_id}".format(**item.payload)


def safety_copy(item: Item, row: Journaled) -> Path:
    """Save the row as it is before the item changes it."""
    fields: dict[str, object] = {"model": row._meta.label_lower, "fate": "edited", "fields": snapshots.take(row)}
    return bundles.save([fields], f"before-{item.kind}-{row.record_type}-{row.record_id}")
