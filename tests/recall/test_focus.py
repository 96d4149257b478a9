"""What earns a line in the brief, with a focus and without."""

import re

import pytest

from memory.models import Project
from memory.work import records
from tests.support import owner


def bury(count=45):
    for n in range(count):
        for kind in ("decision", "learning", "change", "todo"):
            draft = records.Draft(kind=kind, summary=f"Unrelated {kind} number {n} about the colour of the buttons")
            records.log(Project.objects.get(), draft, actor=owner.OWNER)


@pytest.mark.long
def test_a_focus_brings_back_the_decisions_lessons_and_solved_problems_that_bear_on_it_however_old(claude):
    owner.add_rule("Never push to main")
    claude.log("decision", "Send uploads through the proxy")
    claude.log("decision", "Send uploads straight to S3", details="The proxy buffers", replaces=1)
    claude.log("learning", "Chunks must be 5 MB or more", files=["src/upload.py"])
    claude.log("problem", "Uploads stall on Safari")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Drop the Expect header")
    bury()
    wanted = [
        "#2 (replaces #1) | Send uploads straight to S3 - The proxy buffers",
        "#1 | Chunks must be",
        "Solved | Drop the Expect header",
    ]

    assert not any(line in claude.brief() for line in wanted)
    for size, cap in [("quick", 1_500), ("standard", 4_000)]:
        brief = claude.brief(focus="make uploads resumable", size=size)
        assert all(line in brief for line in [*wanted, "Never push to main", "Open todos"]), brief
        assert ("through the proxy" in brief, len(brief) <= cap) == (False, True)
    assert "Learnings that bear on your focus:\n- " in claude.brief(focus="src/upload.py")


@pytest.mark.both_engines
def test_a_focus_on_a_file_is_not_met_by_every_other_path(claude):
    for path in ("src/billing/webhooks.py", "src/api/orders.py"):
        claude.log("learning", f"Mind {path}")

    assert re.search(r"your focus:\n- .*webhooks.py\nKey learnings", claude.brief(focus="src/billing/refunds.py"))


@pytest.mark.both_engines
def test_a_focus_that_fills_its_room_keeps_the_cap_and_shows_nothing_twice(claude):
    bury(12)

    brief = claude.brief(focus="button colour")

    assert len(brief) <= 4_000
    assert brief.count("decision number 11 ") == 1
    assert "No decision, learning or solved problem was found for your focus" in claude.brief(focus="zebra")
    assert claude.call("start_here", project="Atlas", focus="x" * 2_001).code == "too_long"


@pytest.mark.parametrize("weight", [{"source": "user_stated"}, {"category": "gotcha"}])
@pytest.mark.long
def test_without_one_an_old_record_of_weight_keeps_its_line_beside_the_newest(claude, weight):
    claude.log("learning", "Clocks drift", **weight)
    claude.log("learning", "Tea helps")
    bury()

    brief = claude.brief()

    assert ("Clocks drift" in brief, "Tea helps" in brief, "learning number 44 " in brief) == (True, False, True)


def test_repeats_fold_into_one_line_and_their_opposites_do_not(claude):
    for summary in (
        "Tests need TZ=UTC",
        "The tests need TZ=UTC.",
        "test needs tz=utc",
        "Lint before tests",
        "Lint after tests",
    ):
        claude.log("learning", summary)

    lines = [line for line in claude.brief().splitlines() if line.startswith("- ")]

    assert len(lines) == 3
    assert "- [other] #3 (logged 3 times) | test needs tz=utc" in lines
