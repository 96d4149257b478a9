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
    """Whether the connection leaves open which window is calling."""
    most_questions: int = 0
    """How many dialogs the app says that it can show in one call."""
    draws_cards: bool = False
    """Whether the app says that it can draw cards. `review.trust` decides whether it is believed."""


@dataclass(frozen=True)
class Call:
    actor: Actor
    tool: str
    arguments: Mapping[str, object]
    """The arguments in the form in which the caller could send them again."""
    stateless: bool = False
    handle: str = ""
    """What a stateless caller passed as `window`."""
    most_questions: int = 0
    draws_cards: bool = False
    meant: frozenset[str] = frozenset()
    """The arguments that say something, as against those that were only filled in."""
    profile: str = "default"
    groundwork: object = None
    """What the action's `groundwork` has returned."""

    def refuse_unused(self, *names: str, because: str) -> None:
        """Refuse the call if it has filled in one of these arguments, for which there is no place this time."""
        for name in names:
            if name in self.meant:
                message = f"{because}, so this would lose `{name}`. Nothing was saved."
                next_step = "Leave it out, or say it in the text. If you must make a choice, send the first one listed."
                raise Refusal("bad_request", message, next_step, field=name)

    def again(self, **changes: object) -> str:
        """Return this call with some arguments changed, written out for the model."""
        arguments = {**self.arguments, **changes}
        if self.handle:
            arguments["window"] = self.handle
        whole = format_call(self.tool, **arguments)
        return whole if len(whole) <= 300 else f"the same call with {format_call('', **changes)[1:-1]}"


@dataclass(frozen=True)
class Reply:
    """What an action returns. The gate turns it into an `Answer`."""

    body: str | dict[str, object]
    """A dict is neutralised by the gate. Plain text must come from a function that has done that itself."""
    receipt: Receipt | None = None
    project: Project | None = None
    """An action that has found its project by itself names it here, for the log and the session."""
    read: Sequence[str] = ()
    """The records that were shown, for the log."""
    question: Question | None = None
    """A dialog to show first. The reply to its answer then takes this one's place."""
    structured: dict[str, object] | None = None
    """Only a card's page is sent `structured` and `meta`."""
    meta: dict[str, object] | None = None


@dataclass(frozen=True)
class Answer:
    """What a transport sends back."""

    text: str
    code: str = ""
    """The error code, if the call was refused."""
    receipt: Receipt | None = None
    wrote: bool = False
    """A repeat has the earlier write's receipt, but wrote nothing."""
    read: Sequence[str] = ()
    notices: tuple[str, ...] = ()
    structured: object = None
    meta: dict[str, object] | None = None
    question: Question | None = None


def format_call(tool: str, /, **arguments: object) -> str:
    written = (f"{name}={json.dumps(value, ensure_ascii=False, default=str)}" for name, value in arguments.items())
    return f"{tool}({', '.join(written)})"
