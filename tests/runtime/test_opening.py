"""An app's opening requests are answered at once, and just as the service would answer them."""

from contextlib import contextmanager

import pytest
from filelock import FileLock
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from flowstate_site.client import opening
from tests.support.computer import eventually
from tests.support.opening import APP, LISTS, TOOLS, ask, connected, handshake, record, stateless

DRAWS_CARDS = {"extensions": {opening.CARDS: {"mimeTypes": ["text/html;profile=mcp-app"]}}}


@contextmanager
def slow_start(computer):
    """No service can start meanwhile, as if another were taking its time."""
    where = "from flowstate_site.lib import control; print(control.service_file('turn'))"
    with FileLock(computer.run("shell", "--no-imports", "-c", where).stdout.strip()):
        yield


def shaking_hands(version, capabilities=None):
    return [("initialize", handshake(capabilities, version)), *((method, {}) for method in LISTS)]


def without_a_handshake(capabilities=None):
    return [(method, stateless(capabilities)) for method in ("server/discover", *LISTS)]


def answers(window, requests):
    return [ask(window, method, **params) for method, params in requests]


@pytest.mark.long
def test_the_recording_is_current(computer):
    assert opening.RECORDING.read_text() == record(computer), "Run `python -m tests.support.opening`."


@pytest.mark.long
def test_before_the_service_is_up_an_app_gets_the_answers_that_it_would_give(computer):
    openings = [(shaking_hands(version), "default") for version in HANDSHAKE_PROTOCOL_VERSIONS]
    openings += [(without_a_handshake(), tools) for tools in TOOLS]

    with slow_start(computer):
        early = [answers(computer.window(handshake=False, FLOWSTATE_TOOLS=tools), sent) for sent, tools in openings]
        assert not computer.status()["running"]

    assert early == [answers(connected(computer, FLOWSTATE_TOOLS=tools), sent) for sent, tools in openings]


@pytest.mark.long
def test_the_service_starts_unasked_and_then_knows_the_app_from_its_handshake(computer):
    window = computer.window(handshake=False)
    ask(window, "initialize", **handshake())
    window.notify("notifications/initialized")

    eventually(lambda: computer.status()["windows"], "the window to connect")
    window.create_project("Atlas")

    assert window.ok("log_work", project="Atlas", kind="change", summary="Moved")["record"]["app"] == APP["name"]


@pytest.mark.long
def test_what_is_unusual_or_depends_on_the_owner_is_left_to_the_service(computer):
    openings = [
        [("initialize", handshake(version="1999-01-01"))],
        [("initialize", {**handshake(), "clientInfo": "an app"})],
        [("initialize", handshake({"roots": 7}))],
        [("tools/list", {})],
        [("server/discover", stateless(version="2999-01-01"))],
        [("initialize", handshake()), ("tools/list", {"cursor": 7})],
        shaking_hands(HANDSHAKE_PROTOCOL_VERSIONS[-1], DRAWS_CARDS),
        without_a_handshake(DRAWS_CARDS),
    ]

    first = [answers(computer.window(handshake=False), sent) for sent in openings]

    assert first == [answers(connected(computer), sent) for sent in openings]


@pytest.mark.long
def test_if_no_service_can_start_after_all_the_first_call_says_why(computer):
    computer.configure(stale_days="many")
    window = computer.window(handshake=False)
    ask(window, "initialize", **handshake())

    assert "stale_days" in window.call("start_here").text
