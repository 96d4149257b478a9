"""A form that creates something does so once, however often the browser goes back to it and sends it.

The form's name is in its address. A hidden field would not do: Back fetches the page anew, and restores only what was
typed.
"""

import secrets
from datetime import timedelta
from functools import wraps
from typing import ParamSpec

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from identity.actor import Actor
from identity.signin import View
from memory.journal import Receipt, repeats
from memory.models import Project, Rule
from memory.recall import lookup
from review.pages import frame, tags
from review.pages.forms import EditForm, Made

NAME = "form"
REMEMBERED_FOR = timedelta(days=14)

P = ParamSpec("P")


def creates(view: View[P]) -> View[P]:
    """Give each opening of the view's form a name, and run its POST in one transaction with `check` and `remember`."""
    atomic = frame.atomic_when_posted(view)

    @wraps(view)
    def naming(request: HttpRequest, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        if request.method == "GET" and NAME not in request.GET:
            query = request.GET.copy()
            query[NAME] = secrets.token_hex(6)
            return redirect(f"{request.path}?{query.urlencode()}")
        return atomic(request, actor, *args, **kwargs)

    return naming


def check(request: HttpRequest, form: EditForm, actor: Actor) -> HttpResponse | None:
    """Return the way to what the form made, if it was sent just so before.

    If it was sent with other values, it has to say so and offer both a new row and an edit. Until then it is invalid.
    """
    if NAME not in request.GET:
        return None
    for field in form.fields.values():
        field.widget.attrs.pop("autocomplete", None)  # With that off, Back empties a field, which looks like an edit.
    form.made = _made(_fingerprint(request), actor)
    if not form.is_valid():
        return None
    if same := _made(_fingerprint(request, form), actor):
        messages.info(request, f"You had saved this already, as {same.name}.")
        return redirect(same.page)
    if form.made and request.POST.get("knows_of") != form.made.name:
        form.add_error(None, f"Your changes are not saved yet. Save them as a new one, or change {form.made.name}.")
    return None


def remember(request: HttpRequest, form: EditForm, receipt: Receipt | None) -> None:
    if receipt and NAME in request.GET:
        for fingerprint in (_fingerprint(request), _fingerprint(request, form)):
            repeats.remember(fingerprint, receipt, replacing=True, period=REMEMBERED_FOR)


def _fingerprint(request: HttpRequest, form: EditForm | None = None) -> str:
    """Return the key of the form's last sending or, given the form, of its sending with these values."""
    values = [request.get_full_path(), form.changes] if form else request.path
    return repeats.fingerprint(f"form {request.GET[NAME]}", values)


def _made(fingerprint: str, actor: Actor) -> Made | None:
    """Return what a sending created, unless that has gone since."""
    change = repeats.earlier_change(fingerprint)
    if change is None:
        return None
    if change.record_type == Rule.type_name():
        rule = Rule.objects.in_force().filter(pk=change.record_id).first()
        if rule is None:
            return None
        overview = reverse("review:project", args=[rule.project_id])
        return Made(f"R{rule.pk}", overview, reverse("review:edit_rule", args=[rule.pk]))
    row = next(iter(lookup.find_many(change.record_type, [change.record_id], actor)), None)
    if row is None:
        return None
    if isinstance(row, Project):
        return Made(
            row.reference, reverse("review:project", args=[row.pk]), reverse("review:edit_project", args=[row.pk])
        )
    return Made(row.reference, tags.link(row), reverse("review:edit_record", args=[row.record_type, row.record_id]))
