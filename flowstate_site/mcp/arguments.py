"""A tool's arguments: declared by the signature of its function, and converted before they are checked.

Apps send numbers, booleans and lists as strings, and fill the fields that they do not use with null, "null", "" or
0. So each value is first read as what it must have meant, and only then refused if it is still wrong.
"""

import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any

from flowstate_site.lib.refusal import Refusal
from memory.models import Project
from memory.models.base import MAX_ID
from memory.text import limits
from memory.text.limits import one_line

LIST_ITEMS = 50

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
# An id may come as it was shown: #4, D12, H7, todo:4, decision #12.
_NUMBER_OR_ID = re.compile(r"(?:[DRH]|[A-Z]{4,9}[ :]?)?#?(-?[0-9]{1,30})(?:\.0+)?")


@dataclass(frozen=True)
class Arg:
    """What a type hint cannot say about an argument. Use it as `Annotated[str, Arg("...")]`."""

    about: str = ""
    """The description that models are sent. Each character is paid for in every chat, so keep it short."""
    notes: str = ""
    """The fine print, which only the reference page has."""
    limit: int = limits.NAME
    """The most characters that a text may have."""
    most_items: int = LIST_ITEMS
    choices: Sequence[str] | Mapping[str, object] = ()
    """The words that the argument may be. A mapping gives the value that each stands for. An enum needs none."""
    rare: Collection[str] = ()
    """Choices that are listed only in the full profile."""
    aliases: Mapping[str, object] = field(default_factory=dict)
    """Further words that are accepted and not listed. None means unset."""
    between: tuple[int, int] = (1, MAX_ID)
    ceiling: int = MAX_ID
    """A higher number counts as this one, and is not refused."""
    missing: str = "bad_request"
    """The error code when it is required and absent."""
    invalid: str = "bad_request"
    too_long: str = "too_long"
    too_many: str = "too_long"
    listed: bool = True
    is_rare: bool = False
    """Whether only the full profile lists it. Use it only if a model can do the same without the argument."""
    may_hold_secrets: bool = False
    """Whether to skip the check for secrets, because the value is never stored as it is."""
    verbatim: bool = False
    """Whether 0 and false are a text like any other, and no filler."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: type
    arg: Arg
    required: bool = False
    many: bool = False
    default: object = None

    @property
    def is_text(self) -> bool:
        return self.type is str and not self.choices

    @cached_property
    def choices(self) -> Mapping[str, object]:
        if isinstance(self.arg.choices, Mapping):
            return self.arg.choices
        if issubclass(self.type, StrEnum):
            return {member.value: member for member in self.type}
        return {word: word for word in self.arg.choices}

    def schema(self, *, full: bool = False) -> dict[str, Any]:
        """Return a flat JSON schema with one plain type: some apps reject or mangle anything more."""
        schema: dict[str, Any] = {"type": _JSON_TYPES.get(self.type, "string")}
        if self.choices:
            schema["enum"] = [choice for choice in self.choices if full or choice not in self.arg.rare]
        if self.many:
            schema = {"type": "array", "items": schema}
        return {**schema, "description": self.arg.about} if self.arg.about else schema

    def read(self, raw: object) -> Any:
        """Convert a value, or return None if it is unset. A project stays text: finding it takes the database."""
        if not self.many:
            return self._read_one(raw)
        items = as_list(raw)
        values = [value for item in items[:LIST_ITEMS] if (value := self._read_one(item)) is not None]
        if len(items) > LIST_ITEMS or len(values) > self.arg.most_items:
            message = f"`{self.name}` has {len(items):,} items, and the limit is {self.arg.most_items}."
            raise Refusal(self.arg.too_many, message, "Send fewer.", field=self.name, limit=self.arg.most_items)
        return values or None

    def write(self, value: object) -> object:
        """Convert a value back to what a caller would send."""
        if isinstance(value, list):
            return [self.write(item) for item in value]
        return next((word for word, meant in self.choices.items() if meant == value), value)

    def refuse_missing(self) -> Refusal:
        among = f": one of {', '.join(self.choices)}" if self.choices else ""
        return Refusal(self.arg.missing, f"`{self.name}` is required.", f"Call again with it{among}.", field=self.name)

    def _read_one(self, raw: object) -> Any:
        # Apps put no filler in a required argument, so there "null", 0 and false are a text like any other.
        if self.required and self.is_text and isinstance(raw, str | int):
            return self._text(raw) if str(raw).strip() else None
        if is_blank(raw):
            return None
        if self.arg.verbatim:
            return self._text(raw)
        if self.choices:
            return self._choice(raw)
        if self.type is bool:
            return self._boolean(raw)
        if self.type is int:
            return self._integer(raw)
        if self.type is float:
            return self._fraction(raw)
        if raw == 0 or (self.type is Project and raw == "0"):
            return None
        if self.type is date:
            return self._date(raw)
        return self._text(raw)

    def _fraction(self, raw: object) -> float:
        if isinstance(raw, str | int | float) and re.fullmatch(r"0?\.[0-9]{1,30}|0|1(?:\.0*)?", str(raw).strip()):
            return float(raw)
        raise self._refuse(raw, "a number from 0 to 1", "bad_type")

    def _date(self, raw: object) -> date:
        # Year first only: 01/02/2027 is one day in London and another in Boston.
        parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ].{0,30})?", str(raw)[:60].strip())
        if parts:
            with suppress(ValueError):
                return date(*map(int, parts.groups()))
        raise self._refuse(raw, "a date such as 2027-01-31", "bad_request")

    def _text(self, raw: object) -> str:
        if not isinstance(raw, str | int | float):
            raise self._refuse(raw, "text", "bad_type")
        if self.type is Project and isinstance(raw, float) and raw.is_integer():
            raw = int(raw)
        # Some apps turn a title such as 123 or true into a number or a boolean on the way.
        text = raw if isinstance(raw, str) else json.dumps(raw)
        limits.check_text(self.name, text, self.arg.limit, self.arg.too_long)
        return text

    def _choice(self, raw: object) -> object:
        word = re.sub(r"[ -]", "_", raw[:100].strip().lower()) if isinstance(raw, str) else ""
        words = {**self.choices, **self.arg.aliases}
        if word in words:
            return words[word]
        if raw == 0 or word in ("none", "n/a"):
            return None
        raise self._refuse(raw, f"one of {', '.join(self.choices)}", self.arg.invalid)

    def _boolean(self, raw: object) -> bool:
        if isinstance(raw, str | int) and (word := str(raw).strip().lower()) in _BOOLEANS:
            return _BOOLEANS[word]
        raise self._refuse(raw, "true or false", "bad_type")

    def _integer(self, raw: object) -> int | None:
        if raw is False:
            return None
        digits = _NUMBER_OR_ID.fullmatch(str(raw).strip().upper()) if isinstance(raw, str | int | float) else None
        if not digits:
            raise self._refuse(raw, "a whole number", "bad_type")
        number = int(digits[1])
        if number == 0 and self.arg.invalid == "bad_request":  # With a code of its own, 0 is a mistake, not filler.
            return None
        low, high = self.arg.between
        if not low <= number <= high:
            raise self._refuse(raw, f"from {low} to {high}", self.arg.invalid)
        return min(number, self.arg.ceiling)

    def _refuse(self, raw: object, expected: str, code: str) -> Refusal:
        got = "a list or an object" if isinstance(raw, list | dict) else f'"{one_line(str(raw)[:200], 40)}"'
        return Refusal(code, f"`{self.name}` must be {expected}, not {got}.", "Correct it.", field=self.name)


def is_blank(raw: object) -> bool:
    return raw.strip() in ("", "null") if isinstance(raw, str) else raw in (None, [], {}, ["null"], [""], [None])


def is_filler(raw: object) -> bool:
    """Return whether a value that no parameter takes can be dropped without a word."""
    return is_blank(raw) or raw in (0, "0", "false", "False", "[]")


def parameters_of(function: Callable[..., object]) -> dict[str, Parameter]:
    """Return an action's parameters after the first, which is the call itself."""
    parameters = {}
    for declared in list(inspect.signature(function).parameters.values())[1:]:
        hint, arg = declared.annotation, Arg()
        if typing.get_origin(hint) is Annotated:
            hint, arg = typing.get_args(hint)
        if typing.get_origin(hint) in (types.UnionType, typing.Union):
            hint = typing.get_args(hint)[0]
        many = typing.get_origin(hint) is not None
        required = declared.default is inspect.Parameter.empty
        default = None if required else declared.default
        item_type = typing.get_args(hint)[0] if many else hint
        parameters[declared.name] = Parameter(declared.name, item_type, arg, required, many, default)
    return parameters


def as_list(raw: object) -> list[object]:
    if isinstance(raw, str) and raw.lstrip().startswith("["):
        try:
            raw = json.loads(raw)
        except (ValueError, RecursionError):
            return [raw]
    elif isinstance(raw, str) and re.fullmatch(r"[\w#]+(?:, ?[\w#]+)+", raw):
        return list(re.split(", ?", raw))
    return raw if isinstance(raw, list) else [raw]
