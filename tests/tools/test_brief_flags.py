"""An open conflict hides neither side from the brief, and takes little from other records."""

import re

import pytest

from tests.support.briefs import log_many

CAPS = {"quick": 1500, "standard": 4000}


def decisions_in(brief):
    return {int(number) for number in re.findall(r"\| Decision (\d+) ", brief)}


def flag(app, *pairs):
    for one, other in pairs:
        assert not app.links("flag_conflict", item_id=one, target_id=other, topic="Which holds? " * 9).is_error


@pytest.mark.parametrize("way", [{}, {"as_of": "2999-01-01"}, {"focus": "everyday note"}], ids=str)
@pytest.mark.parametrize("size", CAPS)
def test_the_last_lines_that_had_room_keep_it_when_they_are_flagged(claude, size, way):
    log_many("decision", 45)
    before = sorted(decisions_in(claude.brief(size=size, **way)))
    flag(claude, before[:2], (before[2], 45))

    brief = claude.brief(size=size, **way)

    assert decisions_in(brief) >= {*before[:3], 45}
    assert f"#{before[0]} (unsettled: may conflict with #{before[1]})" in brief
    assert len(brief) <= CAPS[size]


@pytest.mark.long
def test_if_every_line_is_flagged_all_stay_and_are_marked(claude):
    log_many("decision", 12)
    before = sorted(decisions_in(claude.brief(size="quick")))
    flag(claude, *((number, 12) for number in before[:-1]))

    brief = claude.brief(size="quick")

    assert sorted(decisions_in(brief)) == before
    assert brief.count("(unsettled) |") == len(before)


@pytest.mark.long
def test_many_flags_on_old_decisions_leave_most_lines_to_the_others(claude):
    log_many("decision", 70)
    before = decisions_in(claude.brief())
    flag(claude, *((number, number + 1) for number in range(1, 24, 2)))

    brief = claude.brief()

    assert len(decisions_in(brief) & before) >= 0.75 * len(before)
    assert re.search(r"Also unsettled, until the user decides \([2-6] of 24\):", brief)
