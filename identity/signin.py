"""Signing in to the pages: links instead of a password, at two levels.

The owner's link works once, and goes only to a terminal or a browser. A visitor's is one that an AI may have read.
"""

import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Concatenate, ParamSpec
from uuid import uuid4

from django.contrib.auth import login
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from identity import access, passphrase, phones
from identity.actor import Actor, IdentifiedBy, this_machine
from identity.models import Phone, SignInLink
from identity.tokens import digest

LINK_LIFETIME = timedelta(hours=1)
PATH = "/sign-in/"
TUNNEL_PAGE = "tunnel page"

P = ParamSpec("P")
Level = SignInLink.Level
View = Callable[Concatenate[HttpRequest, Actor, P], HttpResponse]


def make_link(*, for_terminal: bool) -> str:
    """Return the path of a one-use link. Output that is not a terminal may reach an AI, so it gets the lower level."""
    code = secrets.token_urlsafe(24)
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    SignInLink.objects.create(
        digest=digest(code),
        level=Level.OWNER if for_terminal else Level.VISITOR,
        expires_at=timezone.now() + LINK_LIFETIME,
    )
    return PATH + code


def link_for_chat() -> str:
    """Return the path of a visitor's link. It is only signed, so a brief writes nothing and no preview uses it up."""
    return PATH + _signer().sign("v")


def use_link(request: HttpRequest, code: str) -> None:
    """Sign the browser in if the code is good. The owner is never demoted."""
    level = _level_of(code)
    if level is None or is_owner(request):
        return
    if request.user.get_username() != level:  # Signing in anew would outdate the forms in the browser's other tabs.
        login(request, _user(level))
    if level == Level.VISITOR:
        request.session.set_expiry(timezone.now() + LINK_LIFETIME)


def keep_owner_signed_in(request: HttpRequest) -> None:
    """Call this after the owner has restored a backup, which may have brought the user rows of another memory."""
    owner, before = _user(Level.OWNER), request.user
    if not (isinstance(before, User) and (owner.pk, owner.password) == (before.pk, before.password)):
        login(request, owner)


def is_owner(request: HttpRequest) -> bool:
    if not is_public(request):
        return request.user.get_username() == Level.OWNER
    return bool(phone_of(request)) or (request.user.get_username() == passphrase.USERNAME and not is_relayed(request))


def phone_of(request: HttpRequest) -> Phone | None:
    """Return the paired phone that sent the request, if phone review is on.

    It is looked up once for each request, so that revoking it or switching review off stops an open page too.
    """
    if "phone" not in vars(request):
        phone = _paired_phone(request)
        vars(request)["phone"] = phone if phone and access.PHONES.is_on() else None
    found: Phone | None = vars(request)["phone"]
    return found


def public_url(request: HttpRequest) -> str:
    """Return the public URL of the tunnel or relay that the request came through, or "" for any other listener."""
    return getattr(request, "public_url", "")


def is_public(request: HttpRequest) -> bool:
    return bool(public_url(request))


def is_relayed(request: HttpRequest) -> bool:
    return getattr(request, "is_relayed", False)


def is_signed_in(request: HttpRequest) -> bool:
    """Return whether the owner is signed in, or a visitor on a listener that is not public."""
    return is_owner(request) or (request.user.get_username() == Level.VISITOR and not is_public(request))


def actor_of(request: HttpRequest) -> Actor:
    """Return the request's actor. A visitor is read-only, so a page that lets one write has to say so."""
    owner = is_owner(request)
    if phone := phone_of(request):
        app, machine = phones.APP, phone.name
    elif is_public(request):
        app, machine = TUNNEL_PAGE, ""
    else:
        app = "pages" if owner else "review link"
        machine = this_machine()
    return Actor(
        app=app,
        identified_by=IdentifiedBy.OWNER if owner else IdentifiedBy.SELF_REPORTED,
        machine=machine,
        tool=request.resolver_match.view_name[:64] if request.resolver_match else "",
        batch=request.__dict__.setdefault("batch", uuid4()),
        read_only=not owner,
        is_visitor=not owner,
        on_this_computer=not is_public(request),
    )


def signed_in(view: View[P]) -> Callable[Concatenate[HttpRequest, P], HttpResponse]:
    """Close a page to anonymous visitors, and hand it the Actor of the one who is signed in."""

    @wraps(view)
    def page(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        if not is_signed_in(request):
            return access_denied(request)
        if phone := phone_of(request):
            phones.note_visit(phone)
        return view(request, actor_of(request), *args, **kwargs)

    return never_cache(page)


def owner_only(view: View[P]) -> Callable[Concatenate[HttpRequest, P], HttpResponse]:
    @wraps(view)
    def page(request: HttpRequest, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        return view(request, actor, *args, **kwargs) if actor.is_owner else access_denied(request)

    return signed_in(page)


def access_denied(request: HttpRequest) -> HttpResponse:
    if is_relayed(request):
        template = "public/not_paired.html"
    elif is_public(request):
        template = "public/sign_in.html"
    else:
        template = "identity/signed_out.html"
    return render(request, template, {"is_switched_off": bool(_paired_phone(request))}, status=403)


def _user(level: str) -> User:
    return User.objects.get_or_create(username=level, defaults={"password": make_password(None)})[0]


def _paired_phone(request: HttpRequest) -> Phone | None:
    return phones.holder_of(request.COOKIES.get(phones.COOKIE, ""), public_url(request)) if is_public(request) else None


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="flowstate.visitor", sep=".")


def _level_of(code: str) -> str | None:
    try:
        _signer().unsign(code, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        link = SignInLink.objects.filter(digest=digest(code), expires_at__gt=timezone.now()).first()
        # Of two requests with one code, only the one whose delete finds the row gets in.
        return link.level if link and link.delete()[0] else None
    return Level.VISITOR
