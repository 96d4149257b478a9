"""An id may be sent as it was shown, such as D12. Each kind is counted apart, so it has to be of the kind asked for."""

import re
from collections.abc import Iterable, Mapping

from flowstate_site.tools.arguments import Parameter, as_list
from identity.refusal import Refusal
from memory.models import Kind

KINDS = (*Kind.values, "rule", "handoff")
LETTERS = {"d": Kind.DECISION, "r": "rule", "h": "handoff"}
UNSAID = {"replaces": Kind.DECISION, "blocked_by": Kind.TODO}
"""The arguments whose names do not say their kind."""


def check(parameters: Iterable[Parameter], raw: Mapping[str, object], values: Mapping[str, object]) -> None:
    """`values` are what was made of the `raw` arguments."""
    for parameter in parameters:
        if parameter.type is int and parameter.name in values:
            _check_one(parameter.name, raw[parameter.name], values)


def _check_one(name: str, raw: object, values: Mapping[str, object]) -> None:
    in_name = next((kind for kind in KINDS if kind in name.split("_")), None)
    wanted = values.get(f"{name.removesuffix('_id')}_type") or UNSAID.get(name) or in_name
    for sent in as_list(raw) if wanted else ():
        if isinstance(sent, str) and (prefix := re.match("[a-z]+", sent.strip().lower())):
            kind = LETTERS.get(prefix[0], prefix[0])
            if kind in KINDS and kind != wanted:
                message = f"`{name}` takes the id of a {wanted} here, and {sent.strip()} is that of a {kind}."
                raise Refusal("bad_request", message, "Nothing was changed. Check which you meant.", field=name)
