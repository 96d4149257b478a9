"""Session summaries say what was saved, ask for nothing, and go by themselves."""

import json

import pytest

from flowstate_site.service import jobs
from memory.models import Change, Event, Record
from review.models import Item
from tests.support import apps, owner
from tests.support.clock import later

LINE = "codex logged “Use WireGuard”, “Raised the MTU”; finished “Ship”"


def lines(app):
    return app.review("list", group="summaries")["items"]


def chat(connect, *learnings, project="Atlas"):
    app = connect("codex")
    for learning in learnings:
        app.log("learning", learning, project)
    app.close()


@pytest.mark.both_engines
def test_it_gives_the_records_words_and_names_its_app(claude, summary):
    assert lines(claude) == [f"#{summary} (Atlas, session_summary): [auto-captured] {LINE}"]


def test_it_counts_what_it_has_no_room_for(claude, connect):
    chat(connect, *(f"Lesson {letter}" for letter in "abcdefghijkl"))

    assert lines(claude)[0].endswith("codex logged “Lesson a”, “Lesson b”, “Lesson c”, and 9 more")


def test_it_names_what_is_no_record_too(claude, connect):
    codex = connect("codex", tools="full")
    codex.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway")
    codex.ok("manage_variables", action="create", project="Atlas", name="PORT", value="8080")
    codex.close()

    assert lines(claude)[0].endswith("codex left the note “Halfway”; logged “PORT = 8080”")


def test_it_stores_none_of_their_words_and_so_loses_those_of_a_deleted_record(claude, summary):
    assert "WireGuard" not in json.dumps(list(Item.objects.values()), default=str)

    claude.memory("delete", "decision 1")

    assert lines(claude)[0].endswith("codex logged “Raised the MTU”; finished “Ship”")


def test_one_that_an_earlier_version_stored_as_ids_is_worded_too(claude, summary):
    Item.objects.update(summary=Item.objects.get().session.summary)

    assert lines(claude)[0].endswith(LINE)


@pytest.mark.both_engines
def test_a_kept_one_is_in_the_brief_in_words(claude, summary):
    owner.approve(summary)

    assert f"Last session that the user reviewed:\n- Summary | {LINE}\n" in claude.brief()


def test_a_kept_one_does_not_quote_what_an_app_has_reworded_since(claude, summary):
    owner.approve(summary)

    claude.memory("update", "decision 1", summary="Use no tunnel")

    assert "- Summary | codex logged decision #1, “Raised the MTU”" in claude.brief()


def test_the_brief_does_not_count_it_as_waiting(claude, summary):
    assert "Review queue" not in claude.brief()
    claude.suggest("todo", "Rest")
    assert "Review queue: 1 waiting" in claude.brief()


def test_no_card_is_shown_for_it_unasked(claude, summary):
    assert claude.ok("show_review_card")["shown"] == 0


def test_no_dialog_asks_about_it(connect, summary):
    user = apps.User()

    walked = connect("claude-code", user=user).review("walk")

    assert (user.asked, walked["waiting"]) == ([], 0)


@pytest.mark.both_engines
def test_the_queue_has_one_row_of_them_for_each_project(claude, connect, summary):
    claude.create_project("Borealis")
    chat(connect, "Clocks drift")
    chat(connect, "Tiles are square", project="Borealis")

    listed = claude.review("list", project=None)

    assert (listed["items"], listed["note"]) == ([], "Nothing waits.")
    assert [(row["project"], row["count"], row["latest"]) for row in listed["session_summaries"]] == [
        ("Borealis", 1, "codex logged “Tiles are square”"),
        ("Atlas", 2, "codex logged “Clocks drift”"),
    ]


@pytest.mark.long
def test_the_terminal_says_that_nothing_waits_and_folds_them(connect, summary):
    chat(connect, "Clocks drift")

    first, _, _, fold, _ = owner.run("review").screen.splitlines()

    assert first == "Nothing waits for you."
    assert fold.split(maxsplit=2) == ["Atlas", "2", "codex logged “Clocks drift”"]


@pytest.mark.long
def test_the_terminal_lists_them_when_asked(summary):
    assert LINE in owner.piped("review", "summaries").screen


@pytest.mark.long
def test_one_answer_clears_them_all_and_nothing_else(claude, connect, summary):
    chat(connect, "Clocks drift")
    suggestion = claude.suggest("todo", "Rest")

    owner.run("reject", "--group", "summaries", typing=["y"])

    assert owner.waiting() == [suggestion]


@pytest.mark.both_engines
@pytest.mark.parametrize(("days", "status"), [(13, "pending"), (15, "rejected")])
def test_it_lapses_after_two_weeks_with_its_records_kept(summary, days, status):
    with later(days=days):
        assert jobs.run(jobs.SWEEP)

    assert (Item.objects.get(pk=summary).status, Record.objects.count()) == (status, 3)


def test_what_waits_for_the_owner_never_lapses(claude):
    suggestion = claude.suggest("todo", "Rest")

    with later(days=100):
        assert jobs.run(jobs.SWEEP)

    assert owner.waiting() == [suggestion]


def test_one_whose_answer_the_owner_has_undone_gets_two_more_weeks(summary):
    owner.reject(summary)

    with later(days=20):
        owner.undo(Change.objects.get(event=Event.DECIDED))
        assert jobs.run(jobs.SWEEP)

    assert summary in owner.waiting()
