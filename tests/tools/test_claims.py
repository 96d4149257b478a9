import pytest
from django.db import IntegrityError, transaction

from memory.models import Claim
from tests.support.clock import later

pytestmark = pytest.mark.both_engines


@pytest.fixture(autouse=True)
def fix_login(claude):
    claude.log("todo", "Fix login")


def test_a_second_claim_is_refused_and_names_the_holder(claude, cursor):
    first = cursor.todos("claim", 1)

    second = claude.todos("claim", 1)

    assert (first["claimed"], first["renewed"], first["expires_in"]) == (True, False, "15m")
    assert (second.code, second["holder"]) == ("claimed_by_other", "cursor on laptop")
    assert second["expires_at"] == first["expires_at"]
    assert [claude.todos(action, 1).code for action in ("renew", "release", "handoff")] == ["not_your_claim"] * 3


def test_others_see_the_claim_and_next_skips_it(claude, cursor):
    cursor.todos("claim", 1, minutes=65)

    assert "#1 (claimed by cursor, expires in 1h 5m) | Fix login\n  Holder | cursor on laptop\n" in claude.brief()
    assert "(claimed by you," in cursor.brief()
    reply = claude.todos("next")
    assert (reply["next"], reply["claimed_by_others"]) == (
        [],
        ["#1 Fix login (claimed by cursor on laptop, expires in 1h 5m)"],
    )
    assert "cursor" in claude.todos("list")["items"][0]["claim"]


def test_two_live_windows_of_one_app_are_two_holders(claude, connect):
    claude.todos("claim", 1)

    refusal = connect("claude-code", workspace="desk").todos("claim", 1)

    assert (refusal.code, "earlier connection" in refusal.text) == ("claimed_by_other", False)


def test_the_database_itself_allows_one_claim_on_a_todo(claude):
    claude.todos("claim", 1)
    held = Claim.objects.get()

    with pytest.raises(IntegrityError), transaction.atomic():
        Claim.objects.create(project=held.project, todo=held.todo, session=held.session, expires_at=held.expires_at)


def test_renewing_or_claiming_again_extends_it(claude, cursor):
    assert claude.todos("renew", 1).code == "not_claimed"
    claude.todos("claim", 1, minutes=1)

    assert claude.todos("renew", 1, minutes=30)["expires_in"] == "30m"
    assert claude.todos("claim", 1, minutes=120)["renewed"]
    with later(minutes=119):
        assert cursor.todos("claim", 1).code == "claimed_by_other"


def test_a_claim_that_ran_out_is_free_and_its_old_holder_cannot_renew_it(claude, cursor):
    claude.todos("claim", 1)

    with later(minutes=16):
        assert "claimed" not in cursor.brief()
        assert claude.todos("renew", 1).code == "claim_expired"
        assert cursor.todos("claim", 1)["claimed"]
        assert claude.todos("renew", 1).code == "not_your_claim"


def test_a_claim_ends_with_an_idle_session_even_before_the_sweep(claude, connect):
    sleepy = connect("codex", idle_minutes=5)
    sleepy.todos("claim", 1, minutes=60)

    with later(minutes=6):
        assert "claimed" not in claude.brief()
        assert sleepy.todos("renew", 1).code == "claim_expired"
        assert claude.todos("claim", 1)["claimed"]


def test_a_claim_ends_when_its_app_quits_and_the_history_says_so(claude, cursor):
    cursor.todos("claim", 1)

    cursor.close()

    assert claude.todos("claim", 1)["claimed"]
    events = [(row["event"], row["app"]) for row in claude.history("who")["rows"][:3]]
    assert events == [("todo_claim", "claude-code"), ("todo_cleared", "FlowState"), ("todo_claim", "cursor")]


def test_release_frees_it(claude, cursor):
    claude.todos("claim", 1)

    assert [claude.todos("release", 1)["released"] for _ in range(2)] == [True, False]
    assert claude.todos("renew", 1).code == "not_claimed"
    assert cursor.todos("claim", 1)["claimed"]


