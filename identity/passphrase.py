"""The owner's passphrase, which is all that stands for the owner at the public address."""

import math
import unicodedata
from datetime import timedelta

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from identity import locks
from identity.models import PassphraseMiss
from identity.refusal import Refusal

USERNAME = "passphrase"
SHORTEST, LONGEST = 12, 1_000
MOST_MISSES, PERIOD = 5, timedelta(minutes=15)


def is_set() -> bool:
    return User.objects.filter(username=USERNAME).exists()


def change(typed: str, again: str) -> None:
    """Every browser that the former one had opened is signed out, and a lock-out ends."""
    if not SHORTEST <= len(_plain(typed)) <= LONGEST:
        raise Refusal("bad_request", f"A passphrase has {SHORTEST} to {LONGEST:,} characters.", "Take a few words.")
    if typed != again:
        raise Refusal("bad_request", "The two are not the same. Nothing was changed.", "Type it again.")
    hashed = make_password(_plain(typed))
    with transaction.atomic():
        User.objects.update_or_create(username=USERNAME, defaults={"password": hashed})
        PassphraseMiss.objects.all().delete()


def verify(typed: str) -> User:
    """One guess at a time, and each counts as a miss until it is known to be right."""
    with locks.turn("passphrase"):
        owner, since = User.objects.filter(username=USERNAME).first(), timezone.now() - PERIOD
        if owner is None:
            next_step = "On FlowState's computer, run `flowstate remote passphrase`."
            raise Refusal("wrong_passphrase", "No passphrase has been set.", next_step)
        misses = list(PassphraseMiss.objects.filter(at__gt=since).order_by("at"))
        if len(misses) >= MOST_MISSES:
            minutes = math.ceil((misses[0].at - since) / timedelta(minutes=1))
            next_step = f"Wait {minutes} minutes, or set it anew with `flowstate remote passphrase`."
            raise Refusal("locked_out", "There have been too many wrong guesses.", next_step)
        PassphraseMiss.objects.filter(at__lte=since).delete()
        miss = PassphraseMiss.objects.create()
        if not check_password(_plain(typed[: 2 * LONGEST]), owner.password):
            raise Refusal("wrong_passphrase", "That is not the passphrase.", "Try again.")
        miss.delete()
    return owner


def _plain(typed: str) -> str:
    """A phone's keyboard adds a space after a word, and composes accents in its own way."""
    return unicodedata.normalize("NFKC", typed).strip()
