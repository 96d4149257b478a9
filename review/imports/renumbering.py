"""Turning the ids in another FlowState's rows into this one's."""

import re
from typing import Any

from django.db import models

from memory.export import archive
from memory.models import Kind, LinkType
from memory.models.snapshots import Snapshot
from review.imports.plan import Plan, State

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

_REFERENCE = re.compile(r"\b([a-z_]+)( #|:)([0-9]{1,9})\b")


class DanglingError(Exception):
    """The row cannot do without another, which is not here."""


class Renumbering:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def row(self, name: str, fields: Snapshot, *, is_live: bool = True, kind: str = "") -> Snapshot:
        """All of a row's fields, or some. Only history may refer to what no longer exists."""
        now = dict(fields)
        for column, target, field in archive.references(name):
            if now.get(column) is not None:
                now[column] = self._key(target, now[column], field, is_live=is_live)
        if "id" in now:
            now["id"] = self._key(name, now["id"], None, is_live=False)
        if name == "record" and "number" in now:
            now["number"] = self.id(kind or now["kind"], now["number"])
            if now["number"] != fields["number"]:
                now["former_number"] = fields.get("former_number") or fields["number"]
        elif name in ("change", "row_change"):
            now["record_id"] = self.id(now["record_type"], now["record_id"]) or 0
        elif name == "session":
            now["heard_up_to"] = self.plan.newest_change_up_to(now["heard_up_to"])
        return now if self.plan.keeps_ids else now | self._in_texts(name, now)

    def id(self, type_name: object, value: object) -> int | None:
        """As apps know it."""
        if type_name in Kind.values:
            return self.plan.number(type_name, value)
        place = self.plan.place(str(type_name), value) if isinstance(value, int) else None
        return place.key if place else None

    def _key(self, name: str, value: object, field: Any, *, is_live: bool) -> int | None:
        place = self.plan.place(name, value) if isinstance(value, int) else None
        if place and not (is_live and field.db_constraint and place.state == State.GHOST):
            return place.key
        is_own_kind = field and field.related_model is field.model
        if field and field.null and (field.remote_field.on_delete is not models.CASCADE or is_own_kind):
            return None
        raise DanglingError(name.replace("_", " "))

    def _in_texts(self, name: str, fields: Snapshot) -> Snapshot:
        """Only in what FlowState itself wrote. A user's text stays as it is."""
        now: Snapshot = {}
        if name == "link" and "key" in fields:
            link_type, _, ends = str(fields["key"]).partition(" ")
            named = [self._references(match[0]) for match in re.finditer(r"(?<![a-z])[a-z]+ #[0-9]+(?= |$)", ends)]
            url = ends.rpartition(" ")[2] if len(named) < 2 else ""
            now["key"] = " ".join(
                [link_type, *(sorted(named) if link_type == LinkType.SAME_AS else named), url]
            ).strip()
        if name == "review_item":
            now |= {"outcome": self._references(str(fields["outcome"]))} if "outcome" in fields else {}
            now |= {"fold": self._fold(str(fields["fold"]))} if "fold" in fields else {}
        for column in {"review_item": ["payload"], "note": ["data"]}.get(name, []):
            now |= {column: self._in_json(fields[column])} if isinstance(fields.get(column), dict) else {}
        return now

    def _in_json(self, values: dict[str, Any]) -> dict[str, Any]:
        now = dict(values)
        for key in IN_JSON.keys() & values.keys():
            ids = [
                self.id(IN_JSON[key], each)
                for each in (values[key] if isinstance(values[key], list) else [values[key]])
            ]
            now[key] = [*filter(None, ids)] if isinstance(values[key], list) else ids[0] or 0
        if "record_id" in values:
            now["record_id"] = self.id(values.get("record_type"), values["record_id"]) or 0
        for key in ("was", "original_was"):
            if isinstance(state := values.get(key), dict) and "project" in state:
                now[key] = state | {"project": self.id("project", state["project"])}
        if isinstance(opposed := values.get("conflicts_with"), list):
            now["conflicts_with"] = [opposed[0], self.id(*opposed[:2]) or 0]
        if "kept" in values:
            now["kept"] = [*map(self._references, values["kept"])]
            now["removed"] = {self._references(name): code for name, code in values.get("removed", {}).items()}
        return {key: value for key, value in now.items() if value or key not in IN_JSON or key == "as_of"}

    def _fold(self, fold: str) -> str:
        """Some end in a row's key, and a later question about the row that has that key here would fold into them."""
        start, _, key = fold.rpartition(":")
        name = IN_FOLDS.get(start.partition(":")[0])
        return (
            f"{start}:{self.id(name, int(key)) or 0}"
            if name and re.fullmatch("[0-9]{1,9}", key)
            else self._references(fold)
        )

    def _references(self, text: str) -> str:
        return _REFERENCE.sub(lambda match: f"{match[1]}{match[2]}{self.id(match[1], int(match[3])) or match[3]}", text)
