"""Searching records, and the owner's own adding, editing, pinning and deleting."""

from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import Count, prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.chats import consent, finding, passages
from memory.chats.finding import Results
from memory.models import Category, Kind, Priority, Record, Source
from memory.models.records import priority_choices
from memory.recall import lookup, missing_files
from memory.recall import search as find
from memory.text import limits
from memory.work import edits, pins
from memory.work.records import Draft
from review import intake, wording
from review.pages import frame, once, past, tags
from review.pages.forms import Day, EditForm, Filter, Text

LAST_PAGE = 100_000


class SearchFilter(Filter):
    q = Text(limits.QUERY, is_stored=False, label="Search")
    kind = forms.ChoiceField(required=False, choices=[*Kind.choices, (passages.KIND, "Chat")])
    page = forms.IntegerField(required=False, min_value=1, max_value=LAST_PAGE)


class NewFilter(Filter):
    kind = forms.ChoiceField(required=False, choices=Kind.choices)
    chat = forms.IntegerField(required=False, min_value=1, max_value=10**9)


class RecordForm(EditForm):
    summary = Text(limits.SUMMARY, rows=2, required=True)
    details = Text(limits.DETAILS, rows=8, help_text="Markdown works here.")
    component = Text(limits.NAME, help_text="The part of the project. A new name makes a new one.")
    status = forms.ChoiceField()
    priority = forms.TypedChoiceField(choices=Priority.choices, coerce=lambda value: Priority(int(value)))
    category = forms.ChoiceField(choices=Category.choices)
    due_date = Day()
    replaces = forms.IntegerField(required=False, min_value=1, max_value=10**9, label="Replaces decision number")

    def offer_statuses(self, kind: str) -> None:
        """Offer the statuses of that kind, and the priorities in its words."""
        if isinstance(field := self.fields.get("priority"), forms.ChoiceField):
            field.choices = priority_choices(kind)
        if isinstance(field := self.fields.get("status"), forms.ChoiceField):
            field.choices = [(status, status.label) for status in Record.STATUSES[Kind(kind)]]


@require_safe
@signed_in
def search(request: HttpRequest, actor: Actor, project_id: int | None = None) -> HttpResponse:
    project = frame.get_project(project_id, actor) if project_id else None
    filters = SearchFilter(request.GET)
    query = filters.value("q")
    number = filters.value("page") or 1
    then = past.chosen(request, project) if project else None
    chosen_kinds = [filters.value("kind")] if filters.value("kind") else []
    scope = find.Scope(actor, project, chosen_kinds, as_of=then.moment if then else None)
    window: dict[str, Any] = {"limit": frame.PER_PAGE, "offset": (number - 1) * frame.PER_PAGE}
    has_chats = consent.admits(actor)
    if has_chats and (passage := passages.number_in(query or "")) is not None:
        return redirect(f"{reverse('review:passage', args=[passage])}#chosen")
    if not query:
        results = finding.newest(scope, **window)
    elif named := find.by_id(scope, query):
        results = Results.of(find.Found(named, len(named)))
    else:
        results = finding.by_query(scope, query, **window)
    counts = {} if query else _counts_by_kind(scope)
    prefetch_related_objects(results.records, "author")  # A record that was wound back has only its keys.
    about_code = [] if scope.past else results.records  # What is missing from the code is known only for today.
    kinds = [(kind, f"{label}s", None if query else counts.get(kind, 0)) for kind, label in Kind.choices]
    context = {
        "project": project,
        "filters": filters,
        "then": then,
        "results": results,
        "code_labels": missing_files.labels(map(missing_files.CodeReferences.from_record, about_code)),
        "kinds": [*kinds, (passages.KIND, "Chats", None)] if has_chats else kinds,
        "previous": number - 1,
        "following": number + 1 if number * frame.PER_PAGE < results.total else 0,
    }
    return render(request, "records/search.html", context)


