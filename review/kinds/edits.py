"""An edit that was held. Otherwise an app could have harmless words approved, and then change them."""

from datetime import date
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, protection
from memory.models import Record, snapshots
from memory.models.records import urgency
from memory.recall import lookup
from memory.text.limits import one_line
from memory.work import corrections, edits
from memory.work.corrections import Correctable
from review import policy, queue
from review.kinds.base import Choice, Fact, Handler, Outcome, named_row, register, safety_copy
from review.models import Item, ItemKind

TEXTS = ("summary", "details")
"""The fields, as callers name them, that an item has columns for. All others go in its payload."""


def request(row: Correctable, values: dict[str, Any], *, actor: Actor) -> Item:
    others = {
        name: str(value) if isinstance(value, date) else value for name, value in values.items() if name not in TEXTS
    }
    return Item(
        project=corrections.project_of(row),
        kind=ItemKind.EDIT,
        summary=values.get("summary", ""),
        details=values.get("details", ""),
        payload={"record_type": row.record_type, "record_id": row.record_id, "fields": list(values), "values": others},
        about=row if isinstance(row, Record) else None,
        fold=snapshots.digest(ItemKind.EDIT, row.reference, values),
        basis=_basis(row, list(values)),
        group=queue.session_group(actor),
    )


def differences(item: Item) -> dict[str, tuple[str, str]]:
    """Return each field's present value, and the proposed one."""
    row = _row(item)
    return {
        name: (_format_value(item, name, _present_value(row, name)) if row else "", _format_value(item, name, new))
        for name, new in _proposed_values(item).items()
    }


@register(ItemKind.EDIT, "suggested edit", routes=policy.ANY, icon="edit")
class HeldEdit(Handler):
    def editable(self, item: Item) -> tuple[str, ...]:
        return tuple(name for name in TEXTS if name in item.payload["fields"])

    def title(self, item: Item) -> str:
        fields = [
            f'{name.replace("_", " ")} to "{one_line(_format_value(item, name, new), 40)}"'
            for name, new in _proposed_values(item).items()
        ]
        return f"Edit {named_row(item)}: {item.summary or ', '.join(fields)}"

    def title_says_all(self, item: Item) -> bool:
        return False

    def touches_the_owners(self, item: Item) -> bool:
        if item.author.is_owner:  # The item is the owner's own edit, from a Markdown copy.
            return True
        row = _row(item)
        return row is not None and protection.forbids(row, _as_columns(row, _proposed_values(item)))

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        row = _row(item)
        facts = [("Record", f"{named_row(item)} {row.title if row else '(gone)'}")]
        for name, (old, new) in differences(item).items():
            words = name.replace("_", " ")
            facts += [(f"Present {words}", old or "(empty)"), (f"New {words}", new or "(empty)")]
        return facts

    def effect(self, item: Item) -> str:
        if self.touches_the_owners(item) and not item.author.is_owner:
            return f"Changes what you wrote or approved in {named_row(item)}. Its history keeps the present text."
        return f"Edits {named_row(item)}. Its history keeps the present text."

    def check(self, item: Item, actor: Actor) -> None:
        row = _row(item)
        if row is None or row.project_pk != item.project_id or _basis(row, item.payload["fields"]) != item.basis:
            message = f"{named_row(item)} has {'changed' if row else 'gone'} since this edit was suggested."
            raise Refusal("request_outdated", message, "Reject it. The app can suggest it again.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        row = _row(item)
        assert row
        copy = safety_copy(item, row)
        corrections.write(
            change, row, {**_proposed_values(item), **choice.edits}, actor=actor, author=choice.author(item)
        )
        return Outcome(f"Edited {row.reference}.", row, safety_copy=copy)


def _row(item: Item) -> Correctable | None:
    rows = lookup.model_of(item.payload["record_type"]).objects
    return item.about or rows.filter(pk=item.payload["record_id"]).first()


def _proposed_values(item: Item) -> dict[str, Any]:
    values = {"summary": item.summary, "details": item.details, **item.payload["values"]}
    if values.get("due_date"):
        values["due_date"] = date.fromisoformat(values["due_date"])
    return {name: values[name] for name in item.payload["fields"]}


def _as_columns(row: Correctable, values: dict[str, Any]) -> dict[str, Any]:
    return {edits.field_of(row, name): new for name, new in values.items()}


def _present_value(row: Correctable, name: str) -> Any:
    return getattr(row, edits.field_of(row, name))


def _format_value(item: Item, name: str, value: Any) -> str:
    if name == "steps":
        return "\n".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return urgency(item.payload["record_type"], value) if name == "priority" else str(value or "")


def _basis(row: Correctable, names: list[str]) -> str:
    """Return a digest of the present values. It has no ids, since an import may renumber the rows."""
    return snapshots.digest([_present_value(row, name) for name in names])
