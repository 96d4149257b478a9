"""What every page shares: the masthead's data, messages, and the second confirmation."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from django.contrib import messages
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.actor import Actor
from memory.journal import Receipt
from memory.models import Journaled, Project
from review import naming, steps, wording
from review.models import Item

PER_PAGE = 50
NO_UNDO_AFTER = "no undo after"
"""The session's key for the owner's newest change at the time when they last did something that left no step."""

P = ParamSpec("P")
Row = TypeVar("Row")


def context(request: HttpRequest) -> dict[str, object]:
    """Return what the masthead needs. The count and the name are functions, so a fragment that lacks them is free."""
    if not (hasattr(request, "user") and signin.is_signed_in(request)):
        return {}
    waiting = Item.objects.waiting_for(signin.actor_of(request))
    return {
        "waiting_count": cache(waiting.count),
        "display_name": cache(naming.display_name),
        "section": request.path_info.split("/")[1] or "inbox",
        "is_signed_in": True,
        "is_owner": signin.is_owner(request),
        "is_phone": bool(signin.phone_of(request)),
        "is_public": is_inbox_alone(request),
    }


def is_inbox_alone(request: HttpRequest) -> bool:
    """Return whether the request came to a public address that has no pages but the inbox."""
    return signin.is_public(request) and not getattr(request, "has_all_pages", False)


def get_project(project_id: int, actor: Actor) -> Project:
    return get_object_or_404(Project.objects.visible_to(actor), pk=project_id)


def atomic_when_posted(view: signin.View[P]) -> signin.View[P]:
    """Run a POST in one transaction, so that the row cannot change between the form's check and the save.

    The view reads that row through `read_locked`.
    """

    @wraps(view)
    def locking(request: HttpRequest, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        with transaction.atomic() if request.method == "POST" else nullcontext():
            return view(request, actor, *args, **kwargs)

    return locking


def read_locked(request: HttpRequest, read: Callable[[], Row]) -> Row:
    """Return the row that a form is about. For a POST, it is read under the lock of its project."""
    row = read()
    if isinstance(row, Journaled) and request.method == "POST" and is_postgres() and connection.in_atomic_block:
        locks.hold_projects(row.project_pk)
        return read()
    return row


def show_success(request: HttpRequest, text: str, receipt: Receipt | None = None) -> None:
    """Show a message on the next page, with Undo if there is a receipt."""
    messages.success(request, text, extra_tags=receipt.change.code if receipt else "")
    note_if_nothing_to_undo(request)


def show_error(request: HttpRequest, problem: Refusal | str, link: str = "") -> None:
    """Show a message on the next page. `link` is the address of the page where the owner can mend the problem."""
    messages.error(request, wording.refusal(problem) if isinstance(problem, Refusal) else problem, extra_tags=link)
    note_if_nothing_to_undo(request)


def note_if_nothing_to_undo(request: HttpRequest) -> None:
    """Note a request of the owner's that left no step, so that Undo does not take back an earlier one unasked."""
    if request.method == "POST" and signin.is_owner(request):
        actor = signin.actor_of(request)
        newest = steps.own_changes(actor).first()
        if newest and newest.batch != actor.batch:
            request.session[NO_UNDO_AFTER] = newest.pk


def came_from(request: HttpRequest) -> str:
    """Return the address of the page that a form was sent from, or "" if that is not known to be one of ours."""
    target = (request.POST if request.method == "POST" else request.GET).get("next", "")
    return target if target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None) else ""


def redirect_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    return redirect(came_from(request) or otherwise)


def confirm(
    request: HttpRequest, *, question: str, why: str, button: str, cancel: str, action: str = ""
) -> HttpResponse | None:
    """Return a page that asks once more, or None if the user has just confirmed."""
    if request.POST.get("confirmed"):
        return None
    return ask(request, question=question, why=why, button=button, cancel=cancel, action=action)


def ask(request: HttpRequest, *, question: str, why: str, button: str, cancel: str, action: str = "") -> HttpResponse:
    """Return a page that asks once more, and then posts the same form to `action` or to the same address."""
    fields = [
        (name, value) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken" for value in values
    ]
    values = {"question": question, "why": why, "button": button, "cancel": cancel, "fields": fields}
    return render(request, "pages/confirm.html", {**values, "action": action or request.get_full_path()})
