"""The owner's sign-in: one-use links instead of a password."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Concatenate, ParamSpec

from django.contrib.auth import login
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from identity.actor import Actor, IdentifiedBy, this_machine
from identity.models import SignInLink
from identity.tokens import digest

LINK_LIFETIME = timedelta(hours=1)

P = ParamSpec("P")


def make_link(*, for_terminal: bool) -> str:
    """The path of a new link. Output that is not a terminal may reach an AI, so it gets the lower level."""
    code = secrets.token_urlsafe(24)
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    SignInLink.objects.create(
        digest=digest(code),
        level=SignInLink.Level.OWNER if for_terminal else SignInLink.Level.VISITOR,
        expires_at=timezone.now() + LINK_LIFETIME,
    )
    return reverse("sign_in", args=[code])


def use_link(request: HttpRequest, code: str) -> None:
    """Sign the browser in if the code is good."""
    link = SignInLink.objects.filter(digest=digest(code), expires_at__gt=timezone.now()).first()
    # Of two requests with one code, only the one whose delete finds the row gets in.
    if link is None or not link.delete()[0]:
        return
    if request.user.get_username() != SignInLink.Level.OWNER:
        user, _ = User.objects.get_or_create(username=link.level, defaults={"password": make_password(None)})
        login(request, user)


def signed_in(
    view: Callable[Concatenate[HttpRequest, Actor, P], HttpResponse],
) -> Callable[Concatenate[HttpRequest, P], HttpResponse]:
    """Close a page to anonymous visitors, and hand it the Actor of the one who is signed in."""

    @wraps(view)
    def page(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        if not request.user.is_authenticated:
            return render(request, "identity/signed_out.html", status=403)
        is_owner = request.user.get_username() == SignInLink.Level.OWNER
        actor = Actor(
            app="pages",
            identified_by=IdentifiedBy.OWNER if is_owner else IdentifiedBy.SELF_REPORTED,
            machine=this_machine(),
            read_only=not is_owner,
        )
        return view(request, actor, *args, **kwargs)

    return never_cache(page)
