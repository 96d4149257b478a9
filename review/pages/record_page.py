"""One row as it is now, what names it, and each change to it."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.git import file_names
from memory.journal.changes import UNNAMED_TYPES
from memory.journal.readable import Reader
from memory.models import (
    Change,
    Claim,
    Conflict,
    Handoff,
    Kind,
    Link,
    LinkType,
    Method,
    Project,
    Record,
    RowChange,
    Variable,
    snapshots,
)
from memory.models.journal import ERASED
from memory.recall import lookup
from memory.work import edits, pins
from review import descriptions, wording
from review.models import Item
from review.pages import entries, frame, trees, usage
from review.pages.history_forms import Length

MENTIONS = 20
ATTEMPTS = 100
HEADING_FIELDS = ("summary", "where_i_was", "text", "name", "description")


@require_safe
@signed_in
def record(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    """Show a row. A deleted one is shown from what the journal kept of it."""
    own = RowChange.objects.filter(record_type=record_type, record_id=record_id).exclude(record_type__in=UNNAMED_TYPES)
    visible = (own if actor.projects is None else own.visible_to(actor)).order_by("pk")
    if (last := visible.last()) is None:
        raise Http404
    row = next(iter(lookup.find_many(record_type, [record_id], actor)), None)
    # The project's own page has the job's history.
    if row is None and record_type != Project.type_name() and (job := lookup.job_hiding(record_type, record_id)):
        frame.show_error(request, job.refusal())
        return redirect("review:projects")
    if row is None:
        last = visible.gone().last() or last
    row_changes = RowChange.objects.filter(subject=last.subject) if record_type in Kind.values else own
    changes = (
        Change.objects.filter(pk__in=row_changes.values("change")).select_related("author", "undone_by").newest_first()
    )
    length = Length(request.GET)
    page = Paginator(changes, length.wanted).get_page(request.GET.get("page"))
    listed = list(page)
    now = snapshots.take(row) if row else last.before or {}
    fields = entries.fields(now, Reader([now]))
    if heading_field := next((name for name in HEADING_FIELDS if fields.get(name)), None):
        heading = fields.pop(heading_field)
    elif last.is_erased:
        heading = ERASED
    else:
        heading = wording.plain(row.title) if row else ""
    files = []
    if isinstance(row, Record):  # Its files become links, in place of the field.
        files = file_names.of_record(row.files, f"{row.summary}\n{row.details}")
        fields.pop("files", None)
    context = {
        "project": Project.objects.filter(pk=last.project_id).first(),
        "named": last,
        "row": row,
        "heading": heading,
        "files": files,
        "details": fields.pop("details", ""),
        "fields": [
            (entries.label(name), text) for name, text in fields.items() if text and name not in entries.IN_THE_HEADING
        ],
        "is_editable": row is not None and record_type in edits.FIELDS,
        "is_specialist": row is not None and record_type in lookup.SPECIALIST_TYPES,
        "page": page,
        "length": length,
        "lines": entries.with_parts(listed, list(row_changes.filter(change__in=listed).order_by("pk")), actor),
    }
    if row is None and last.after is None and not last.is_erased:
        context |= _way_back(last, has_project=context["project"] is not None)
    elif isinstance(row, Record):
        context |= _mentions(row, actor) | usage.of_record(row, actor)
        context |= {"has_pin_button": bool(row.pinned_at) or not row.replaced_by_id, "seen": pins.fingerprint(row)}
    elif isinstance(row, Variable | Method):
        context["admin_page"] = reverse(f"admin:memory_{record_type}_change", args=[row.pk])
    return render(request, "history/record.html", context)


def _way_back(removal: RowChange, *, has_project: bool) -> dict[str, Any]:
    """Return the change whose undo restores a row that is gone, or the deleted project that has to come first."""
    if not has_project and removal.record_type != Project.type_name():
        return {"deleted_project": removal.project_id}
    return {"removal": removal.change, "can_restore": entries.is_offered_undo(removal.change)}


def _mentions(row: Record, actor: Actor) -> dict[str, Any]:
    disputes = Conflict.objects.touching(row)
    items = Item.objects.visible_to(actor).filter(Q(about=row) | Q(conflict__in=disputes)).for_display().order_by("-pk")
    links = Link.objects.visible_to(actor).touching(row).live().exclude(link_type=LinkType.SUPERSEDES)
    return {
        "links": links.for_display().order_by("-pk")[:MENTIONS],
        "replaced": row.replaces.order_by("-pk")[:MENTIONS],
        "items": [(item, descriptions.title(item)) for item in items[:MENTIONS]],
        "handoffs": Handoff.objects.filter(todo=row).order_by("-pk")[:MENTIONS],
        "claim": Claim.objects.live().filter(todo=row).select_related("session__author").first(),
        "tree": trees.build([row], most=ATTEMPTS)[0] if row.kind == Kind.PROBLEM else None,
    }