def test_anyone_may_finish_a_claimed_todo_with_a_warning_that_the_history_keeps(claude, cursor):
    cursor.todos("claim", 1)
    assert "claim_warning" not in cursor.todos("update", 1, status="in_progress").data

    done = claude.todos("update", 1, status="done")

    assert "claimed by cursor on laptop" in done["claim_warning"]
    assert not Claim.objects.exists()
    assert claude.history("who")["rows"][0]["event"] == "todo_override"
    claude.undo("todo 1")
    assert claude.todos("claim", 1).code == "claimed_by_other"


def test_undo_cannot_be_used_to_take_another_windows_claim_away(claude, cursor):
    receipt = cursor.todos("claim", 1)["receipt"]

    assert claude.history("undo", edit_id=receipt["change"]).code == "not_your_record"
    assert claude.undo("todo 1").code == "still_referenced"


def test_a_handoff_frees_the_todo_and_stands_first_until_it_is_picked_up(claude, cursor):
    claude.todos("claim", 1)
    left = claude.todos("handoff", 1, where_i_was="Traced it to the cookie", next_step="Set SameSite")
    assert (left["released"], left["handoff_id"]) == (True, 1)

    for size in ("quick", "standard", "deep"):
        brief = cursor.brief(size=size)
        assert "claude-code, todo #1) | Traced it to the cookie\n  Next | Set SameSite" in brief
        assert brief.index("HANDOFF") < brief.index("Open todos")

    taken, again = (
        app.ok("manage_handoffs", action="pickup", project="Atlas", handoff_id="H1") for app in (cursor, claude)
    )
    assert (taken["picked_up"], taken["handoff"]["next_step"]) == (True, "Set SameSite")
    assert ("picked_up" in again.data, "cursor has already" in again["note"]) == (False, True)
    assert "HANDOFF" not in cursor.brief()
    assert cursor.todos("claim", 1)["claimed"]


def test_the_same_handoff_after_a_new_claim_is_no_repeat_and_closing_the_todo_retires_its_notes(claude, cursor):
    claude.todos("handoff", 1)
    assert claude.todos("handoff", 1)["already_saved"]
    claude.todos("claim", 1)
    assert claude.todos("handoff", 1)["released"]

    cursor.todos("update", 1, status="done")

    assert "HANDOFF" not in claude.brief()


def test_handoff_notes_are_listed_and_the_brief_shows_the_newest_two_within_its_size(claude):
    def handoffs(action, **arguments):
        return claude.call("manage_handoffs", action=action, project="Atlas", **arguments)

    for n in range(4):
        handoffs("leave", where_i_was=f"Place {n} " + "far " * 245, next_step=f"Step {n} " + "on " * 160)
    handoffs("pickup", handoff_id=4)

    for size, cap in [("quick", 1500), ("standard", 4000), ("deep", 12_000)]:
        brief = claude.brief(size=size)
        assert len(brief) <= cap
        assert all(text in brief for text in ("(2 of 3)", "Place 2", "Step 2", "Place 1", "Fix login")), brief
    assert [row["id"] for row in handoffs("list")["handoffs"]] == [3, 2, 1]
    assert handoffs("list", include_picked_up=True, limit=1)["handoffs"][0]["picked_up_by"] == "claude-code"
    refused = [handoffs("leave"), handoffs("leave", where_i_was="x" * 1001), handoffs("pickup")]
    assert [reply.code for reply in refused] == ["where_required", "too_long", "handoff_id_required"]


def test_a_long_next_step_leaves_a_short_note_whole_in_the_brief(claude):
    for where in ("Halfway through the parser", "Lexer"):
        claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was=where, next_step="Go on " * 80)

    assert "Lexer\n  Next | Go on" in claude.brief(size="quick")
