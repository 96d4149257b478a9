import re

import pytest
import time_machine

from identity.actor import Actor, IdentifiedBy
from memory.models import Kind, Project
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN
from memory.work import records
from tests.support import owner
from tests.support.briefs import LONG, log_many, project_in

CAPS = {"quick": 1500, "standard": 4000, "deep": 12_000}
FILLER = Actor(app="filler", identified_by=IdentifiedBy.SELF_REPORTED)


def fill(each, text, **more):
    for kind in Kind:
        for n in range(each):
            draft = records.Draft(kind=kind, summary=f"{n} {text}", details=text, **more)
            records.log(Project.objects.get(), draft, actor=FILLER)


@time_machine.travel("2030-05-04 12:00 +0000")
def test_the_brief_lays_out_each_kind_with_its_id(claude):
    claude.ok("manage_projects", action="update", project="Atlas", description="A mesh VPN")
    claude.log("todo", "Tidy the docs", priority="low")
    claude.log("todo", "Fix login", priority="critical")
    claude.log("todo", "Add metrics")
    claude.log("todo", "Add tracing")
    claude.log("problem", "Handshake stalls", priority="urgent")
    claude.log("change", "Raised the MTU", details="Fewer\nfragments", component="Tunnel")
    claude.log("decision", "Use WireGuard")
    claude.log("learning", "Clocks drift", category="gotcha")

    assert claude.brief().splitlines()[:-1] == [
        "FlowState brief: project #1 (active)",
        "Session #1",
        "Review mode: auto_only",
        FENCE_OPEN,
        "Project | Atlas",
        "About | A mesh VPN",
        "Open todos:",
        "- [critical] #2 | Fix login",
        "- [normal] #4 | Add tracing",
        "- [normal] #3 | Add metrics",
        "- [low] #1 | Tidy the docs",
        "Open problems:",
        "- [high] #1 | Handshake stalls",
        "Recent decisions:",
        "- 2030-05-04 #1 | Use WireGuard",
        "Key learnings:",
        "- [gotcha] #1 | Clocks drift",
        "Recent changes:",
        "- 2030-05-04 #1 | Tunnel: Raised the MTU - Fewer fragments",
        FENCE_CLOSE,
    ]


@pytest.mark.parametrize("text", ["short", "many words " * 150, "部署" * 400, "🚀" * 400, "![" * 400], ids=len)
@pytest.mark.long
def test_each_size_keeps_its_cap_and_still_shows_every_section(claude, text):
    claude.ok("manage_projects", action="update", project="Atlas", name="A" + text[:110], description=text)
    fill(45, text, source="user_stated")

    for size, cap in CAPS.items():
        shown = claude.brief(1, size=size)
        assert len(shown) <= cap
        assert len(shown.encode()) <= 18_000
        assert FENCE_CLOSE in shown
        lines = [line for line in shown.splitlines() if line.startswith("- ")]
        assert all(re.search(r"#\d+ ", line) for line in lines)
        sections = re.findall(r"^(\w+ \w+).*:\n- ", shown, re.M)
        assert len(sections) == (3 if size == "quick" else 5), shown
        assert re.search(r"Open todos \(\d+ of 45\):", shown)


@pytest.mark.both_engines
@pytest.mark.long
def test_a_larger_size_shows_more(claude):
    fill(45, "a note of an everyday length, about so long")

    quick, standard, deep = (claude.brief(size=size).count("\n- ") for size in CAPS)

    assert (quick >= 12, standard >= 48, deep >= 160) == (True, True, True)
    assert claude.brief() == claude.brief(size="standard")


@pytest.mark.parametrize("size", ["quick", "standard"])
def test_decisions_get_several_times_the_lines_of_changes_and_stand_above_them(claude, size):
    log_many("decision", 40)
    log_many("change", 40)

    brief = claude.brief(size=size)

    assert brief.count("| Decision ") >= 4 * max(1, brief.count("| Change "))
    assert "| Decision " not in brief.partition("Recent changes")[2]


@pytest.mark.parametrize("kind", ["decision", "learning"])
def test_decisions_and_learnings_get_the_room_that_no_other_section_needs(claude, kind):
    log_many(kind, 40, words=LONG)

    assert 3_800 < len(claude.brief()) <= 4_000


def test_changes_give_way_before_decisions_do(claude):
    log_many("decision", 14)
    log_many("change", 4)
    roomy = claude.brief()
    for number in range(7):
        owner.add_rule(f"Rule {number} " + "is long " * 33)

    tight = claude.brief()

    assert (roomy.count("| Decision "), roomy.count("| Change ")) == (14, 4)
    assert (tight.count("| Decision "), tight.count("| Change ") < 4) == (14, True)


def test_with_no_project_named_it_lists_them(claude):
    claude.create_project("Borealis")

    assert "Projects:\n- | Borealis\n- | Atlas\n" in claude.ok("start_here").text


def test_with_no_projects_it_says_how_to_make_one(connect):
    assert 'manage_projects(action="create"' in connect("cursor").ok("start_here").text


def test_an_unknown_project_gets_the_reason_and_the_list(claude):
    shown = claude.brief("Borealis")

    assert shown.startswith(f'No project was found.\n{FENCE_OPEN}\nWhy | No project is called "Borealis".')
    assert "\n- | Atlas\n" in shown
    assert Project.objects.count() == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"folder": "/home/me/code/atlas"},
        {"folder": "C:\\code\\Atlas\\"},
        {"folder": "file:///c%3A/My%20Code/atlas"},
    ],
)
def test_the_brief_also_finds_a_project_by_its_folder(claude, arguments):
    assert project_in(claude.ok("start_here", **arguments).text) == "Atlas"


def test_a_part_of_two_names_picks_neither(claude):
    claude.create_project("Atlantis")

    assert claude.brief("atla").startswith("No project was found")


@pytest.mark.both_engines
@time_machine.travel("2030-05-04 20:30 +0000")
def test_every_day_and_time_in_it_is_local(claude, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    for kind in ("decision", "change", "learning"):
        claude.log(kind, f"A {kind} on port 8001")
    claude.memory("mark_checked", "decision 1")
    claude.memory("delete", "learning 1")
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway")

    for brief in (claude.brief(), claude.brief(focus="port"), claude.brief(as_of="2030-05-05")):
        assert set(re.findall(r"\d{4}-\d\d-\d\d", brief)) == {"2030-05-05"}
        assert "H1 (2030-05-05 05:30," in brief


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
@pytest.mark.parametrize("kind", Kind.values)
def test_a_quick_brief_shows_the_only_record_that_there_is(claude, kind, as_of):
    claude.log(kind, "Clocks drift")

    brief = claude.brief(size="quick", as_of=as_of)

    assert "| Clocks drift" in brief
    assert "No records" not in brief


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
def test_it_counts_closed_work_if_none_of_its_kind_is_open(claude, as_of):
    claude.log("decision", "Use Postgres")
    claude.todos("update", claude.log("todo", "Ship"), status="done")

    assert "\nNot shown here: 1 closed todo.\n" in claude.brief(as_of=as_of)


def test_it_counts_the_kinds_whose_room_the_rules_have_taken(claude):
    for number in range(7):
        owner.add_rule(f"Rule {number} " + "is long " * 30)
    fill(1, "many words " * 20)

    brief = claude.brief(size="quick")

    assert "Recent decisions" not in brief
    assert re.search(r"^Not shown here: .*1 decision, 1 learning, 1 change\.$", brief, re.M)


def test_only_a_project_without_records_is_said_to_have_none(claude):
    assert "\nNo records to show.\n" in claude.brief()
