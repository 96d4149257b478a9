"""The apps that have called, and the switch that stops one from writing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from identity import activity, keys, passphrase, pauses
from identity.actor import Actor, label
from identity.signin import owner_only, signed_in
from review import sign_ins
from review.pages import frame


@require_safe
@signed_in
def app_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    credentials = sign_ins.describe(keys.in_force())
    context = {"apps": activity.apps(), "has_passphrase": passphrase.is_set(), "keys": credentials}
    return render(request, "pages/apps.html", context)


@require_POST
@signed_in
def pause(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Pause an app. Even a visitor may, since a pause only ever stops something."""
    if name := label(request.POST.get("app", "")):
        pauses.switch(name, paused=True, actor=actor)
        frame.show_success(request, f"{name} is paused: it can read, but not write.")
    return redirect("review:apps")


@require_POST
@owner_only
def resume(request: HttpRequest, actor: Actor) -> HttpResponse:
    if name := label(request.POST.get("app", "")):
        pauses.switch(name, paused=False, actor=actor)
        frame.show_success(request, f"{name} can write again.")
    return redirect("review:apps")
