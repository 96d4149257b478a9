"""A project's todos as a list, with where each stands or what became of it."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.journal import authorship, history
from memory.models import Kind, Project, Record, snapshots
from memory.models.records import RecordQuerySet
from memory.recall.board import Board, Column
from review.pages import frame
from review.pages.history_forms import IdCursor

STATES = ("open", *Column.values, "done", "cancelled", "deleted")


class TodoFilter(IdCursor):
    state = forms.ChoiceField(required=False, choices=[(state, state) for state in STATES])


@require_safe
@signed_in
def todos(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = TodoFilter(request.GET)
    state = filters.value("state") or ""
    board = Board(project)
    by_state = _by_state(board)
    counts = {name: rows.count() for name, rows in by_state.items()}
    page, more_before = None, None
    if state in by_state:
        page = Paginator(by_state[state], frame.PER_PAGE).get_page(request.GET.get("page"))
        listed, deleted = list(page), set[int]()
    else:
        found, deleted = _newest(project, filters.value("before"), only_deleted=state == "deleted")
        listed = found[: frame.PER_PAGE]
        more_before = listed[-1].number if len(found) > len(listed) else None
    cards = {card.todo.pk: card for card in board.cards([todo for todo in listed if todo.pk not in deleted], actor)}
    creators = authorship.creators(listed)
    context = {
        "project": project,
        "filters": filters,
        "states": [*counts.items(), ("deleted", history.deleted_todos(project).count())],
        "todos": [(todo, cards.get(todo.pk), creators[todo.pk]) for todo in listed],
        "page": page,
        "more_before": more_before,
    }
    return render(request, "history/todos.html", context)


def _by_state(board: Board) -> dict[str, RecordQuerySet]:
    closed = board.column(Column.CLOSED)
    return {
        "open": board.open(),
        **{column.value: board.column(column) for column in Column},
        "done": closed.filter(status=Record.Status.DONE),
        "cancelled": closed.filter(status=Record.Status.CANCELLED),
    }


def _newest(project: Project, before: int | None, *, only_deleted: bool) -> tuple[list[Record], set[int]]:
    """Return the todos below a number, one more than a page if there are so many, and the keys of the deleted ones."""
    existing, gone = project.records.filter(kind=Kind.TODO), history.deleted_todos(project)
    if before:
        existing, gone = existing.filter(number__lt=before), gone.filter(record_id__lt=before)
    removals = gone.order_by("-record_id")[: frame.PER_PAGE + 1]
    found = [Record(**snapshots.values(Record, entry.before or {})) for entry in removals]
    deleted = {todo.pk for todo in found}
    if not only_deleted:
        keys = list(existing.order_by("-number").values_list("pk", flat=True)[: frame.PER_PAGE + 1])
        found += Record.objects.filter(pk__in=keys)
    return sorted(found, key=lambda todo: -todo.number), deleted
