"""Looking back: a project's timeline and todos, one record's story, who did what, and undo."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from identity import activity
from identity.actor import Actor
from identity.models import Author
from identity.refusal import Refusal
from identity.signin import owner_only, signed_in
from memory.journal import history, snapshots
from memory.journal import timeline as path
from memory.journal.changes import UNNAMED_TYPES
from memory.journal.readable import Reader
from memory.models import (
    Change,
    Claim,
    Conflict,
    Handoff,
    Journaled,
    Kind,
    Link,
    LinkType,
    Project,
    Record,
    RowChange,
    Rule,
)
from memory.recall import lookup
from memory.work import edits
from review import descriptions, intake
from review.models import Item, Safeguards, TrustedApp
from review.pages import entries, frame, trees
from review.pages.history_forms import TODO_STATES, TimelineFilter, TodoFilter, WhoFilter

MENTIONS = 20
ATTEMPTS = 100
SAFEGUARDS = [model.type_name() for model in (Rule, Safeguards, TrustedApp)]
TEXT_FIELDS = ("summary", "details", "where_i_was", "text", "name", "description")


@require_safe
@signed_in
def timeline(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project, form = frame.project(project_id, actor), TimelineFilter(request.GET)
    found = path.entries(project, form.wanted, after=form.value("after"), limit=frame.PER_PAGE + 1)
    listed = found[: frame.PER_PAGE]
    lines = iter(entries.lines([entry.row for entry in listed if isinstance(entry.row, Change)], actor))
    shown = {
        "project": project,
        "wanted": form,
        "entries": [(entry, next(lines) if isinstance(entry.row, Change) else None) for entry in listed],
        "more_after": str(listed[-1].place) if len(found) > len(listed) else "",
        "has_faded": any(entry.place.at < activity.oldest_kept() for entry in listed),
    }
    return render(request, "history/timeline.html", shown)


@require_safe
@signed_in
def todos(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project, wanted = frame.project(project_id, actor), TodoFilter(request.GET)
    state, before = wanted.value("state"), wanted.value("before")
    living, gone = project.records.filter(kind=Kind.TODO), history.deleted_todos(project)
    by_status = dict(living.values_list("status").annotate(Count("status")))
    counts = {**by_status, "open": sum(by_status.get(status, 0) for status in Record.OPEN), "deleted": gone.count()}
    if before:
        living, gone = living.filter(number__lt=before), gone.filter(record_id__lt=before)
    if state:
        living = living.filter(status__in=Record.OPEN if state == "open" else [state])
    keys = list(living.order_by("-number").values_list("pk", flat=True)[: frame.PER_PAGE + 1])
    found = [(todo, todo.standing) for todo in Record.objects.filter(pk__in=keys)]
    for entry in gone.order_by("-record_id")[: frame.PER_PAGE + 1] if state in ("", None, "deleted") else ():
        found.append((Record(**snapshots.values(Record, entry.before or {})), "deleted"))
    found.sort(key=lambda pair: -pair[0].number)
    listed = found[: frame.PER_PAGE]
    authors = Author.objects.in_bulk({todo.author_id for todo, _ in listed})
    shown = {
        "project": project,
        "wanted": wanted,
        "states": [(name, counts.get(name, 0)) for name in TODO_STATES],
        "todos": [(todo, standing, authors[todo.author_id]) for todo, standing in listed],
        "more_before": listed[-1][0].number if len(found) > len(listed) else None,
    }
    return render(request, "history/todos.html", shown)


@require_safe
@signed_in
def record(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    """Of a deleted row too, from what the journal kept of it."""
    own = RowChange.objects.filter(record_type=record_type, record_id=record_id).exclude(record_type__in=UNNAMED_TYPES)
    last = (own if actor.projects is None else own.visible_to(actor)).order_by("pk").last()
    if last is None:
        raise Http404
    row = next(iter(lookup.named(record_type, [record_id], actor)), None)
    story = RowChange.objects.filter(subject=last.subject) if record_type in Kind.values else own
    changes = Change.objects.filter(pk__in=story.values("change")).select_related("author", "undone_by").order_by("-pk")
    page = Paginator(changes, frame.PER_PAGE).get_page(request.GET.get("page"))
    listed = list(page)
    now = snapshots.take(row) if row else last.before or {}
    fields = entries.fields(now, Reader([now]))
    heading = next((name for name in TEXT_FIELDS if name != "details" and fields.get(name)), "")
    shown = {
        "project": Project.objects.filter(pk=last.project_id).first(),
        "named": last,
        "row": row,
        "heading": fields.pop(heading) if heading else row and row.title,
        "details": fields.pop("details", ""),
        "fields": [
            (entries.label(name), text)
            for name, text in fields.items()
            if text and name not in entries.SAID_BY_THE_HEADING
        ],
        "is_editable": row and record_type in edits.FIELDS,
        "page": page,
        "lines": entries.with_parts(listed, list(story.filter(change__in=listed).order_by("pk")), actor),
    }
    return render(request, "history/record.html", shown | (_mentions(row, actor) if row else {}))


@require_safe
@signed_in
def who(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted = WhoFilter(request.GET, actor)
    changes = history.who_did_what(actor, project=None, since=wanted.period["since"], before=wanted.period["before"])
    narrowed = {
        "project": wanted.value("project") or None,
        "author__in": wanted.authors,
        "pk__lt": wanted.value("before"),
    }
    changes = changes.filter(**{name: value for name, value in narrowed.items() if value is not None})
    keys = list(changes.values_list("pk", flat=True)[: frame.PER_PAGE + 1])
    listed = list(history.who_did_what(actor).filter(pk__in=keys[: frame.PER_PAGE]))
    more = listed[-1].pk if len(keys) > len(listed) else None
    return render(
        request, "history/who.html", {"wanted": wanted, "lines": entries.lines(listed, actor), "more_before": more}
    )


@require_POST
@owner_only
def undo(request: HttpRequest, actor: Actor, code: str) -> HttpResponse:
    target = Change.objects.filter(code=code).first()
    if target is None:
        raise Http404
    if target.record_type in SAFEGUARDS:
        question, why = f"Undo the change to {target.reference.replace('_', ' ')}?", "That may loosen a safeguard."
        if asking := frame.confirm(request, question=question, why=why, button="Undo it", cancel=reverse("review:who")):
            return asking
    project = Project.objects.filter(pk=target.project_id or 0).first() or Project(pk=target.project_id)
    try:
        done, _ = intake.take_back(target, project=project, actor=actor)
    except Refusal as refusal:
        frame.warn(request, refusal.message)
    else:
        frame.tell(request, f"Undid the change to {target.reference.replace('_', ' ')}.", done.receipt)
        for skipped in done.skipped[:3]:
            frame.warn(request, f"Not all of {skipped.row.reference} was put back: {skipped.why}.")
    is_gone = not Project.objects.filter(pk=target.project_id or 0).exists()
    return redirect("review:who") if is_gone else frame.back(request, "review:who")


def _mentions(row: Journaled, actor: Actor) -> dict[str, Any]:
    if not isinstance(row, Record):
        return {}
    disputes = Conflict.objects.touching(row)
    items = Item.objects.visible_to(actor).filter(Q(about=row) | Q(conflict__in=disputes)).for_display().order_by("-pk")
    return {
        "links": Link.objects.visible_to(actor)
        .touching(row)
        .live()
        .exclude(link_type=LinkType.SUPERSEDES)
        .for_display()
        .order_by("-pk")[:MENTIONS],
        "replaced": row.replaces.order_by("-pk")[:MENTIONS],
        "items": [(item, descriptions.title(item)) for item in items[:MENTIONS]],
        "handoffs": Handoff.objects.filter(todo=row).order_by("-pk")[:MENTIONS],
        "claim": Claim.objects.live().filter(todo=row).select_related("session__author").first(),
        "tree": trees.of([row], most=ATTEMPTS)[0] if row.kind == Kind.PROBLEM else None,
    }
