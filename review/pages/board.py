"""The board: a project's todos in their columns, and what the owner does to a card."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django import forms
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.journal import Receipt
from memory.models import Claim, Kind, Priority, Project, Record
from memory.models.base import MAX_ID
from memory.recall.board import Board, Card, Column, card_of, possible_blockers
from memory.text import limits
from memory.work import claims, steering
from review import wording
from review.pages import frame
from review.pages.forms import Filter, Text

ON_THE_OVERVIEW = 5
ON_THE_BOARD = 20
BLOCKERS_OFFERED = 8
STATUSES = {status.value: status for status in Record.STATUSES[Kind.TODO]}
PRIORITIES = {priority.label: priority for priority in Priority}
SHIFTS = {"raise": 1, "lower": -1}


class WordsFilter(Filter):
    q = Text(limits.QUERY, is_stored=False, label="Number or words")


class BoardFilter(WordsFilter):
    card = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    """The card that the owner is working on. It is shown wherever in its column it has gone, so it keeps the focus."""


class CardForm(forms.Form):
    do = forms.ChoiceField(choices=[(name, name) for name in (*STATUSES, *PRIORITIES, *SHIFTS)])
    seen = forms.IntegerField(min_value=0, max_value=MAX_ID)


class BlockerForm(forms.Form):
    do = forms.ChoiceField(choices=[(name, name) for name in ("add", "remove")])
    kind = forms.ChoiceField(choices=[(kind.value, kind.value) for kind in Record.STATUSES])
    number = forms.IntegerField(min_value=1, max_value=MAX_ID)
    seen = forms.IntegerField(min_value=0, max_value=MAX_ID)


class ReleaseForm(forms.Form):
    claim = forms.IntegerField(min_value=0, max_value=MAX_ID)


class Shown(NamedTuple):
    column: Column
    cards: list[Card]
    page: "Page[Record]"
    earlier: str
    later: str
    """This and `earlier` are the addresses of the column's next and previous cards, if it has any."""


