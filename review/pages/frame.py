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
from identity import signin
from identity.actor import Actor
from memory.journal import Receipt
from memory.models import Journaled, Project
from review import naming
from review.models import Item

PER_PAGE = 50

P = ParamSpec("P")
Row = TypeVar("Row")


def context(request: HttpRequest) -> dict[str, object]:
    """Functions, so that a fragment that shows neither costs no query."""
    if not (hasattr(request, "user") and signin.is_signed_in(request)):
        return {}
    waiting = Item.objects.waiting_for(signin.actor_of(request))
    shared: dict[str, object] = {"waiting_count": cache(waiting.count), "display_name": cache(naming.display_name)}
    module = request.resolver_match.func.__module__.rpartition(".")[2] if request.resolver_match else ""
    name = request.resolver_match.url_name if request.resolver_match else ""
    shared["section"] = name if name == "search" else module
    return {
        **shared,
        "is_signed_in": True,
        "is_owner": signin.is_owner(request),
        "is_phone": bool(signin.phone_of(request)),
        "is_public": signin.is_public(request) and not getattr(request, "has_all_pages", False),
    }


def project(project_id: int, actor: Actor) -> Project:
    return get_object_or_404(Project.objects.visible_to(actor), pk=project_id)


def locking_when_posted(view: signin.View[P]) -> signin.View[P]:
    """For a form that is checked against the row as it stands: nothing may change between the check and the save.

    The view reads that row through `steady`.
    """

    @wraps(view)
    def locking(request: HttpRequest, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        with transaction.atomic() if request.method == "POST" else nullcontext():
            return view(request, actor, *args, **kwargs)

    return locking


def steady(request: HttpRequest, read: Callable[[], Row]) -> Row:
    """The row that a form is about. For a POST, under the lock of its project."""
    row = read()
    if isinstance(row, Journaled) and request.method == "POST" and is_postgres() and connection.in_atomic_block:
        locks.hold_projects(row.project_pk)
        return read()
    return row


def tell(request: HttpRequest, text: str, receipt: Receipt | None = None) -> None:
    """On the next page, with Undo if there is a receipt."""
    messages.success(request, text, extra_tags=receipt.change.code if receipt else "")


def warn(request: HttpRequest, text: object) -> None:
    messages.error(request, str(text))


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    target = request.POST.get("next", "")
    is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return redirect(target if is_ours else otherwise)


def confirm(request: HttpRequest, *, question: str, why: str, button: str, cancel: str) -> HttpResponse | None:
    """The page that asks once more and posts the same form again, or None if that is what has just been posted."""
    if request.POST.get("confirmed"):
        return None
    fields = [
        (name, value) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken" for value in values
    ]
    asked = {"question": question, "why": why, "button": button, "cancel": cancel, "fields": fields}
    return render(request, "pages/confirm.html", asked)
