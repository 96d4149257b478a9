"""An id may be sent as it was shown, such as D12. Each kind is counted apart, so its kind must not be dropped."""

import re
from collections.abc import Mapping
from typing import Any

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.arguments import Parameter, as_list
from memory.models import Kind

KINDS = (
    *Kind.values,
    *("attachment", "attempt", "component", "handoff", "link", "method", "project", "rule", "session", "skill"),
    *("solution", "variable"),
)
LETTERS = {"d": Kind.DECISION, "r": "rule", "h": "handoff"}
KIND_OF_ARGUMENT = {"replaces": Kind.DECISION, "blocked_by": Kind.TODO, "item_id": "review item"}
"""The arguments whose names do not say their kind, and that have no `_type` beside them."""


def check(parameters: Mapping[str, Parameter], raw: Mapping[str, object], values: dict[str, Any]) -> None:
    """Refuse an id of another kind than is asked for. Where the kind was left open, add it to the `values`."""
    for name in [name for name in values if parameters[name].type is int]:
        stem = name.removesuffix("_id")
        # A `link_type` or a `skill_type` is no kind of id.
        type_parameter = None if stem in KINDS else parameters.get(f"{stem}_type")
        for kind in filter(None, map(_kind_in_prefix, as_list(raw[name]))):
            if type_parameter and type_parameter.name not in values:
                values[type_parameter.name] = type_parameter.read(kind)
            expected = values[type_parameter.name] if type_parameter else _kind_in_name(name)
            if expected and expected != kind:
                message = f"`{name}` takes the id of a {expected} here, and was given that of a {kind}."
                raise Refusal("bad_request", message, "Nothing was changed. Check which you meant.", field=name)


def _kind_in_prefix(sent: object) -> str:
    prefix = re.match("[a-z]+", sent.strip().lower()) if isinstance(sent, str) else None
    kind = LETTERS.get(prefix[0], prefix[0]) if prefix else ""
    return kind if kind in KINDS else ""


def _kind_in_name(name: str) -> str:
    return KIND_OF_ARGUMENT.get(name) or next((kind for kind in KINDS if kind in name.split("_")), "")