@require_safe
@signed_in
def page(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    return render(request, "board/page.html", context(request, project, actor, is_whole=True))


@require_safe
@signed_in
def columns(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    """Draw the columns alone, for the pages that poll."""
    project = frame.get_project(project_id, actor)
    return render(request, "board/_columns.html", context(request, project, actor, is_whole="few" not in request.GET))


def context(request: HttpRequest, project: Project, actor: Actor, *, is_whole: bool) -> dict[str, Any]:
    names = ("q", "card", *Column.values) if is_whole else ("card",)
    query = {name: request.GET[name] for name in names if name in request.GET}
    search = BoardFilter(query)
    board = Board(project, search.value("q") or "")
    size = ON_THE_BOARD if is_whole else ON_THE_OVERVIEW
    pages = {column: Paginator(board.column(column), size).get_page(query.get(column)) for column in Column}
    todos = {todo.pk: todo for one in pages.values() for todo in one}
    kept = board.numbered(search.value("card")).first() if search.value("card") else None
    stray = kept if kept and kept.pk not in todos else None
    cards = board.cards([*todos.values(), *filter(None, [stray])], actor)

    def address(column: Column, number: int) -> str:
        wanted = {name: value for name, value in query.items() if name != "card"} | {column.value: str(number)}
        return reverse("review:board", args=[project.pk], query=wanted, fragment=f"column-{column}")

    shown = [
        Shown(
            column,
            [card for card in cards if card.column == column],
            one,
            address(column, one.number - 1) if one.has_previous() else "",
            address(column, one.number + 1 if is_whole else 1) if one.has_next() else "",
        )
        for column, one in pages.items()
    ]
    return {
        "project": project,
        "search": search,
        "columns": shown,
        "stray": stray,
        "is_whole": is_whole,
        "priorities": list(PRIORITIES),
        "polled": reverse(
            "review:board_columns", args=[project.pk], query=query if is_whole else {**query, "few": "1"}
        ),
    }


@require_POST
@owner_only
def change(request: HttpRequest, actor: Actor, todo_id: int) -> HttpResponse:
    """Move a card, or set its priority."""
    form = CardForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest()
    do, seen = form.cleaned_data["do"], form.cleaned_data["seen"]
    with _refusals(request):
        todo = _find(Kind.TODO, todo_id, actor)
        if do in STATUSES:
            before = card_of(todo, actor)
            receipt = steering.move(todo, STATUSES[do], seen=seen, actor=actor)
            _say(request, _move_in_words(before, card_of(todo, actor), receipt), receipt)
        else:
            if do in SHIFTS:
                receipt = steering.shift_priority(todo, SHIFTS[do], seen=seen, actor=actor)
            else:
                receipt = steering.prioritise(todo, PRIORITIES[do], seen=seen, actor=actor)
            _say(request, f"{todo.reference} has {todo.urgency} priority {'now' if receipt else 'already'}.", receipt)
    return _redirect_back(request, todo_id)


@require_POST
@owner_only
def release(request: HttpRequest, actor: Actor, todo_id: int) -> HttpResponse:
    """Release the claim that the page showed, and no other that has been made since."""
    form = ReleaseForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest()
    with _refusals(request):
        todo = _find(Kind.TODO, todo_id, actor)
        held = Claim.objects.live().filter(todo=todo).select_related("session__author").first()
        if held and held.pk != form.cleaned_data["claim"]:
            message = f"{held.holder} claimed {todo.reference} meanwhile, so nothing was released."
            raise Refusal("changed_since", message, "Release it again if you mean that claim.")
        if held and (receipt := claims.take_away(held, actor=actor)):
            _say(request, f"Released {todo.reference}. {held.holder} is told at its next call.", receipt)
        else:
            _say(request, f"Nobody has a claim on {todo.reference}.", None)
    return _redirect_back(request, todo_id)


@require_safe
@owner_only
def blockers(request: HttpRequest, actor: Actor, todo_id: int) -> HttpResponse:
    """Show what a todo waits for, and what else a search finds that it could."""
    todo = get_object_or_404(Record.objects.visible_to(actor), kind=Kind.TODO, number=todo_id)
    search = WordsFilter(request.GET)
    words = search.value("q") or ""
    found = possible_blockers(todo, words, actor, most=BLOCKERS_OFFERED + 1) if words else []
    values = {
        "project": todo.project,
        "card": card_of(todo, actor),
        "search": search,
        "words": words,
        "found": found[:BLOCKERS_OFFERED],
        "has_more": len(found) > BLOCKERS_OFFERED,
    }
    is_fragment = request.headers.get("HX-Target") == "blocker-list"
    return render(request, "board/_blocker_list.html" if is_fragment else "board/blockers.html", values)


@require_POST
@owner_only
def change_blockers(request: HttpRequest, actor: Actor, todo_id: int) -> HttpResponse:
    form = BlockerForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest()
    asked = form.cleaned_data
    with _refusals(request):
        todo, blocker = _find(Kind.TODO, todo_id, actor), _find(asked["kind"], asked["number"], actor)
        if asked["do"] == "add":
            receipt = steering.add_blocker(todo, blocker, seen=asked["seen"], actor=actor)
            _say(request, f"{todo.reference} waits for {blocker.reference} {'now' if receipt else 'already'}.", receipt)
        else:
            receipt = steering.remove_blocker(todo, blocker, seen=asked["seen"], actor=actor)
            place = card_of(todo, actor).column.label
            _say(request, f"{todo.reference} no longer waits for {blocker.reference}. It is in {place}.", receipt)
    return _redirect_back(request, todo_id)


def _move_in_words(before: Card, after: Card, receipt: Receipt | None) -> str:
    name, is_closed = after.todo.reference, after.column == Column.CLOSED
    if receipt is None:
        return f"{name} is {after.todo.status if is_closed else f'in {after.column.label}'} already."
    words = f"{name} is {after.todo.status}." if is_closed else f"Moved {name} to {after.column.label}."
    if after.waits:
        words += f" It waits for {', '.join(wait.name for wait in after.waits)}."
    if before.claim and not after.claim:
        words += f" That ends the claim of {before.claim.holder}."
    return words


def _find(kind: str, number: int, actor: Actor) -> Record:
    found = Record.objects.visible_to(actor).filter(kind=kind, number=number).select_related("project").first()
    if found is None:
        raise Refusal("record_not_found", f"{kind} #{number} is not there any more.", "Nothing was done.")
    return found


def _say(request: HttpRequest, text: str, receipt: Receipt | None) -> None:
    frame.show_success(request, _capitalised(text), receipt)


@contextmanager
def _refusals(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        frame.show_error(request, _capitalised(wording.refusal(refusal)))


def _capitalised(text: str) -> str:
    """Capitalise a sentence that begins with a record. An app's name stays as the app spells it."""
    return text[0].upper() + text[1:] if text.startswith(("todo #", "problem #")) else text


def _redirect_back(request: HttpRequest, todo_id: int) -> HttpResponse:
    return redirect(frame.came_from(request) or reverse("review:record", args=[Kind.TODO, todo_id]))
