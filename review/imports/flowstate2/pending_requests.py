"""Imported review items that ask about stored rows. Each is asked again, against the row as it now is."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import flowstate
from memory import journal
from memory.models import Event, Kind, Project, Record
from memory.recall import lookup
from memory.work import edits
from memory.work.clutter import Finding, Flaw
from review import conflicts, queue
from review.kinds import cleanup as cleanup_items
from review.kinds import deletes as delete_items
from review.kinds import edits as edit_items
from review.kinds import settings as setting_items
from review.kinds import sources as source_items
from review.kinds.older import UNPLACED
from review.models import Item, ItemKind
from review.safeguards import Level

TOOL = "older FlowState"


def ask_again() -> None:
    for item in Item.objects.pending().filter(basis=UNPLACED).select_related("project", "target").order_by("pk"):
        with journal.change(flowstate(TOOL), project=item.project) as change:
            try:
                request = _rebuild_request(item)
            except Refusal:
                request = None
            if request is None or queue.find_by_fold(item.project_id, request.fold):
                queue.withdraw(change, item, "It cannot be asked in this FlowState, or has been asked here.")
            else:
                fields = ("payload", "basis", "fold", "about", "summary")
                change.update(item, **{name: getattr(request, name) for name in fields})
            change.describe_as(item, Event.QUEUED if item.is_pending else Event.DECIDED)
    for project in Project.objects.filter(conflicts__isnull=False).distinct():
        conflicts.reconcile(project)


def _rebuild_request(item: Item) -> Item | None:
    """Return the item as this FlowState would ask it, or None if it has no such question."""
    payload = item.payload
    if item.kind == ItemKind.SETTING:
        return setting_items.request_mode(item.project, Level(payload["mode"]), item.details)
    row = lookup.find(None, payload["record_type"], payload["record_id"], flowstate(TOOL))
    if item.kind == ItemKind.DELETE:
        return delete_items.request(row, item.project)
    if item.kind == ItemKind.SOURCE:
        return source_items.request(row) if isinstance(row, edits.Statement) else None
    if not isinstance(row, Record):
        return None
    if item.kind == ItemKind.EDIT:
        values = {"summary": item.summary, "status": payload["status"] if row.kind in Record.STATUSES else ""}
        changes = {name: value for name, value in values.items() if value}
        return edit_items.request(row, changes, actor=flowstate(TOOL)) if changes else None
    original = lookup.record(None, Kind.TODO, payload["original"], flowstate(TOOL)) if payload.get("original") else None
    if item.target:
        flaw = Flaw.MISFILED
    elif row.kind == Kind.TODO:
        flaw = Flaw.DUPLICATE if original else Flaw.STALE
    else:
        return None
    return cleanup_items.request(Finding(flaw, row, original, item.target, str(item.target or "")))
