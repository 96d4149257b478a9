"""Going through an import's records: leaving some out, and correcting others."""

from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from identity import signin
from identity.actor import Actor
from identity.signin import signed_in
from memory import journal
from memory.models import Kind, Record
from memory.text import limits
from review import kinds, queue
from review.imports import correction_notes, corrections, undoing
from review.imports import kinds as import_items
from review.models import ImportEntry, Item
from review.pages import frame
from review.pages.forms import EditForm, Text

PER_PAGE = 100


def _statuses(kind: Kind) -> list[tuple[str, str]]:
    return [(status, status.label) for status in Record.STATUSES[kind]]


class CorrectionForm(EditForm):
    summary = Text(limits.SUMMARY, rows=2, required=True, error_messages={"required": "The summary is empty."})
    details = Text(limits.DETAILS, rows=4)
    kind = forms.ChoiceField(choices=Kind.choices)
    # There is a list for each kind, so that kind and status can be changed together without a script.
    todo_status = forms.ChoiceField(choices=_statuses(Kind.TODO), label="Status of the todo")
    problem_status = forms.ChoiceField(choices=_statuses(Kind.PROBLEM), label="Status of the problem")

    use_required_attribute = False

    def __init__(self, entry: ImportEntry, data: QueryDict | None = None) -> None:
        self.entry = entry
        present = corrections.correctable_fields(entry.corrected_data)
        del present["status"]
        present |= {f"{kind}_status": corrections.status_as(entry, kind) for kind in Record.STATUSES}
        super().__init__(data, present)

    def correction(self) -> dict[str, str]:
        changes = {name: value for name, value in self.changes.items() if not name.endswith("_status")}
        kind = changes.get("kind", self.present["kind"])
        if status := self.changes.get(f"{kind}_status"):
            changes["status"] = status
        return changes

    def set_focus(self) -> None:
        """Have the browser focus the first field that is wrong, or else the summary."""
        name = next((name for name in self.fields if name in self.errors), "summary")
        self.fields[name].widget.attrs["autofocus"] = True


@require_http_methods(["GET", "POST"])
@signed_in
def entries(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = undoing.find(item_id, actor)
    if request.method != "POST":
        return _render(request, actor, item_id, request.GET.dict())
    if not actor.is_owner:
        return signin.access_denied(request)
    with journal.lock(item.project):
        page = _page(request, item)
        form = _save(request, actor, item, page)
    if form and form.errors:
        return _render(request, actor, item_id, {}, form)
    if "edit" in request.POST:
        state = {"edit": request.POST["edit"]}
    elif request.POST.keys() & {"save", "cancel", "restore"}:
        state = {"saved" if form else "closed": request.POST.get("entry", "")}
    else:
        frame.show_success(request, "Saved your choice. The import still waits.")
        if page.has_next() and "finish" not in request.POST:
            return redirect(f"{request.path}?page={page.next_page_number()}")
        return redirect("review:item", item.pk)
    if request.headers.get("HX-Request"):
        return _render(request, actor, item_id, state)
    return redirect(reverse("review:import_entries", args=[item.pk], query={"page": page.number, **state}))


def _save(request: HttpRequest, actor: Actor, item: Item, page: "Page[ImportEntry]") -> CorrectionForm | None:
    """Save the ticks, and the correction if one is open. Whichever button was pressed, neither is then lost."""
    entry = _find(page, request.POST.get("entry"))
    if entry is None or "cancel" in request.POST:
        _save_ticks(request, actor, item, page)
        return None
    form = CorrectionForm(entry, request.POST)
    if "restore" in request.POST:
        changes = corrections.correctable_fields(entry.data)
        form.errors.clear()  # What was typed is thrown away, and so is whatever is wrong with it.
    else:
        changes = form.correction() if form.is_valid() else {}
    with form.refusals():
        _save_ticks(request, actor, item, page)
        if changes:
            corrections.correct(item, entry.pk, changes, actor=actor)
    return form


def _save_ticks(request: HttpRequest, actor: Actor, item: Item, page: "Page[ImportEntry]") -> None:
    shown = [entry.pk for entry in page]
    kept = request.POST.getlist("keep")
    unticked = [pk for pk in shown if str(pk) not in kept]
    import_items.leave_out(queue.find_pending(item.pk, actor=actor), unticked, shown)


def _render(
    request: HttpRequest, actor: Actor, item_id: int, state: dict[str, Any], form: CorrectionForm | None = None
) -> HttpResponse:
    """Render the records. `state` names the entry to `edit`, or the one whose form was just `saved` or `closed`."""
    item = undoing.find(item_id, actor)
    page = _page(request, item)
    may_change = item.is_pending and actor.is_owner
    if may_change and (entry := _find(page, state.get("edit"))):
        form = CorrectionForm(entry)
    if form:
        form.set_focus()
    notes = correction_notes.for_entries(item, list(page)) if item.is_pending else {}
    context = {
        "item": item,
        "title": kinds.handler_for(item).title(item),
        "page": page,
        "rows": [(entry, entry.corrected_data, notes.get(entry.pk, [])) for entry in page],
        "may_change": may_change,
        "form": form,
        "focused": _find(page, state.get("saved") or state.get("closed")),
        "is_saved": "saved" in state,
    }
    is_fragment = request.method == "POST" and request.headers.get("HX-Request")
    return render(request, "imports/_swapped.html" if is_fragment else "imports/entries.html", context)


def _page(request: HttpRequest, item: Item) -> "Page[ImportEntry]":
    return Paginator(import_items.proposed(item), PER_PAGE).get_page(request.GET.get("page"))


def _find(page: "Page[ImportEntry]", entry_id: str | None) -> ImportEntry | None:
    return next((entry for entry in page if str(entry.pk) == entry_id), None)
