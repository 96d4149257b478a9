"""Strangers guess at the passphrase, and its owner still gets in."""

import re
from urllib.parse import urlsplit

import httpx2
import pytest

from identity import passphrase, phones, shared_rates
from identity.models import PassphraseMiss
from tests.remote.conftest import CALLBACK, CHALLENGE, PASSPHRASE
from tests.support import owner
from tests.support.clock import later
from tests.support.computer import PATIENCE

LET_IN, WRONG, LOCKED = "let in", "not the passphrase", "too many wrong guesses"


@pytest.fixture
def attempt(server):
    """Types into the consent page as the tunnel would pass that on from an address."""
    asked = {"client_id": server.register().json()["client_id"], "response_type": "code", "redirect_uri": CALLBACK}
    asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}

    def send(address, typed=PASSPHRASE, cookie=""):
        headers = {"Host": urlsplit(server.public).netloc, "X-Forwarded-For": address, "Cookie": cookie}
        form = {"passphrase": typed, "answer": "read"}
        with httpx2.Client(timeout=PATIENCE, trust_env=False) as client:
            reply = client.post(f"{server.behind_tunnel}/authorize", params=asked, data=form, headers=headers)
        send.cookie = reply.headers.get("Set-Cookie", "").partition(";")[0]
        return LET_IN if "code=" in reply.headers.get("Location", "") else re.search(f"{WRONG}|{LOCKED}", reply.text)[0]

    return send


def guess_from_many_addresses():
    PassphraseMiss.objects.bulk_create(PassphraseMiss() for _ in range(passphrase.MOST_MISSES_OF_STRANGERS))


@pytest.mark.long
def test_a_stranger_locks_out_only_their_own_network(attempt):
    guesses = [attempt(f"2001:db8::{number}", "a wrong guess") for number in range(1, 7)]

    assert guesses == [WRONG] * 5 + [LOCKED]
    assert attempt("192.0.2.2") == LET_IN


@pytest.mark.long
def test_the_guesses_of_many_addresses_are_limited_together(attempt):
    guess_from_many_addresses()

    assert attempt("192.0.2.2") == LOCKED


@pytest.mark.long
def test_a_browser_that_has_given_the_passphrase_gets_in_whatever_strangers_do(attempt):
    attempt("192.0.2.2")
    guess_from_many_addresses()

    assert attempt("192.0.2.3", cookie=attempt.cookie) == LET_IN


@pytest.mark.both_engines
def test_a_paired_phone_gets_in_whatever_strangers_do(attempt, server):
    code = phones.pairing_link(server.public, actor=owner.OWNER_HERE).rpartition("/")[2]
    secret = phones.pair(phones.find_code(code, server.public), "Pixel")
    guess_from_many_addresses()

    assert attempt("192.0.2.2", cookie=f"{phones.COOKIE}={secret}") == LET_IN


def test_a_made_up_cookie_counts_for_nothing(attempt):
    guess_from_many_addresses()

    assert attempt("192.0.2.2", cookie=f"{passphrase.COOKIE}=browser:signature") == LOCKED


@pytest.mark.long
def test_a_known_browser_has_five_guesses_too(attempt):
    attempt("192.0.2.2")
    cookie = attempt.cookie

    assert [attempt(f"192.0.2.{number}", "a wrong guess", cookie) for number in range(6)] == [WRONG] * 5 + [LOCKED]


@pytest.mark.long
def test_pruning_does_not_end_a_lock_early(attempt):
    for _ in range(5):
        attempt("192.0.2.2", "a wrong guess")

    with later(minutes=5):
        shared_rates.prune()

    assert attempt("192.0.2.2") == LOCKED
