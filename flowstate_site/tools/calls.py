"""What goes into an action and what comes out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from identity.actor import Actor
from memory.journal import Receipt


@dataclass(frozen=True)
class Caller:
    """What a transport knows about the other end."""

    actor: Actor
    profile: str
    seconds: float
    stateless: bool = False
    """Its connection says nothing about which window it is."""


@dataclass(frozen=True)
class Call:
    actor: Actor
    tool: str
    arguments: Mapping[str, object]
    """As converted, with a project still as the caller named it."""
    stateless: bool = False
    handle: str = ""
    """What a stateless caller passed as `window`."""

    def again(self, **changes: object) -> str:
        """This call with some arguments changed, written out for the model."""
        whole = spell(self.tool, **{**self.arguments, **changes})
        return whole if len(whole) <= 300 else f"the same call with {spell('', **changes)[1:-1]}"


@dataclass(frozen=True)
class Reply:
    body: str | dict[str, object]
    """A dict is neutralised by the gate. Plain text must come from a function that has done that itself."""
    receipt: Receipt | None = None


@dataclass(frozen=True)
class Answer:
    text: str
    is_error: bool = False
    receipt: Receipt | None = None
    notices: tuple[str, ...] = ()


def spell(tool: str, /, **arguments: object) -> str:
    written = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
    return f"{tool}({', '.join(written)})"
