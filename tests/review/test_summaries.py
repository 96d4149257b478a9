"""Session summaries, and their records."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import jobs
from memory.db import job_results
from memory.models import Change, Record
from review import intake, summaries
from review.models import Item
from tests.support import bulk, owner
from tests.support.clock import later


def states(app, item):
    return app.review("list", item)["record_states"]


def test_a_closed_session_leaves_a_summary_that_lists_its_real_records(claude, summary):
    shown = claude.review("list", summary)

    assert shown["saved_records"] == ["decision:1 Use WireGuard", "change:1 Raised the MTU", "todo:1 Ship"]
    assert shown["record_states"] == {"decision:1": "saved", "change:1": "saved", "todo:1": "updated"}
    assert "change:1 (saved): Raised the MTU" in owner.run("approve", summary, typing=["n"]).screen


@pytest.mark.both_engines
def test_keep_all_puts_the_edited_line_in_the_brief(claude, summary):
    assert "Last session" not in claude.brief()

    claude.review("approve", summary, summary="Chose the tunnel")

    assert "Last session that the user reviewed:\n- Summary | Chose the tunnel" in claude.brief()
    assert set(states(claude, summary).values()) == {"kept"}


def test_not_keeping_a_summary_removes_nothing(claude, summary):
    claude.review("reject", summary)

    assert Record.objects.count() == 3
    assert "Last session" not in claude.brief()


@pytest.mark.long
def test_each_record_can_be_kept_removed_and_brought_back_while_the_summary_waits(claude, summary, settings):
    def do(name, verb):
        return owner.run("review", "record", summary, name, verb, typing=["y"])

    before = claude.record("change:1")
    assert do("decision:1", "keep").status == do("change#1", "remove").status == 0
    assert states(claude, summary) == {"decision:1": "kept", "change:1": "removed", "todo:1": "updated"}
    assert claude.find("MTU") == []
    assert list(settings.DATA_FOLDER.glob("backups/*change-1*"))
    assert "removed  restore" in owner.piped("review", "records", summary).screen

    assert do("change:1", "restore").status == 0

    assert claude.record("change:1") == before
    assert states(claude, summary)["change:1"] == "saved"
    assert owner.waiting() == [summary]


@pytest.mark.long
def test_a_record_that_is_older_changed_or_gone_cannot_be_removed(claude, summary):
    claude.memory("update", "decision 1", details="It is in the kernel")
    claude.memory("delete", "change 1")

    assert states(claude, summary) == {"decision:1": "changed since", "change:1": "gone", "todo:1": "updated"}
    for name, why in [("decision:1", "changed since"), ("todo:1", "older than"), ("todo:2", "does not list")]:
        ran = owner.run("review", "record", summary, name, "remove")
        assert (ran.status, why in ran.screen) == (1, True)
    assert Record.objects.count() == 2


@pytest.mark.both_engines
def test_remove_racing_keep_all_never_leaves_a_deleted_record_as_kept(claude, summary):
    terminals = [owner.Terminal("review", "record", summary, "change:1", "remove"), owner.Terminal("approve", summary)]
    assert all(terminal.wait_for_prompt() for terminal in terminals)

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda terminal: terminal.type("y"), terminals))
    removing, keeping = (terminal.finish() for terminal in terminals)

    assert sorted([removing.status, keeping.status]) == [0, 1]
    outcome = states(claude, summary)["change:1"], claude.find("MTU")
    assert outcome == (("removed", []) if removing.status == 0 else ("kept", ["Raised the MTU"]))


@pytest.mark.long
def test_sessions_that_only_read_undid_claimed_or_decided_queue_nothing(claude, connect):
    todo, item = claude.log("todo", "Ship"), claude.suggest("learning", "Clocks drift")
    claude.todos("update", todo, priority="low")
    work = [
        lambda app: app.undo("todo 1"),
        lambda app: app.todos("claim", todo),
        lambda app: app.review("approve", item),
        *[lambda app: app.ok("start_here", project="Atlas")] * 20,
    ]

    for act in work:
        app = connect("codex")
        assert not act(app).is_error
        app.close()

    assert owner.waiting() == []


def test_with_review_off_a_session_leaves_no_summary(claude):
    claude.review("set_mode", mode="off")
    claude.log("todo", "Ship")

    claude.close()

    assert not Item.objects.exists()


def test_an_idle_session_is_summed_up_once(claude):
    claude.log("todo", "Ship")

    for hours in (3, 4):
        with later(hours=hours):
            jobs.run_due()

    assert len(owner.waiting(kind="session_summary")) == 1


@pytest.mark.long
def test_a_lesson_logged_in_ten_sessions_is_one_line_and_its_summaries_go_by_the_week(claude, connect):
    for day in range(10):
        with later(days=day):
            app = connect("codex")
            app.log("learning", "Tests need TZ=UTC")
            app.close()
    assert claude.brief().count("Tests need TZ=UTC") == 1
    group, count = max(claude.review("list", group="summaries")["groups"].items(), key=lambda pair: pair[1])
    assert f"flowstate approve --group {group}" in owner.piped("review", "summaries").screen

    ran = owner.run("approve", "--group", group, typing=["y"])

    assert f"Decided {count} of {count}." in ran.screen
    assert 4 <= count <= 7
    assert len(owner.waiting()) == 10 - count


def test_an_app_cannot_take_back_a_record_that_the_user_has_kept(summary, connect):
    owner.approve(summary)

    assert connect("codex").undo("decision 1").code == "user_approved"


@pytest.mark.both_engines
def test_an_old_session_that_only_its_summary_refers_to_is_kept_and_stops_no_pruning(claude, summary):
    Change.objects.update(session=None)  # As after the import of an older database.

    with later(days=100):
        jobs.run(jobs.PRUNE)

    assert job_results.last(jobs.PRUNE).is_ok
    assert Item.objects.get(pk=summary).session


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
def test_bringing_a_record_back_undoes_no_clearing_that_has_taken_it_since(claude, summary, monkeypatch, is_large):
    if is_large:
        bulk.shrink(monkeypatch.setattr)
    item = Item.objects.get(pk=summary)
    summaries.decide_record(item, "change:1", summaries.Verb.REMOVE, owner.AT_TERMINAL)
    owner.undo(Change.objects.get(event="deleted"))
    intake.clear(item.project, actor=owner.OWNER)
    bulk.finish()

    with pytest.raises(Refusal, match="together with others"):
        summaries.decide_record(item, "change:1", summaries.Verb.RESTORE, owner.AT_TERMINAL)

    assert Record.objects.count() == 0
