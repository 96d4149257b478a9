"""Passwords and keys that a well-known function takes by position."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memory.text.secrets import searching, values
from memory.text.secrets.searching import Span


class Signature(NamedTuple):
    functions: tuple[str, ...]
    arguments_before: int
    judge: Callable[[str], bool]


_SIGNATURES = (
    Signature(("getconnection(", "mysqli_connect(", "mysql_connect(", "new mysqli(", "new pdo("), 2, values.is_literal),
    # Many projects have a function of this name, whose third argument may be a role or a surname.
    Signature(("create_superuser(", "create_user("), 2, values.is_password),
    Signature(("jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("), 1, values.is_literal),
)
# One argument of a call, with its comma: `"root", ` or `{id: 1}, `.
_ARGUMENT = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\([^()]*+\)|\{[^{}]*+\}|\[[^][]*+\]|[^][(){},"'])++,\s*+"""
_COMPILED = [(call, re.compile(rf"""(?:{_ARGUMENT}){{{call.arguments_before}}}(?=b?["'])""")) for call in _SIGNATURES]
_LONGEST = 400


def passwords(text: str, lower: str) -> Iterator[Span]:
    for signature, before in _COMPILED:
        openings = (lower.index("(", start) + 1 for start in searching.places(lower, signature.functions))
        matches = (before.match(lower, opening, opening + _LONGEST) for opening in openings)
        yield from values.after(filter(None, matches), text, signature.judge)
