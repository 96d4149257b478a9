"""What goes into an action and what comes out."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import Receipt
from memory.models import Project
from review.dialogs import Question


@dataclass(frozen=True)
class Caller:
    """What a transport knows about the other end."""

    actor: Actor
    profile: str
    seconds: float
    stateless: bool = False
    """Its connection says nothing about which window it is."""
    most_questions: int = 0
    """How many dialogs it can show in one call, by its own account."""
    draws_cards: bool = False
    """Likewise. Whether it is believed is for `review.trust` to say."""


@dataclass(frozen=True)
class Call:
    actor: Actor
    tool: str
    arguments: Mapping[str, object]
    """As the caller could write them again."""
    stateless: bool = False
    handle: str = ""
    """What a stateless caller passed as `window`."""
    most_questions: int = 0
    draws_cards: bool = False
    meant: frozenset[str] = frozenset()
    """The arguments that say something, as against those that were only filled in."""

    def refuse_unused(self, *names: str, because: str) -> None:
        """For arguments that the action takes, but has no place for this time."""
        for name in names:
            if name in self.meant:
                message = f"{because}, so this would lose `{name}`. Nothing was saved."
                next_step = "Leave it out, or say it in the text. If you must make a choice, send the first one listed."
                raise Refusal("bad_request", message, next_step, field=name)

    def again(self, **changes: object) -> str:
        """This call with some arguments changed, written out for the model."""
        whole = spell(self.tool, **{**self.arguments, **changes}, **({"window": self.handle} if self.handle else {}))
        return whole if len(whole) <= 300 else f"the same call with {spell('', **changes)[1:-1]}"


@dataclass(frozen=True)
class Reply:
    body: str | dict[str, object]
    """A dict is neutralised by the gate. Plain text must come from a function that has done that itself."""
    receipt: Receipt | None = None
    project: Project | None = None
    """For the log and the session, from an action that found its project by itself."""
    read: Sequence[str] = ()
    """For the log: the records that were shown."""
    question: Question | None = None
    """A dialog to show first. The reply to its answer then takes this one's place."""
    structured: dict[str, object] | None = None
    """With `meta`, only for a card's page."""
    meta: dict[str, object] | None = None


@dataclass(frozen=True)
class Answer:
    text: str
    code: str = ""
    """A refusal's."""
    receipt: Receipt | None = None
    wrote: bool = False
    """False for a repeat, whose receipt is the earlier write's."""
    read: Sequence[str] = ()
    notices: tuple[str, ...] = ()
    structured: object = None
    meta: dict[str, object] | None = None
    question: Question | None = None


def spell(tool: str, /, **arguments: object) -> str:
    written = (f"{name}={json.dumps(value, ensure_ascii=False, default=str)}" for name, value in arguments.items())
    return f"{tool}({', '.join(written)})"
