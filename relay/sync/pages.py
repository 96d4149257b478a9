"""The Sync page. It never shows the code, and so setting up and joining are left to the terminal.

The modules that load the cryptography are imported in the views, since every service loads this one.
"""

from typing import TYPE_CHECKING, NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from filelock import Timeout

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only
from memory.db import seat
from memory.models import Project
from memory.models.projects import EVERYWHERE
from relay.sync import status
from relay.sync.background import SYNCER, has_unsent
from review.pages import frame

if TYPE_CHECKING:
    from relay.sync.membership import Computer, Membership

PATIENCE_SECONDS = 8


class Row(NamedTuple):
    computer: "Computer"
    lacks: int
    """How many of this computer's changes it did not have when it was last heard from."""


@require_safe
@owner_only
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    if seat.current() is None:
        return render(request, "pages/sync_off.html", {"is_postgres": is_postgres()})
    from relay.sync import membership

    try:
        own = membership.require()
    except Refusal as refusal:
        return render(request, "pages/sync_off.html", {"problem": refusal})
    members = {own.id, *(computer.id for computer in own.others)}
    values = {
        "place": own.shown_place,
        "me": own.me,
        "others": [Row(computer, _lacks(computer, own)) for computer in own.others],
        "former": [computer for computer in own.computers.values() if computer.id not in members],
        "last": status.last(),
        "is_at_work": SYNCER.is_at_work,
        "has_unsent": has_unsent(),
        "projects": Project.objects.visible_to(actor).exclude(uuid=EVERYWHERE).order_by("key"),
        "kept_out": own.kept_out,
    }
    return render(request, "pages/sync.html", values)


@require_POST
@owner_only
def sync_now(request: HttpRequest, actor: Actor) -> HttpResponse:
    if seat.current() is None:
        return redirect("sync")
    if not SYNCER.ask_for_round().wait(PATIENCE_SECONDS):
        frame.show_success(request, "Sync is under way. Load this page again to see how it went.")
    elif (last := status.last()) and not last.trouble:
        frame.show_success(request, "Synced.")
    else:
        frame.show_error(request, "Not all is synced. This page says why.")
    return redirect("sync")


@require_POST
@owner_only
def set_project(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    from relay.sync import group

    project = frame.get_project(project_id, actor)
    includes = request.POST.get("to") == "include"
    why = "All of it is sent to your other computers, with its history. That cannot be taken back."
    if includes and (asking := _confirm(request, f"Sync {project.name}?", why, "Send it")):
        return asking
    try:
        _check_no_round_hangs()
        if includes:
            group.include(project)
            SYNCER.ask_for_round()
            frame.show_success(request, f"{project.name} is synced again, with all its history.")
        else:
            group.keep_out(project)
            frame.show_success(request, f"Nothing more of {project.name} is sent. What was sent before stays there.")
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return redirect("sync")


@require_POST
@owner_only
def remove(request: HttpRequest, actor: Actor, computer_id: str) -> HttpResponse:
    from relay.sync import group, membership

    own = membership.load()
    computer = next((each for each in own.others if each.id == computer_id), None) if own else None
    if computer is None:
        raise Http404
    why = (
        "It keeps what it has, and can send and read no more. The code changes, and your other computers need no "
        "new one. To come back, it has to join again."
    )
    if asking := _confirm(request, f"Remove {computer.label}?", why, "Remove it"):
        return asking
    try:
        _check_no_round_hangs()
        group.remove(computer.id)
        frame.show_success(request, f"{computer.label} is removed.")
    except Refusal as refusal:
        if computer.id in membership.require().removed:
            frame.show_error(request, "It is removed here. Your other computers learn of that once sync works again.")
        else:
            frame.show_error(request, refusal)
    return redirect("sync")


def _lacks(computer: "Computer", own: "Membership") -> int:
    return sum(max(0, length - computer.lengths.get(log, 0)) for log, length in own.me.lengths.items())


def _check_no_round_hangs() -> None:
    """A change to the membership waits for the round under way, which a carrier can hold up for good."""
    try:
        with locks.process_lock("sync").acquire(timeout=PATIENCE_SECONDS):
            pass
    except Timeout:
        raise Refusal("sync_failed", "A sync is still under way, so nothing was changed.", "Try again later.") from None


def _confirm(request: HttpRequest, question: str, why: str, button: str) -> HttpResponse | None:
    return frame.confirm(request, question=question, why=why, button=button, cancel=reverse("sync"))
