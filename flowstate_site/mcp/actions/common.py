"""Arguments and wording that several tools share."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from flowstate_site.mcp import popups
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.wording import answers, relay_address, review_rows, rows
from flowstate_site.mcp.wording.answers import Row
from memory.journal import Receipt, Saved
from memory.models import Journaled, Priority, Project, Record
from memory.models.records import PRIORITIES
from memory.recall import lookup
from memory.text import evidence, limits
from memory.text.neutral import neutralise
from memory.work import claims, edits
from review import intake
from review.queue import Queued

PRIORITY = Arg(choices=PRIORITIES, invalid="bad_priority")
EVIDENCE = Arg(
    f"Up to {evidence.MOST}, as path:line -- excerpt.",
    notes=f"Or as output: excerpt. The place may have {evidence.LABEL} characters, and an excerpt {evidence.EXCERPT}.",
    limit=evidence.LONGEST,
    most_items=evidence.MOST,
    too_many="too_much_evidence",
)
GRADINGS = ("priority", "category")
"""Models fill these in for kinds that have neither. No words are lost with them, so the write is not refused."""

AsOf = Annotated[str, Arg("A past YYYY-MM-DD.")]
Details = Annotated[str, Arg(limit=limits.DETAILS)]
DueDate = Annotated[date | None, Arg("As YYYY-MM-DD.")]
WhereIWas = Arg(limit=limits.NOTE, missing="where_required")
NextStep = Annotated[str, Arg(limit=limits.NEXT_STEP)]
RecordId = Annotated[int, Arg(missing="record_required")]
UserRequest = Annotated[str, Arg("The user's own words.", limit=limits.SUMMARY, missing="user_request_required")]
Limit = Annotated[int, Arg(ceiling=answers.MOST_ROWS, is_rare=True)]
RarePriority = Annotated[Priority | None, replace(PRIORITY, is_rare=True)]
Compact = Annotated[bool, Arg(notes="Shorter rows.", is_rare=True)]
Evidence = Annotated[Sequence[str], EVIDENCE]


def record_types(*names: str) -> Arg:
    choices = [str(name) for name in names]
    return Arg(choices=choices, rare=lookup.SPECIALIST_TYPES, missing="record_required", invalid="bad_record_type")


def edited_text(name: str, limit: int, *others: str) -> Arg:
    """Declare `summary` or `details` of an edit. Some types of record keep it in a field with a lower limit."""
    lower = [f"{most:,} for a {record_type}" for record_type, most in edits.text_limits(name).items() if most < limit]
    return Arg(notes=f"The limit is {', '.join([*lower, *others])}.", limit=limit)


def given(**values: Any) -> dict[str, Any]:
    """Return the arguments that the caller has set."""
    return {name: value for name, value in values.items() if value not in (None, "")}


def gradings_ignored(call: Call, taken: Collection[str]) -> Row:
    return answers.non_empty(ignored_arguments=[name for name in GRADINGS if name in call.meant and name not in taken])


def edited(row: Row, receipt: Receipt | None, queued: Queued | None = None) -> Reply:
    """Reply to an edit, which may have changed nothing, or may wait in part for the user."""
    if queued:
        return Reply(row | review_rows.held_edit(queued.item), receipt or queued.receipt)
    return Reply(row if receipt else {**row, "note": "Nothing changed."}, receipt)


def saved(call: Call, result: Saved[Any], queued: Queued | None = None) -> Reply:
    row, more = rows.in_full(result.row, call.actor)
    return edited(row | more, result.receipt, queued)


def edit(call: Call, row: edits.Editable, values: dict[str, Any], clear: list[str]) -> tuple[Row, Row, Receipt | None]:
    """Update a row. Return it as it now is, what else the answer should say, and the receipt."""
    shown, _ = rows.in_full(row, call.actor)
    fields = edits.FIELDS[row.record_type]
    for name in ("summary", "details"):
        if name in values and name in fields:
            stored = getattr(row, fields[name])
            values[name] = relay_address.unmask(values[name], stored)
            if _is_as_shown(values[name], stored, str(shown.get(fields[name], ""))):
                del values[name]
    unused = [name for name in (*GRADINGS, "status") if name in values and name not in fields]
    if "status" in unused:
        call.refuse_unused("status", because=f"A {row.record_type} has no such field")
    changes = {name: value for name, value in values.items() if name not in unused}
    done, queued = intake.update(row, {name: edits.EMPTY[name] for name in clear} | changes, actor=call.actor)
    receipt = done.receipt or (queued.receipt if queued else None)

    notes = [] if receipt else ["Nothing changed."]
    notes += [f"A {row.record_type} has no {name}." for name in unused]
    if done.no_longer_user_stated:
        notes.append("It is now tagged ai_inferred, since these are no longer the user's words.")
    now, more = rows.in_full(done.row, call.actor)
    if queued:
        more |= review_rows.held_edit(queued.item)
        notes.append(str(more["note"]))
    return now, more | answers.non_empty(claim_warning=done.claim_warning, note=" ".join(notes)), receipt


def without_echoes(row: Journaled, values: dict[str, Any]) -> dict[str, Any]:
    """Drop the values that are only the stored ones as an answer showed them."""
    changes = {}
    for name, value in values.items():
        stored = getattr(row, name)
        if isinstance(value, str) and isinstance(stored, str):
            text = relay_address.unmask(value, stored)
            if not _is_as_shown(text, stored, stored):
                changes[name] = text
        elif not (isinstance(stored, list) and value == [neutralise(item) for item in stored]):
            changes[name] = value
    return changes


def delete(call: Call, row: Journaled, project: Project) -> Reply:
    warning = claims.warning(row, call.actor) if isinstance(row, Record) else ""
    result = intake.delete(row, project=project, actor=call.actor)
    if isinstance(result, Queued):
        return popups.request(call, result)
    assert result.deleted
    body = review_rows.aftermath(result, call.actor) | answers.non_empty(claim_warning=warning)
    return Reply(body, result.deleted.receipt)


def held(queued: Queued, **more: object) -> Reply:
    return Reply(review_rows.held(queued) | more, queued.receipt)


def _is_as_shown(text: str, stored: str, first_page: str) -> bool:
    """Return whether a text is only the stored one as an answer showed it. Saving it would cut or alter that."""
    if text in (stored, neutralise(stored), neutralise(first_page)):
        return True
    if len(text) >= 90 and text.endswith("…"):
        return neutralise(" ".join(stored.split())).startswith(" ".join(text[:-1].split()))
    return False
