"""Tools and their actions. Schemas, annotations and the reference page are all derived from these declarations."""

import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, TypeVar

from flowstate_site.mcp.arguments import Arg, Parameter, parameters_of
from flowstate_site.mcp.calls import Call, Reply
from memory.journal import Receipt

Function = TypeVar("Function", bound=Callable[..., Reply])

# The gate reads these two itself, for every tool. The instructions explain `model`, and the brief `window`.
MODEL = Parameter("model", str, Arg())
WINDOW = Parameter("window", str, Arg())


class Profile(IntEnum):
    """A set of tools, which has nothing to do with `-p`. Each one lists the tools of those before it too."""

    CORE = 1
    DEFAULT = 2
    FULL = 3


class Effect(StrEnum):
    READ = "read"
    ADDITIVE = "additive"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class Postscript:
    """More keys for a write's answer. They are read after the commit, and so keep no other writer waiting."""

    applies: Callable[[dict[str, Any]], bool]
    """Whether a call with these arguments has any."""
    read: Callable[[Call, dict[str, Any], Receipt], Reply]
    """A retry gets them too, and has the first attempt's receipt."""


Groundwork = Callable[[Call, dict[str, Any]], object]
"""Slow reading that a write needs. It is done before the write's transaction, and so keeps no other writer waiting."""


