"""Arguments and wording that several tools share."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Annotated, Any

from flowstate_site.mcp import answers, popups, relay_address, review_rows, rows
from flowstate_site.mcp.answers import Row
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from memory.journal import Receipt, Saved
from memory.models import Journaled, Project, Record
from memory.models.records import PRIORITIES
from memory.recall import lookup
from memory.text import evidence, limits
from memory.text.neutral import neutralise
from memory.work import claims, edits
from review import intake
from review.queue import Queued

PRIORITY = Arg(choices=PRIORITIES, invalid="bad_priority")
GRADINGS = ("priority", "category")
"""Models pick these for kinds that have neither. They add nothing to the words, so they must not cost the write."""

InProject = Annotated[Project, Arg()]
AnyProject = Annotated[Project | None, Arg()]
Offset = int
"""Needs no description: a model copies it from `next_page`."""
AsOf = Annotated[str, Arg("YYYY-MM-DD: as it was then.")]
Details = Annotated[str, Arg(limit=limits.DETAILS)]
DueDate = Annotated[date | None, Arg("YYYY-MM-DD")]
WhereIWas = Arg(limit=limits.NOTE, missing="where_required")
NextStep = Annotated[str, Arg(limit=limits.NEXT_STEP)]
RecordId = Annotated[int, Arg(missing="record_required")]
UserRequest = Annotated[str, Arg("The user's own words.", limit=limits.SUMMARY, missing="user_request_required")]
Evidence = Annotated[Sequence[str], Arg('Up to 2: "path:line -- excerpt" or "output: text".', limit=evidence.LONGEST)]


def record_types(*names: str) -> Arg:
    choices = {str(name): str(name) for name in names}
    return Arg(choices=choices, rare=lookup.SPECIALIST_TYPES, missing="record_required", invalid="bad_record_type")


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


def gradings_ignored(call: Call, taken: Collection[str]) -> Row:
    return answers.filled(ignored_arguments=[name for name in GRADINGS if name in call.meant and name not in taken])


def edited(row: Row, receipt: Receipt | None) -> Reply:
    return Reply(row if receipt else {**row, "note": "Nothing changed."}, receipt)


def saved(call: Call, result: Saved[Any], queued: Queued | None = None) -> Reply:
    row, more = rows.whole(result.row, call.actor)
    return partly_held(row | more, result.receipt, queued)


def partly_held(row: Row, receipt: Receipt | None, queued: Queued | None) -> Reply:
    """For an edit, some of which may wait for the user."""
    if queued is None:
        return edited(row, receipt)
    return Reply(row | review_rows.held_edit(queued.item), receipt or queued.receipt)


def edit(call: Call, row: edits.Editable, values: dict[str, Any], clear: list[str]) -> tuple[Row, Row, Receipt | None]:
    """Update a row. Returns it as it now is, what else the answer should say, and the receipt."""
    shown, _ = rows.whole(row, call.actor)
    fields = edits.FIELDS[row.record_type]
    for name in ("summary", "details"):
        if name in values and name in fields:
            stored = getattr(row, fields[name])
            values[name] = relay_address.restored(values[name], stored)
            if _is_as_shown(values[name], stored, str(shown.get(fields[name], ""))):
                del values[name]
    unused = [name for name in (*GRADINGS, "status") if name in values and name not in fields]
    if "status" in unused:
        call.refuse_unused("status", because=f"A {row.record_type} has no such field")
    wanted = {name: value for name, value in values.items() if name not in unused}
    done, queued = intake.update(row, {name: edits.EMPTY[name] for name in clear} | wanted, actor=call.actor)
    receipt = done.receipt or (queued.receipt if queued else None)

    notes = ["Nothing changed."] * (receipt is None) + [f"A {row.record_type} has no {name}." for name in unused]
    notes += ["It is now tagged ai_inferred, since these are no longer the user's words."] * done.no_longer_user_stated
    now, more = rows.whole(done.row, call.actor)
    if queued:
        more |= review_rows.held_edit(queued.item)
        notes.append(str(more["note"]))
    return now, more | answers.filled(claim_warning=done.claim_warning, note=" ".join(notes)), receipt


def reworded(row: Journaled, values: dict[str, Any]) -> dict[str, Any]:
    """Without the texts that are only the stored ones as an answer showed them."""

    def is_echo(new: object, stored: object) -> bool:
        if isinstance(new, list) and isinstance(stored, list):
            return new == [*map(neutralise, stored)]
        return isinstance(new, str) and isinstance(stored, str) and _is_as_shown(new, stored, stored)

    def whole(new: object, stored: object) -> object:
        return relay_address.restored(new, stored) if isinstance(new, str) and isinstance(stored, str) else new

    values = {name: whole(value, getattr(row, name)) for name, value in values.items()}
    return {name: value for name, value in values.items() if not is_echo(value, getattr(row, name))}


def delete(call: Call, row: Journaled, project: Project) -> Reply:
    warning = claims.warning(row, call.actor) if isinstance(row, Record) else ""
    result = intake.delete(row, project=project, actor=call.actor)
    if isinstance(result, Queued):
        return popups.request(call, result)
    assert result.deleted
    return Reply(
        review_rows.aftermath(result, call.actor) | answers.filled(claim_warning=warning), result.deleted.receipt
    )


def held(queued: Queued, **more: object) -> Reply:
    return Reply(review_rows.held(queued) | more, queued.receipt)


def _is_as_shown(text: str, stored: str, first_page: str) -> bool:
    """Whether a text is only the stored one as some answer showed it. Saving that would cut or alter the original."""
    if text in (stored, neutralise(stored), neutralise(first_page)):
        return True
    if len(text) >= 90 and text.endswith("…"):
        return neutralise(" ".join(stored.split())).startswith(" ".join(text[:-1].split()))
    return False
