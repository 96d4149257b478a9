"""The two caps and the line, over days."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from relay.server import registry
from relay.server.registry import Caps, Enrolled

ONE_PLACE = Caps(devices=1)


@pytest.fixture
def clock(store):
    with time_machine.travel(timezone.now(), tick=False) as travelling:
        yield travelling


def codes(count):
    return [registry.invite(timedelta(minutes=15)) for _ in range(count)]


def ask(code, caps=ONE_PLACE):
    """Its place in line, "in", or None."""
    result = registry.enrol(code, "test", caps)
    return "in" if isinstance(result, Enrolled) else result and result.position


@pytest.mark.both_engines
def test_a_code_lasts_its_minutes(clock):
    early, late = codes(2)
    clock.shift(timedelta(minutes=14))
    assert ask(early, Caps()) == "in"
    clock.shift(timedelta(minutes=2))
    assert ask(late, Caps()) is None


def test_a_free_place_is_held_for_the_oldest_code_and_one_that_misses_it_keeps_its_place(clock):
    first, older, newer, newest = codes(4)
    occupant = registry.enrol(first, "test", ONE_PLACE)
    assert [ask(newer), ask(older), ask(newer), ask(newest)] == [1, 1, 2, 3]

    registry.revoke(occupant.handle)
    registry.hold_places(ONE_PLACE)
    clock.shift(timedelta(hours=47))
    assert ask(newer) == 2
    clock.shift(timedelta(hours=2))
    occupant = registry.enrol(newer, "test", ONE_PLACE)

    assert (ask(older), ask(newest)) == (1, 2)
    registry.revoke(occupant.handle)
    assert (ask(newest), ask(older)) == (2, "in")


def test_a_waiting_code_ends_a_week_after_it_was_told_to_ask_again(clock):
    first, patient, forgetful = codes(3)
    assert [ask(first), ask(patient), ask(forgetful)] == ["in", 1, 2]

    clock.shift(timedelta(days=7, hours=23))
    assert ask(patient) == 1
    clock.shift(timedelta(hours=2))

    assert (ask(patient), ask(forgetful)) == (1, None)


@pytest.mark.both_engines
def test_the_weekly_cap_counts_revoked_devices_and_says_when_there_is_room(clock):
    caps, began = Caps(devices=10, weekly=2), timezone.now()
    registry.revoke(registry.enrol(*codes(1), "test", caps).handle)
    clock.shift(timedelta(days=2))
    second, third, fourth = codes(3)
    assert ask(second, caps) == "in"

    waiting = [registry.enrol(code, "test", caps) for code in (third, fourth)]

    assert waiting == [("weekly", 1, began + timedelta(days=7)), ("weekly", 2, began + timedelta(days=9))]
    clock.move_to(waiting[0].retry_at)
    assert (ask(fourth, caps), ask(third, caps)) == (2, "in")
