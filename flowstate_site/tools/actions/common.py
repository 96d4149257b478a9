"""Arguments and wording that several tools share."""

from collections import Counter
from datetime import date
from typing import Annotated, Any

from flowstate_site.tools import rows
from flowstate_site.tools.answers import Row
from flowstate_site.tools.arguments import Arg
from flowstate_site.tools.calls import Call, Reply
from memory.journal import Receipt
from memory.journal.changes import UNNAMED_TYPES
from memory.models import Journaled, Priority, Project, Record
from memory.text import limits
from memory.text.limits import one_line
from memory.text.neutral import neutralise
from memory.work import claims, deletes, edits

PRIORITIES = {word: priority for priority in Priority for word in (priority.label, priority.severity)}
PRIORITY = Arg(choices=PRIORITIES, invalid="bad_priority")

InProject = Annotated[Project, Arg("Name or id.")]
Offset = Annotated[int, Arg("From next_page.")]
Details = Annotated[str, Arg(limit=limits.DETAILS)]
DueDate = Annotated[date | None, Arg("YYYY-MM-DD")]
WhereIWas = Arg(limit=limits.NOTE, missing="where_required")
NextStep = Annotated[str, Arg(limit=limits.NEXT_STEP)]
RecordId = Annotated[int, Arg(missing="record_required")]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


def edited(row: Row, receipt: Receipt | None) -> Reply:
    return Reply(row if receipt else {**row, "note": "Nothing changed."}, receipt)


def edit(call: Call, row: edits.Editable, values: dict[str, Any], clear: list[str]) -> tuple[Row, Row, Receipt | None]:
    """Update a row. Returns it as it now is, what else the answer should say, and the receipt."""
    shown, _ = rows.whole(row, call.actor)
    fields = edits.FIELDS[row.record_type]
    for name in ("summary", "details"):
        if name in values and name in fields:
            stored = getattr(row, fields[name])
            if _is_as_shown(values[name], stored, str(shown.get(fields[name], ""))):
                del values[name]
    # Models fill in choices that they have no use for, and a wrong guess there must not cost the edit.
    unused = [name for name in ("priority", "category") if name in values and name not in fields]
    wanted = {name: value for name, value in values.items() if name not in unused}
    done = edits.update(row, {name: edits.EMPTY[name] for name in clear} | wanted, actor=call.actor)

    notes = ["Nothing changed."] * (done.receipt is None) + [f"A {row.record_type} has no {name}." for name in unused]
    notes += ["It is now tagged ai_inferred, since these are no longer the user's words."] * done.no_longer_user_stated
    now, more = rows.whole(done.row, call.actor)
    return now, more | rows.filled(claim_warning=done.claim_warning, note=" ".join(notes)), done.receipt


def delete(call: Call, row: Journaled, project: Project) -> Reply:
    warning = claims.warning(row, call.actor) if isinstance(row, Record) else ""
    done = deletes.delete(row, project=project, actor=call.actor)
    along = Counter(other.record_type for other in done.removal.rows[1:] if other.record_type not in UNNAMED_TYPES)
    counted = ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in along.items())
    undo = done.receipt.change.undo_call
    deleted = {
        "record_type": row.record_type,
        "id": row.record_id,
        "title": one_line(row.title, 120),
        "with": {f"{name}s": count for name, count in along.items()},
        "changed_rows": len(done.removal.detached),
    }
    revived = [other.reference for other, field in done.removal.detached if field == "replaced_by_id"][:5]
    again = f" No longer replaced: {', '.join(revived)}." * bool(revived)
    note = f"Deleted {row.reference}{f', with {counted}' * bool(counted)}.{again} To bring it all back: {undo}"
    body = {"deleted": deleted, "edit_id": done.receipt.change.code, "undo": undo, **rows.filled(claim_warning=warning)}
    return Reply({**body, "safety_copy": done.safety_copy.name, "note": note}, done.receipt)


def _is_as_shown(text: str, stored: str, first_page: str) -> bool:
    """Whether a text is only the stored one as some answer showed it. Saving that would cut or alter the original."""
    if text in (stored, neutralise(stored), neutralise(first_page)):
        return True
    if len(text) >= 90 and text.endswith("…"):
        return neutralise(" ".join(stored.split())).startswith(text[:-1])
    return False