@dataclass(frozen=True)
class Action:
    name: str
    function: Callable[..., Reply]
    effect: Effect
    parameters: dict[str, Parameter]
    repeatable: bool = False
    """Whether the same call again is meant to run again, and is no retry."""
    postscript: Postscript | None = None
    groundwork: Groundwork | None = None
    self_evident: bool = False
    """Whether its name tells a model enough, so that the docstring is only for the reference page."""

    @property
    def writes(self) -> bool:
        return self.effect is not Effect.READ

    @property
    def required(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.required]

    @property
    def about(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @property
    def for_model(self) -> str:
        """Return the docstring's first paragraph. The rest is fine print."""
        first = (inspect.getdoc(self.function) or "").partition("\n\n")[0]
        return "" if self.self_evident else " ".join(first.split())


@dataclass(eq=False)
class Tool:
    name: str
    title: str
    about: str = ""
    profile: Profile = Profile.DEFAULT
    always_loaded: bool = False
    """Asks apps that load tool definitions on demand to keep this one at hand."""
    page: str = ""
    """The URI of the tool's card. A tool with one is listed only to hosts that are trusted with cards."""
    for_page_only: bool = False
    actions: dict[str, Action] = field(default_factory=dict)

    def action(
        self,
        name: str = "",
        *,
        effect: Effect,
        repeatable: bool = False,
        postscript: Postscript | None = None,
        groundwork: Groundwork | None = None,
        self_evident: bool = False,
    ) -> Callable[[Function], Function]:
        """Register a function whose docstring is written for the model. With no name, it is the whole tool."""

        def register(function: Function) -> Function:
            self.actions[name] = Action(
                name, function, effect, parameters_of(function), repeatable, postscript, groundwork, self_evident
            )
            return function

        return register

    @property
    def writes(self) -> bool:
        return any(action.writes for action in self.actions.values())

    @cached_property
    def selector(self) -> Parameter | None:
        """Return the `action` argument, or None if the tool has no actions to choose from."""
        if "" in self.actions:
            return None
        return Parameter("action", str, Arg(choices=self.actions, missing="bad_action", invalid="bad_action"), True)

    @cached_property
    def properties(self) -> dict[str, dict[str, Any]]:
        """Return the schema of each argument of the tool, without `model` and `window`, which the gate reads."""
        return {name: schema for name, schema in self.schema(full=True)["properties"].items() if name != MODEL.name}

    @cached_property
    def listed_everywhere(self) -> set[str]:
        """Return the names of those `properties` that every profile lists."""
        return set(self.properties).intersection(self.schema()["properties"])

    def description(self) -> str:
        if self.selector is None:
            return self.actions[""].for_model
        said = self._always_required()
        shared, sharing = self._most_shared()
        others = [action for action in self.actions.values() if action not in sharing]
        lines = [self.about, *_lines(others, said, with_bare_names=False)]
        if sharing:
            lines += [f"With {', '.join(shared)}:", *_lines(sharing, said + shared, with_bare_names=True)]
        return "\n".join(lines)

    def schema(self, *, stateless: bool = False, full: bool = False) -> dict[str, Any]:
        properties: dict[str, dict[str, Any]] = {"action": self.selector.schema()} if self.selector else {}
        for action in self.actions.values():
            for name, parameter in action.parameters.items():
                if parameter.arg.listed and (full or not parameter.arg.is_rare):
                    _merge(properties.setdefault(name, {}), parameter.schema(full=full))
        if self.writes and not self.page:
            properties[MODEL.name] = MODEL.schema()
        if stateless and not self.page:
            properties[WINDOW.name] = WINDOW.schema()
        required = ["action", *self._always_required()] if self.selector else self._always_required()
        return {"type": "object", "properties": properties, **({"required": required} if required else {})}

    def annotations(self, *, full: bool = False) -> dict[str, Any]:
        """ChatGPT wants the three hints that every profile has spelt out, even where they are the defaults."""
        hints: dict[str, Any] = {"readOnlyHint": not self.writes}
        if full or self.page:
            hints |= {"title": self.title, "idempotentHint": not self.writes}
        if self.writes:
            hints["destructiveHint"] = Effect.DESTRUCTIVE in self._by_effect()
        return {**hints, "openWorldHint": False}

    def meta(self, *, full: bool = False) -> dict[str, Any]:
        if self.page:
            visibility = ["app"] if self.for_page_only else ["model", "app"]
            # Some hosts read only the older, flat key.
            return {"ui": {"resourceUri": self.page, "visibility": visibility}, "ui/resourceUri": self.page}
        meta: dict[str, Any] = {"anthropic/alwaysLoad": True} if self.always_loaded else {}
        return {**meta, "flowstate/actions": self._by_effect()} if self.selector and full else meta

    def _always_required(self) -> list[str]:
        first, *others = (action.required for action in self.actions.values())
        return [name for name in first if all(name in other for other in others)]

    def _most_shared(self) -> tuple[list[str], list[Action]]:
        """Return the arguments that are worth naming once for several actions, and those actions."""
        said = self._always_required()
        times = Counter(name for action in self.actions.values() for name in action.required if name not in said)
        if max(times.values(), default=0) < 3:
            return [], []
        ((commonest, _),) = times.most_common(1)
        sharing = [action for action in self.actions.values() if commonest in action.required]
        return [name for name in times if all(name in action.required for action in sharing)], sharing

    def _by_effect(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {effect.value: [] for effect in Effect}
        for action in self.actions.values():
            groups[action.effect].append(action.name)
        return {effect: names for effect, names in groups.items() if names}


def _lines(actions: list[Action], said: list[str], *, with_bare_names: bool) -> list[str]:
    """Word the actions, each with the arguments that it requires and that a flat schema cannot mark as required."""
    unexplained, explained = [], []
    for action in actions:
        own = [name for name in action.required if name not in said]
        signature = f"{action.name}({', '.join(own)})" if own else action.name
        if action.for_model:
            explained.append(f"{signature}: {action.for_model}")
        elif own or with_bare_names:
            unexplained.append(signature)
    return [", ".join(unexplained), *explained] if unexplained else explained


def _merge(schema: dict[str, Any], other: dict[str, Any]) -> None:
    """Merge the schemas of arguments that have the same name: the first description is kept, and every choice."""
    for key, value in other.items():
        if key == "enum":
            schema[key] = list(dict.fromkeys(schema.get(key, []) + value))
        else:
            schema.setdefault(key, value)
