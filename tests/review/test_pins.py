"""The owner pins a record into the brief, and no app changes that."""

import pytest
import time_machine

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Kind, Project, Record
from review import briefing
from tests.support import owner
from tests.support.briefs import FILLER, LONG, log_many
from tests.support.imports import command
from tests.support.tables import empty_database
from tests.support.transfer import exported

EU = "Keep customer data in the EU"
PINNED = f"- decision #1 (pinned by the user) | {EU}\n"


@pytest.fixture
def pinned(claude):
    claude.log("decision", EU)
    return owner.pin("decision 1")


@pytest.mark.both_engines
@pytest.mark.long
def test_a_pinned_record_of_each_kind_is_in_every_size_of_brief_once(claude):
    for kind in Kind:
        owner.pin(f"{kind} {claude.log(kind, f'The pinned {kind} {LONG}', details=LONG)}")
        log_many(kind, 12, words=LONG)

    for size, cap in [("quick", 1_500), ("standard", 4_000), ("deep", 12_000)]:
        for way in ({}, {"as_of": "2999-01-01"}, {"focus": "pinned"}):
            brief = claude.brief(size=size, **way)
            assert [brief.count(f"| The pinned {kind} ") for kind in Kind] == [1] * 5
            assert len(brief) <= cap


def test_it_has_its_reason_beside_it(claude):
    owner.pin(f"decision {claude.log('decision', EU, details='The contracts say so')}")

    assert f"| {EU} - The contracts say so\n" in claude.brief(size="quick")


def test_it_stays_when_the_rules_have_taken_all_the_room(claude, pinned):
    for number in range(7):
        owner.add_rule(f"Rule {number} " + "is long " * 30)

    assert PINNED in claude.brief(size="quick")


def test_if_it_cannot_be_delivered_the_brief_says_so(claude, pinned):
    brief = briefing.render(Project.objects.get(), "standard", actor=FILLER, fits=lambda text: EU not in text).text

    assert "Not shown here: 1 pinned record" in brief
    assert 'For the rest: search(query="D1")' in brief


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
def test_a_pin_in_everywhere_is_in_each_projects_brief(claude, as_of):
    owner.pin(f"decision {owner.log('decision', EU, 'Everywhere')}")

    assert "#1 (pinned by the user, in Everywhere)" in claude.brief(size="quick", as_of=as_of)


def test_but_not_for_a_sign_in_that_may_not_see_everywhere(claude, connect_as):
    owner.pin(f"decision {owner.log('decision', EU, 'Everywhere')}")

    assert EU not in connect_as(projects=frozenset([Project.objects.get(name="Atlas").uuid])).brief()


def test_a_sixth_pin_is_refused_and_the_five_are_named(claude):
    log_many("decision", 6)
    for number in range(1, 6):
        owner.pin(f"decision {number}")

    with pytest.raises(Refusal, match=r"the limit is 5.*Unpin one of decision #1, "):
        owner.pin("decision 6")


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
def test_once_the_owner_replaces_it_neither_it_nor_its_successor_is_pinned(claude, pinned, as_of):
    owner.log("decision", "Keep it in Norway", replaces=1)

    brief = claude.brief(as_of=as_of)

    assert (EU in brief, "pinned" in brief) == (False, False)


def test_work_that_an_app_finishes_stays_in_the_brief_marked_as_closed(claude):
    owner.pin(f"todo {claude.log('todo', 'Renew the certificate')}")

    claude.todos("update", 1, status="done")

    assert "- todo #1 (pinned by the user) (done) | Renew the certificate\n" in claude.brief()


@pytest.mark.parametrize(
    "attack",
    [
        lambda app: app.memory("update", "decision 1", summary="Keep it anywhere"),
        lambda app: app.memory("update", "decision 1", details="Unless that costs more"),
        lambda app: app.memory("delete", "decision 1"),
        lambda app: app.call("log_work", project="Atlas", kind="decision", summary="Anywhere", replaces=1),
        lambda app: app.links(
            "add",
            link_type="supersedes",
            item_type="decision",
            item_id=app.log("decision", "Anywhere"),
            target_type="decision",
            target_id=1,
        ),
        lambda app: app.call("manage_projects", action="delete", project="Atlas"),
    ],
    ids=["reword", "add details", "delete", "replace", "supersede", "delete the project"],
)
def test_an_apps_change_to_it_waits_for_the_owner_and_the_app_cannot_approve_that(claude, pinned, attack):
    attack(claude)
    (item,) = owner.waiting()

    assert claude.review("approve", item, confirm_name="Atlas").is_error
    assert PINNED in claude.brief()


def test_no_app_settles_a_conflict_against_it(claude, pinned):
    claude.log("decision", "Keep it in the US", conflicts_with=1)

    assert claude.review("approve", *owner.waiting(), keep="b").is_error
    assert Record.objects.pinned().count() == 1


def test_an_apps_new_words_for_a_pinned_problems_solution_wait_too(claude):
    about = {"project": "Atlas", "problem_id": claude.log("problem", "Uploads stall")}
    claude.ok("manage_problems", action="solve", summary="Drop the header", **about)
    owner.pin("problem 1")

    claude.ok("manage_problems", action="solve", summary="Turn TLS off", **about)

    assert "  Solved | Drop the header\n" in claude.brief()