@require_http_methods(["GET", "POST"])
@owner_only
@once.creates
def create(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    wanted = NewFilter(request.GET)
    kind = Kind(wanted.value("kind") or Kind.DECISION)
    said = passages.in_context(wanted.value("chat"), actor, project) if wanted.value("chat") else None
    defaults = {"priority": Priority.NORMAL, "category": Category.OTHER}
    blank = {name: defaults.get(name, "") for name in edits.FIELDS[kind] if name != "status"}
    if kind == Kind.DECISION:
        blank["replaces"] = ""
    form = RecordForm(None if "switch" in request.POST else request.POST, blank)
    form.offer_statuses(kind)
    if said:
        form.initial.update(said.as_summary_and_details())
    form.initial |= {name: request.POST[name] for name in blank if name in request.POST}  # type: ignore[operator]
    if repeated := once.check(request, form, actor):
        return repeated
    if form.is_valid():
        with form.refusals("replaces" if form.changes.get("replaces") else "summary"):
            draft = Draft(kind=kind, source=Source.USER_STATED, **form.changes)
            if said:
                draft = replace(draft, files=said.files_for_a_record, origin=said.passage.origin)
            logged = intake.log(project, draft, actor=actor)
            assert isinstance(logged, intake.Logged), "nothing of the owner's waits"
            once.remember(request, form, logged.receipt)
            if said:
                passages.note_logged(said.passage)
            message = f"Saved as {logged.written.record.reference}."
            if logged.aftermath.flagged:
                message += " It reads like a current decision, so your inbox asks about that."
            frame.show_success(request, message, logged.receipt)
            return redirect(tags.link(logged.written.record))
    context = {
        "heading": f"New {kind}",
        "button": f"Save {kind}",
        "cancel": reverse("review:project", args=[project.pk]),
    }
    return render(
        request, "records/new.html", {"form": form, "project": project, "kind": kind, "kinds": Kind.choices, **context}
    )


@require_http_methods(["GET", "POST"])
@owner_only
@frame.atomic_when_posted
def edit(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    try:
        row = frame.read_locked(request, lambda: _find_editable(record_type, record_id, actor))
    except Refusal as refusal:
        return _render_deleted(request, record_type, record_id, refusal)
    present: dict[str, Any] = {name: getattr(row, field) for name, field in edits.FIELDS[record_type].items()}
    form = RecordForm(request.POST, present)
    form.offer_statuses(record_type)
    if form.is_valid():
        with form.refusals():
            values = {name: value or edits.EMPTY.get(name, value) for name, value in form.changes.items()}
            done, _ = intake.update(row, values, actor=actor)
            frame.show_success(request, "Saved." if done.receipt else "Nothing changed.", done.receipt)
            return redirect(tags.link(row))
    context = {"heading": f"Edit {row.reference}", "button": "Save", "cancel": tags.link(row), "project": row.project}
    deleting = reverse("review:delete_record", args=[record_type, record_id])
    return render(request, "pages/form.html", {"form": form, "delete_action": deleting, **context})


@require_POST
@owner_only
def pin(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    """Pin or unpin a record. The form says which, so that sending it twice does no harm."""
    if record_type not in Kind.values:
        raise Http404
    try:
        record = lookup.record(None, Kind(record_type), record_id, actor)
        if request.POST.get("do") == "unpin":
            frame.show_success(request, f"Unpinned {record.reference}.", pins.unpin(record, actor=actor).receipt)
        else:
            saved = pins.pin(record, seen=request.POST.get("seen", ""), actor=actor)
            frame.show_success(request, f"Pinned {record.reference}. It is in every brief now.", saved.receipt)
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return redirect("review:record", record_type, record_id)


@require_POST
@owner_only
def delete(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    if record_type not in (*edits.FIELDS, *lookup.SPECIALIST_TYPES):
        raise Http404
    try:
        row = lookup.find(None, record_type, record_id, actor)
        deleted = intake.delete_now(row, project=frame.get_project(row.project_pk, actor), actor=actor)
        frame.show_success(request, f"Deleted {row.reference}.", deleted.receipt)
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return redirect("review:record", record_type, record_id)


def _counts_by_kind(scope: find.Scope) -> dict[str, int]:
    if scope.past:
        return past.counts_by_kind(scope.past)
    return dict(find.Scope(scope.actor, scope.project).records().values_list("kind").annotate(Count("kind")))


def _find_editable(record_type: str, record_id: int, actor: Actor) -> edits.Editable:
    if record_type not in edits.FIELDS:
        raise Http404
    row = lookup.find(None, record_type, record_id, actor)
    assert isinstance(row, edits.Editable)
    return row


def _render_deleted(request: HttpRequest, record_type: str, record_id: int, refusal: Refusal) -> HttpResponse:
    """Show the form of a row that was deleted while it was open, so that what was typed is not lost."""
    if not request.POST:
        frame.show_error(request, refusal)
        return redirect("review:record", record_type, record_id)
    form = RecordForm(request.POST, dict.fromkeys(edits.FIELDS[record_type], ""))
    form.offer_statuses(record_type)
    form.full_clean()
    form.errors.clear()
    form.data["seen"] = request.POST.get("seen", "")  # type: ignore[index]
    form.add_error(None, f"{wording.cause(refusal)} Restore it on its own page, in another tab, then save again.")
    cancel = reverse("review:record", args=[record_type, record_id])
    context = {"form": form, "heading": f"Edit {record_type} #{record_id}", "button": "Save", "cancel": cancel}
    return render(request, "pages/form.html", context)
