from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from tests.support import owner
from tests.support.apps import User


@pytest.fixture
def user(store):
    """Makes a user who takes some seconds, by the test's clock, over each dialog."""
    with time_machine.travel(timezone.now()) as clock:

        def make(*answers, seconds=5, meanwhile=lambda: None):
            return User(*answers, think=lambda: (meanwhile(), clock.shift(timedelta(seconds=seconds))))

        yield make


@pytest.fixture
def summary(claude, connect):
    """Of a session that logged a decision and a change, and finished an older todo."""
    todo, codex = claude.log("todo", "Ship"), connect("codex")
    codex.log("decision", "Use WireGuard")
    codex.log("change", "Raised the MTU")
    codex.todos("update", todo, status="done")
    codex.close()
    (item,) = owner.waiting()
    return item
