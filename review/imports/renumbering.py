"""Turning the ids in another FlowState's rows into this one's."""

import re
from collections.abc import Callable
from typing import Any, Protocol

from django.db import models

from memory.export import archive
from memory.models import Kind, LinkType
from memory.models.base import MAX_ID
from memory.models.snapshots import Snapshot
from review.imports.row_map import MappedRow, State

IN_JSON = {
    "replaces": Kind.DECISION,
    "successor": Kind.DECISION,
    "parent_todo": Kind.TODO,
    "blocking_todos": Kind.TODO,
    "todo": Kind.TODO,
    "original": Kind.TODO,
    "blocking_problem": Kind.PROBLEM,
    "component_id": "component",
    "revision": "revision",
    "alert": "alert",
    "as_of": "change",
    "focus_problem_id": Kind.PROBLEM,
    "active_problem_ids": Kind.PROBLEM,
    "focus_component_id": "component",
    "active_component_ids": "component",
}
"""The keys of a review item's payload, or of a note's data, that hold ids, each with what they are ids of."""

IN_FOLDS = {
    "session": "session",
    "alert": "component",
    "lift": "rule",
    "source": "record",
    "cleanup": "record",
    "conflict": "conflict",
    "disagreement": "conflict",
}
"""A review item's fold is the key by which repeats of it are merged. A fold with such a prefix ends in such an id."""

# "todo #12" or "todo:12"
_REFERENCE = re.compile(r"\b([a-z_]+)( #|:)([0-9]{1,9})\b")


class DanglingError(Exception):
    """The row cannot do without another, which is not here."""

    def __init__(self, type_name: str) -> None:
        self.missing_type = type_name.replace("_", " ")
        super().__init__(self.missing_type)


class Places(Protocol):
    """Says what the ids become. An import has a `RowMap` for that."""

    keeps_ids: bool

    @property
    def place(self) -> Callable[[str, int], MappedRow | None]: ...

    def number(self, kind: object, number: object) -> int | None: ...
    def newest_change_up_to(self, key: int) -> int: ...


class Renumbering:
    def __init__(self, row_map: Places) -> None:
        self.row_map = row_map

    def row(self, name: str, fields: Snapshot, *, is_live: bool = True, kind: str = "") -> Snapshot:
        """Renumber all of a row's fields, or some. Only history may refer to what no longer exists."""
        renumbered = dict(fields)
        for column, target, field in archive.references(name):
            if renumbered.get(column) is not None:
                renumbered[column] = self._key(target, renumbered[column], field, is_live=is_live)
        if "id" in renumbered:
            renumbered["id"] = self._key(name, renumbered["id"], None, is_live=False)
        if name == "record" and "number" in renumbered:
            renumbered["number"] = self.id(kind or renumbered["kind"], renumbered["number"])
            if renumbered["number"] != fields["number"]:
                renumbered["former_number"] = fields.get("former_number") or fields["number"]
        elif name in ("change", "row_change"):
            renumbered["record_id"] = self.id(renumbered["record_type"], renumbered["record_id"]) or 0
        elif name == "session":
            renumbered["heard_up_to"] = self.row_map.newest_change_up_to(renumbered["heard_up_to"])
        return renumbered if self.row_map.keeps_ids else renumbered | self._in_texts(name, renumbered)

    def id(self, type_name: object, value: object) -> int | None:
        """Return the id that apps know a row by here: a record's number, or any other row's key."""
        if not (isinstance(value, int) and 0 <= value <= MAX_ID):
            return None
        if type_name in Kind.values:
            return self.row_map.number(type_name, value)
        place = self.row_map.place(str(type_name), value)
        return place.key if place else None

    def _key(self, name: str, value: object, field: Any, *, is_live: bool) -> int | None:
        """Return a row's key here. If it has none, return None where `field` allows that, and otherwise raise."""
        place = self.row_map.place(name, value) if isinstance(value, int) else None
        if place and not (is_live and field.db_constraint and place.state == State.GHOST):
            return place.key
        is_own_kind = field and field.related_model is field.model
        if field and field.null and (field.remote_field.on_delete is not models.CASCADE or is_own_kind):
            return None
        raise DanglingError(name)

    def _in_texts(self, name: str, fields: Snapshot) -> Snapshot:
        """Renumber the ids in texts that FlowState itself wrote. A user's text stays as it is."""
        renumbered: Snapshot = {}
        if name == "link" and "key" in fields:
            link_type, _, ends = str(fields["key"]).partition(" ")
            named = [self.text(match[0]) for match in re.finditer(r"(?<![a-z])[a-z]+ #[0-9]+(?= |$)", ends)]
            url = ends.rpartition(" ")[2] if len(named) < 2 else ""
            if link_type == LinkType.SAME_AS:
                named.sort()
            renumbered["key"] = " ".join([link_type, *named, url]).strip()
        if name == "review_item":
            if "outcome" in fields:
                renumbered["outcome"] = self.text(str(fields["outcome"]))
            if "fold" in fields:
                renumbered["fold"] = self._fold(str(fields["fold"]))
        column = {"review_item": "payload", "note": "data"}.get(name)
        if column and isinstance(fields.get(column), dict):
            renumbered[column] = self._in_json(fields[column])
        return renumbered

    def _in_json(self, values: dict[str, Any]) -> dict[str, Any]:
        renumbered = dict(values)
        for key in IN_JSON.keys() & values.keys():
            if isinstance(values[key], list):
                renumbered[key] = [new for old in values[key] if (new := self.id(IN_JSON[key], old))]
            else:
                renumbered[key] = self.id(IN_JSON[key], values[key]) or 0
        if "record_id" in values:
            renumbered["record_id"] = self.id(values.get("record_type"), values["record_id"]) or 0
        for key in ("was", "original_was"):
            if isinstance(state := values.get(key), dict) and "project" in state:
                renumbered[key] = state | {"project": self.id("project", state["project"])}
        if isinstance(opposed := values.get("conflicts_with"), list) and len(opposed) > 1:
            renumbered["conflicts_with"] = [opposed[0], self.id(*opposed[:2]) or 0]
        if isinstance(kept := values.get("kept"), list):
            renumbered["kept"] = [self.text(str(name)) for name in kept]
        if isinstance(removed := values.get("removed"), dict):
            renumbered["removed"] = {self.text(name): code for name, code in removed.items()}
        return {key: value for key, value in renumbered.items() if value or key not in IN_JSON or key == "as_of"}

    def _fold(self, fold: str) -> str:
        """Renumber the key that a fold ends in, or a later item about another row here would be merged into it."""
        start, _, key = fold.rpartition(":")
        name = IN_FOLDS.get(start.partition(":")[0])
        if name and re.fullmatch("[0-9]{1,9}", key):
            return f"{start}:{self.id(name, int(key)) or 0}"
        return self.text(fold)

    def text(self, text: str) -> str:
        """Renumber each reference such as "todo #12" in the text."""
        return _REFERENCE.sub(lambda match: f"{match[1]}{match[2]}{self.id(match[1], int(match[3])) or match[3]}", text)
