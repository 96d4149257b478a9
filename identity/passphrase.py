"""The owner's passphrase, which is all that stands for the owner at the public address."""

import math
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.models import PassphraseMiss, RateCount

USERNAME = "passphrase"
SHORTEST, LONGEST = 12, 1_000

PERIOD = timedelta(minutes=15)
MOST_MISSES = 5
"""One address, or one known browser, may guess wrong this often in a period."""
MOST_MISSES_OF_STRANGERS = 50
"""The limit for all addresses together. A known browser is exempt, so that nobody can lock the owner out."""
COOKIE = "__Host-flowstate-known"
KNOWN_FOR = timedelta(days=365)

_CALLER_PREFIX = "passphrase "


def is_set() -> bool:
    return User.objects.filter(username=USERNAME).exists()


def change(typed: str, again: str) -> None:
    """Set the passphrase. That signs out every browser that the former one had opened, and ends a lock-out."""
    if not SHORTEST <= len(_normalize(typed)) <= LONGEST:
        raise Refusal("bad_request", f"A passphrase has {SHORTEST} to {LONGEST:,} characters.", "Take a few words.")
    if typed != again:
        raise Refusal("bad_request", "The two are not the same. Nothing was changed.", "Type it again.")
    hashed = make_password(_normalize(typed))
    with transaction.atomic():
        User.objects.update_or_create(username=USERNAME, defaults={"password": hashed})
        PassphraseMiss.objects.all().delete()
        RateCount.objects.filter(caller__startswith=_CALLER_PREFIX).delete()


def verify(request: HttpRequest) -> User:
    """Check the posted passphrase. Guesses take turns, and each counts as a miss until it is known to be right."""
    typed = _normalize(request.POST.get("passphrase", "")[: 2 * LONGEST])
    with locks.global_lock("passphrase"):
        owner = User.objects.filter(username=USERNAME).first()
        if owner is None:
            next_step = "On FlowState's computer, run `flowstate remote passphrase`."
            raise Refusal("wrong_passphrase", "No passphrase has been set.", next_step)
        browser = _known_browser(request, owner)
        with _counted_as_a_miss(browser or getattr(request, "caller", ""), is_stranger=not browser):
            if not check_password(typed, owner.password):
                raise Refusal("wrong_passphrase", "That is not the passphrase.", "Try again.")
    return owner


def remember_browser(response: HttpResponse, owner: User) -> HttpResponse:
    """Mark a browser that has given the passphrase. The cookie opens nothing: its guesses are just counted apart."""
    value = signing.Signer(salt=owner.password).sign(secrets.token_hex(8))
    response.set_cookie(COOKIE, value, KNOWN_FOR, secure=True, httponly=True, samesite="Lax")
    return response


def _known_browser(request: HttpRequest, owner: User) -> str:
    if phone := signin.phone_of(request):
        return f"phone {phone.pk}"
    try:
        return f"browser {signing.Signer(salt=owner.password).unsign(request.COOKIES.get(COOKIE, ''))}"
    except signing.BadSignature:
        return ""


@contextmanager
def _counted_as_a_miss(caller: str, *, is_stranger: bool) -> Iterator[None]:
    """Count a miss, and take it back if the block ends without an error. Refuse if there have been too many."""
    now = timezone.now()
    RateCount.objects.filter(caller__startswith=_CALLER_PREFIX, since__lte=now - PERIOD).delete()
    PassphraseMiss.objects.filter(at__lte=now - PERIOD).delete()
    name = _CALLER_PREFIX + caller
    own = RateCount.objects.filter(caller=name).first() or RateCount(caller=name, since=now, count=0)
    if own.count >= MOST_MISSES:
        raise _locked_out(own.since, "or set it anew with `flowstate remote passphrase`")
    misses = list(PassphraseMiss.objects.order_by("at")) if is_stranger else []
    if len(misses) >= MOST_MISSES_OF_STRANGERS:
        raise _locked_out(misses[0].at, "or pair this browser first, with `flowstate phone pair`")
    own.count += 1
    own.save()
    miss = PassphraseMiss.objects.create() if is_stranger else None
    yield
    own.count -= 1
    own.save()
    if miss:
        miss.delete()


def _locked_out(since: datetime, other_way: str) -> Refusal:
    minutes = math.ceil((since + PERIOD - timezone.now()) / timedelta(minutes=1))
    return Refusal("locked_out", "There have been too many wrong guesses.", f"Wait {minutes} minutes, {other_way}.")


def _normalize(typed: str) -> str:
    """Even out how a phone's keyboard adds a space after a word, and composes accents in its own way."""
    return unicodedata.normalize("NFKC", typed).strip()