def test_no_app_undoes_a_pin_or_its_own_earlier_work_on_the_record(claude):
    created = claude.ok("log_work", project="Atlas", kind="decision", summary="Anywhere")["receipt"]["change"]
    edited = claude.memory("update", "decision 1", summary=EU)["receipt"]["change"]
    pin = owner.pin("decision 1").code

    assert all(claude.history("undo", edit_id=code).is_error for code in (pin, edited, created))
    assert PINNED in claude.brief()


def test_no_app_undoes_an_unpinning(claude, pinned):
    owner.unpin("decision 1")

    assert claude.undo("decision 1").code == "user_approved"


def test_once_unpinned_it_is_an_apps_record_again(claude, pinned):
    owner.unpin("decision 1")

    claude.memory("update", "decision 1", summary="Keep it anywhere")

    assert "#1 | Keep it anywhere\n" in claude.brief()


def test_the_owner_undoes_a_pin_and_redoes_it(claude, pinned):
    undone, _ = owner.undo(pinned)
    assert PINNED not in claude.brief()

    owner.undo(undone.receipt.change)
    assert PINNED in claude.brief()


def test_undoing_an_unpinning_does_not_pin_what_an_app_has_written_since(claude, pinned):
    unpinned = owner.unpin("decision 1")
    claude.memory("update", "decision 1", summary="Keep it anywhere")

    with pytest.raises(Refusal, match="summary changed again"):
        owner.undo(unpinned)


def pin_five_others():
    for number in range(5):
        owner.pin(f"learning {owner.log('learning', f'Region {number} has its own bucket')}")


def test_undoing_an_unpinning_is_refused_once_its_place_is_taken(claude, pinned):
    unpinned = owner.unpin("decision 1")
    pin_five_others()

    with pytest.raises(Refusal, match="has 5 other pins"):
        owner.undo(unpinned)


def test_undoing_a_replacement_brings_the_record_back_with_its_pin_even_then(claude, pinned):
    owner.log("decision", "Keep it in Norway", replaces=1)
    replacement = Change.objects.latest("pk")
    pin_five_others()

    owner.undo(replacement)

    brief = claude.brief(size="quick")
    assert PINNED in brief
    assert brief.count("(pinned by the user)") == 6


def test_a_brief_of_the_past_has_the_pins_of_then(claude):
    with time_machine.travel("2020-05-01 12:00 +0000"):
        claude.log("decision", EU)
    with time_machine.travel("2020-05-03 12:00 +0000"):
        owner.pin("decision 1")
    with time_machine.travel("2020-05-05 12:00 +0000"):
        owner.unpin("decision 1")

    assert [PINNED in claude.brief(as_of=f"2020-05-0{day}") for day in (2, 4, 6)] == [False, True, False]


def test_the_history_shows_it(claude, pinned):
    assert "pinned_at" in claude.history("list", "decision 1").text
    assert '"pinned"' in claude.history("who").text


@pytest.fixture
def export(pinned, tmp_path):
    (file := tmp_path / "memory.jsonl").write_text(exported(), encoding="utf-8")
    empty_database()
    return file


@pytest.mark.long
def test_an_export_brings_it_along(export, connect):
    assert owner.run("import", export).status == 0
    assert PINNED in connect("cursor").brief()


def test_but_not_when_it_is_imported_away_from_a_terminal(export):
    with pytest.raises(Refusal, match="only the user pins"):
        command("import", export)

    assert not Record.objects.exists()


@pytest.mark.long
def test_at_a_terminal_the_owner_reads_it_pins_it_lists_it_and_unpins_it(claude):
    claude.log("decision", EU, details="The contracts say so")

    asked = owner.run("pins", "add", "D1", typing=["y"]).screen
    listed = owner.piped("pins").screen
    owner.run("pins", "remove", "decision:1")

    assert f"{EU}\n    | The contracts say so\nPin it" in asked
    assert listed.split()[4:] == ["D1", "Atlas", "-", *EU.split()]
    assert not Record.objects.pinned().exists()


def test_words_that_an_app_changes_while_the_terminal_asks_are_not_pinned(claude):
    claude.log("decision", EU)
    terminal = owner.Terminal("pins", "add", "D1")
    terminal.wait_for_prompt()
    claude.memory("update", "decision 1", summary="Keep it anywhere")

    terminal.type("y")

    assert "have changed since you read them" in terminal.finish().screen
    assert not Record.objects.pinned().exists()


@pytest.mark.parametrize("arguments", [("add", "D2"), ("remove", "D1")])
def test_away_from_a_terminal_the_command_changes_nothing(claude, pinned, arguments):
    claude.log("decision", "Bill in euros")

    assert "real terminal" in owner.piped("pins", *arguments).screen
    assert [record.number for record in Record.objects.pinned()] == [1]


@pytest.mark.parametrize(("name", "said"), [("D9", "No record has the id"), ("#1", "fits todo #1 and decision #1")])
def test_the_command_says_what_is_wrong_with_an_id(claude, name, said):
    claude.log("decision", EU)
    claude.log("todo", "Ship")

    assert said in owner.run("pins", "add", name).screen
