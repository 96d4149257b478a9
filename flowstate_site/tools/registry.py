"""Tools and their actions. Schemas, annotations and the reference page are all derived from these declarations."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, TypeVar

from flowstate_site.tools.arguments import Arg, Parameter, parameters_of
from flowstate_site.tools.calls import Reply

Function = TypeVar("Function", bound=Callable[..., Reply])

# The gate reads these two itself, for every tool.
MODEL = Parameter("model", str, Arg("Your model's name, only if you know it."))
WINDOW = Parameter("window", str, Arg("The handle that start_here gave you."))


class Profile(IntEnum):
    """Each one lists the tools of those before it too."""

    CORE = 1
    DEFAULT = 2
    FULL = 3


class Effect(StrEnum):
    READ = "read"
    ADDITIVE = "additive"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class Action:
    name: str
    function: Callable[..., Reply]
    effect: Effect
    parameters: dict[str, Parameter]

    @property
    def writes(self) -> bool:
        return self.effect is not Effect.READ

    @property
    def about(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())


@dataclass(eq=False)
class Tool:
    name: str
    title: str
    about: str = ""
    profile: Profile = Profile.DEFAULT
    always_loaded: bool = False
    """Asks apps that load tool definitions on demand to keep this one at hand."""
    actions: dict[str, Action] = field(default_factory=dict)

    def action(self, name: str = "", *, effect: Effect) -> Callable[[Function], Function]:
        """Register a function whose docstring is written for the model. With no name, it is the whole tool."""

        def register(function: Function) -> Function:
            self.actions[name] = Action(name, function, effect, parameters_of(function))
            return function

        return register

    @property
    def writes(self) -> bool:
        return any(action.writes for action in self.actions.values())

    @cached_property
    def selector(self) -> Parameter | None:
        """The `action` argument of a tool that has several."""
        if "" in self.actions:
            return None
        return Parameter("action", str, Arg(choices=self.actions, missing="bad_action", invalid="bad_action"), True)

    def description(self) -> str:
        if self.selector is None:
            return self.actions[""].about
        return "\n".join([self.about, *(f"{_signature(action)}: {action.about}" for action in self.actions.values())])

    def schema(self, *, stateless: bool = False) -> dict[str, Any]:
        properties: dict[str, dict[str, Any]] = {"action": self.selector.schema()} if self.selector else {}
        for action in self.actions.values():
            for name, parameter in action.parameters.items():
                if parameter.arg.listed:
                    _merge(properties.setdefault(name, {}), parameter.schema())
        for extra in [MODEL] * self.writes + [WINDOW] * stateless:
            properties[extra.name] = extra.schema()
        required = [
            name
            for name in properties
            if name == "action"
            or all(name in action.parameters and action.parameters[name].required for action in self.actions.values())
        ]
        return {"type": "object", "properties": properties, **({"required": required} if required else {})}

    def annotations(self) -> dict[str, Any]:
        hints = {"title": self.title, "readOnlyHint": not self.writes, "idempotentHint": not self.writes}
        if self.writes:
            hints["destructiveHint"] = Effect.DESTRUCTIVE in self._by_effect()
        return {**hints, "openWorldHint": False}

    def meta(self) -> dict[str, Any]:
        meta: dict[str, Any] = {"anthropic/alwaysLoad": True} if self.always_loaded else {}
        return {**meta, "flowstate/actions": self._by_effect()} if self.selector else meta

    def _by_effect(self) -> dict[str, list[str]]:
        groups = {
            effect.value: [name for name, action in self.actions.items() if action.effect is effect]
            for effect in Effect
        }
        return {effect: names for effect, names in groups.items() if names}


def _signature(action: Action) -> str:
    """An action's name with its required arguments, which a flat schema cannot express."""
    required = [name for name, parameter in action.parameters.items() if parameter.required]
    return f"{action.name}({', '.join(required)})" if required else action.name


def _merge(schema: dict[str, Any], other: dict[str, Any]) -> None:
    """Actions share one property for an argument of the same name: the first description, and every choice."""
    for key, value in other.items():
        schema[key] = list(dict.fromkeys([*schema.get(key, []), *value])) if key == "enum" else schema.get(key, value)
