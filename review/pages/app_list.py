"""The apps that have called, and the switch that stops one from writing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from identity import keys, passphrase, pauses
from identity.actor import Actor, label
from identity.signin import owner_only, signed_in
from memory.work import pausing
from review import sign_ins
from review.pages import frame


@require_safe
@signed_in
def app_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    credentials = sign_ins.describe(keys.in_force())
    context = {"apps": pauses.apps(), "has_passphrase": passphrase.is_set(), "keys": credentials}
    return render(request, "pages/apps.html", context)


@require_POST
@signed_in
def pause(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Pause an app. Even a visitor may, since a pause only ever stops something."""
    if name := label(request.POST.get("app", "")):
        released = pausing.pause(name, actor=actor).released_in_words
        frame.show_success(request, f"{name} is paused: it can read, but not write. {released}".strip())
    return redirect("review:apps")


@require_POST
@owner_only
def resume(request: HttpRequest, actor: Actor) -> HttpResponse:
    if name := label(request.POST.get("app", "")):
        frame.show_success(request, pausing.resume(name, actor=actor))
    return redirect("review:apps")
