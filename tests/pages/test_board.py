"""The board and the todo list: where each todo stands, and what the owner does to it there."""

import html
import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.models import Claim, Link, Record
from tests.pages.conftest import text_of

BOARD = "/projects/1/board/"
COLUMNS = ("ready", "under_way", "blocked", "closed")


def columns(page):
    parts = re.split(r'data-column="\w+"', page)[1:]
    return dict(
        zip(COLUMNS, ([int(n) for n in re.findall(r'data-number="(\d+)"', part)] for part in parts), strict=True)
    )


def listed(me, state):
    return [int(number) for number in re.findall(r"<code>#(\d+)</code>", me.read("/projects/1/todos/", state=state))]


def card(me, number):
    """What the card's controls would send, as it is drawn now."""
    seen, claim = re.search(
        rf'data-number="{number}".*?data-seen="(\d+)".*?data-claim="(\d+)"', me.read(BOARD)
    ).groups()
    return {"seen": seen, "claim": claim, "next": BOARD}


def press(me, number, path="change", shown=None, **values):
    return me.send(f"/todos/{number}/{path}/", **(shown or card(me, number)), **values)


def said(page):
    return html.unescape(" ".join(re.findall(r'<p dir="auto">(.*?)</p>', page[page.index('id="status"') :])))


def state():
    return (
        list(Record.objects.order_by("pk").values_list("status", "priority")),
        list(Claim.objects.values_list("todo", "session", "expires_at")),
        list(Link.objects.live().values_list("key", flat=True)),
    )


@pytest.fixture
def work(claude, cursor):
    """Todo 1 is ready, cursor is on todo 2, todo 3 waits for problem 1, and todo 4 is done."""
    claude.log("problem", "The Überweg tunnel drops")
    for title in ("Paint the door", "Fix login", "Ship", "Plan"):
        claude.todos("add", title=title)
    cursor.todos("claim", 2)
    cursor.todos("update", 2, status="in_progress")
    claude.todos("block", 3, blocked_by_problem=1)
    claude.todos("update", 4, status="done")


@pytest.fixture
def awkward(claude, cursor):
    claude.log("problem", "It drops")
    for number, more in enumerate(
        [
            {},
            {"due_date": "2031-05-01"},
            {"due_date": "2030-05-01"},
            {"priority": "urgent"},
            {},  # 5 is claimed, and marked as blocked.
            {"blocked_by": [1]},
            {"blocked_by_problem": 1},
            {},  # The claim on 8 runs out.
            {},  # 9 waits for its subtask.
            {"parent_todo_id": 9},
            {"parent_todo_id": 7},
            {},  # 12 is claimed.
        ],
        1,
    ):
        claude.todos("add", title=f"Task {number}", **more)
    for number, minutes in [(5, 60), (8, 1), (12, 60)]:
        cursor.todos("claim", number, minutes=minutes)
    cursor.todos("update", 5, status="blocked")
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        yield {"ready": [4, 3, 2, 1, 8, 10], "under_way": [12], "blocked": [5, 6, 7, 9, 11], "closed": []}


@pytest.mark.both_engines
def test_the_board_the_list_and_next_agree_on_each_column_and_its_order(me, claude, awkward):
    told = claude.todos("next", limit=20)

    assert columns(me.read(BOARD)) == awkward
    assert {name: listed(me, name) for name in COLUMNS} == awkward
    assert [[row["id"] for row in told[key]] for key in ("next", "blocked")] == [awkward["ready"], awkward["blocked"]]


def test_the_brief_calls_the_same_todos_blocked(claude, awkward):
    lines = re.findall(r"^- \[\w+\] #(\d+)(.*)\| Task", claude.brief(size="deep"), re.M)
    blocked = [int(number) for number, tags in lines if re.search(r"\((blocked|waits)", tags)]
    ready = [int(number) for number, tags in lines if int(number) not in blocked and "claimed" not in tags]

    assert (set(ready), set(blocked)) == (set(awkward["ready"]), set(awkward["blocked"]))


def test_a_started_todo_that_nobody_holds_is_under_way_and_is_offered_first(me, claude, cursor, work):
    cursor.todos("release", 2)

    assert columns(me.read(BOARD))["under_way"] == [2]
    assert [row["id"] for row in claude.todos("next")["next"]] == [2, 1]


ACTIONS = [
    (1, "change", {"do": "in_progress"}, "Moved todo #1 to Under way.", "under_way"),
    (1, "change", {"do": "blocked"}, "Moved todo #1 to Blocked.", "blocked"),
    (1, "change", {"do": "cancelled"}, "Todo #1 is cancelled.", "closed"),
    (1, "change", {"do": "raise"}, "Todo #1 has urgent priority now.", "ready"),
    (1, "change", {"do": "low"}, "Todo #1 has low priority now.", "ready"),
    (2, "change", {"do": "pending"}, "Moved todo #2 to Ready. That ends the claim of cursor", "ready"),
    (2, "change", {"do": "blocked"}, "Moved todo #2 to Blocked.", "blocked"),
    (2, "change", {"do": "done"}, "Todo #2 is done. That ends the claim of cursor", "closed"),
    (2, "release", {}, "Released todo #2.", "under_way"),
    (4, "change", {"do": "pending"}, "Moved todo #4 to Ready.", "ready"),
    (1, "blockers/change", {"do": "add", "kind": "todo", "number": 2}, "Todo #1 waits for todo #2 now.", "blocked"),
    (3, "blockers/change", {"do": "remove", "kind": "problem", "number": 1}, "no longer waits for problem #1", "ready"),
]


def send(me, number, path, values, shown=None):
    return me.post(f"/todos/{number}/{path}/", (shown or card(me, number)) | values, follow=True).text


@pytest.mark.parametrize(("number", "path", "values", "message", "column"), ACTIONS)
def test_each_action_is_done_and_said_and_undo_takes_it_back(me, work, number, path, values, message, column):
    before = state()

    page = send(me, number, path, values)
    assert message in said(page)
    assert ">Undo<" in page[page.index('id="status"') :]
    assert number in columns(page)[column]
    assert state() != before

    assert said(me.send("/steps/undo/", next=BOARD)).startswith("Undone")
    assert state() == before


def test_a_visitor_sees_the_board_but_can_do_nothing_on_it(me, visitor, work):
    before = state()
    for number, path, values, *_ in ACTIONS:
        send(visitor, number, path, values, card(me, number))

    assert state() == before
    assert "<button" not in visitor.read(BOARD).split('id="board"')[1].split("</main>")[0]


@pytest.mark.both_engines
def test_a_card_that_an_app_has_changed_meanwhile_is_not_overwritten(me, claude, work):
    shown = card(me, 1)
    claude.todos("update", 1, title="Paint the whole house")

    page = press(me, 1, shown=shown, do="done")

    assert "claude-code changed todo #1 meanwhile" in said(page)
    assert 1 in columns(page)["ready"]


def test_the_owners_own_presses_and_a_renewal_are_no_reason_to_refuse(me, cursor, work):
    shown = card(me, 2)
    cursor.todos("renew", 2, minutes=30)

    for _ in range(2):
        page = press(me, 2, shown=shown, do="raise")

    assert said(page) == "Todo #2 has critical priority now."


def test_release_leaves_a_claim_that_was_made_since_the_page_was_drawn(me, claude, cursor, work):
    shown = card(me, 2)
    cursor.todos("release", 2)
    claude.todos("claim", 2)

    assert "claimed todo #2 meanwhile" in said(press(me, 2, "release", shown))
    assert Claim.objects.exists()


def test_a_card_with_a_blocker_stays_blocked_and_says_why(me, work):
    assert "stays in Blocked, as it waits for problem #1" in said(press(me, 3, do="in_progress"))


def test_a_cycle_is_refused_in_the_owners_words(me, claude, work):
    claude.todos("block", 2, blocked_by=[1])
    claude.todos("block", 3, blocked_by=[2])

    page = send(me, 1, "blockers/change", {"do": "add", "kind": "todo", "number": 3})

    assert "Todo #1 cannot wait for todo #3, which already waits for it" in said(page)


@pytest.mark.parametrize("values", [{"do": "explode"}, {"do": "done", "seen": "x"}, {"do": "done", "seen": "9" * 30}])
def test_a_damaged_form_changes_nothing(me, work, values):
    assert me.post("/todos/1/change/", {"seen": 99, **values}).status_code == 400


def test_a_card_that_was_deleted_meanwhile_says_so(me, claude, work):
    shown = card(me, 1)
    claude.memory("delete", "todo 1")

    assert "Todo #1 is not there any more" in said(press(me, 1, shown=shown, do="done"))


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("2", ["todo-2"]),
        ("#1", ["problem-1"]),
        ("problem 1", ["problem-1"]),
        ("LOG fix", ["todo-2"]),
        ("überweg", ["problem-1"]),
        ("plan", []),
    ],
)
def test_an_open_blocker_is_found_by_number_or_words(me, work, words, found):
    assert re.findall(r'id="blocker-add-([\w-]+)"', me.read("/todos/1/blockers/", q=words)) == found


def test_a_todos_own_page_shows_its_blockers_with_the_means_to_remove_them(me, work):
    assert 'id="blocker-remove-problem-1"' in me.read("/records/todo/3/")


@pytest.mark.both_engines
def test_closed_goes_by_when_it_was_closed_whatever_is_edited_afterwards(me, claude, work):
    for number in (3, 1):
        claude.todos("update", number, status="done")
    claude.todos("update", 4, title="Plan it all")

    assert columns(me.read(BOARD))["closed"] == listed(me, "closed") == [1, 3, 4]


def test_every_card_of_a_long_column_can_be_reached(me, claude):
    for number in range(23):
        claude.todos("add", title=f"Task {number}")

    overview, first = me.read("/projects/1/"), me.read(BOARD)
    second = me.read(html.unescape(re.search(r'id="later-ready" rel="next" href="([^"#]+)', first)[1]))

    assert columns(overview)["ready"] == [1, 2, 3, 4, 5]
    assert columns(first)["ready"] + columns(second)["ready"] == list(range(1, 24))
    assert columns(me.read(BOARD, q="#23"))["ready"] == [23]


def test_the_list_gives_priority_due_date_claim_and_blocker(me, claude, work):
    claude.todos("update", 1, priority="urgent", due_date="2020-02-03")
    claude.todos("update", 2, due_date="2099-02-03")

    page = text_of(me.read("/projects/1/todos/"))

    assert "#1readyurgent priorityoverdue, due Feb 3, 2020" in page
    assert re.search(r"#2under waynormal prioritydue Feb 3, 2099.*Claimed by cursor", page)
    assert "Waits for problem #1" in page


# What the app hears


@pytest.mark.both_engines
def test_the_holder_hears_of_a_release_at_its_next_call_and_only_once(me, claude, cursor, work):
    press(me, 2, "release")

    heard = [app.todos("list").notices for app in (claude, cursor, cursor)]

    assert [len(notices) for notices in heard] == [0, 1, 0]
    assert "the user released your claim on todo #2" in heard[1][0]


def test_a_renewal_is_told_that_the_user_released_the_claim(me, cursor, work):
    press(me, 2, "release")

    refusal = cursor.todos("renew", 2)

    assert (refusal.code, "the user released your claim" in refusal["message"]) == ("claim_expired", True)


def test_the_holder_hears_that_the_owner_finished_its_todo(me, cursor, work):
    press(me, 2, do="done")

    assert "the todo is done" in cursor.todos("list").notices[0]


def test_a_release_that_was_undone_in_time_is_never_heard_of(me, cursor, work):
    press(me, 2, "release")
    me.send("/steps/undo/", next=BOARD)

    renewed = cursor.todos("renew", 2, minutes=30)

    assert (renewed.code, renewed.notices) == (None, [])


def test_a_holder_that_heard_of_a_release_hears_of_its_undo(me, cursor, work):
    press(me, 2, "release")
    cursor.todos("list")
    me.send("/steps/undo/", next=BOARD)

    assert "It stands as it did before" in cursor.todos("list").notices[0]


def test_undoing_a_release_does_not_take_the_todo_from_its_next_holder(me, claude, work):
    press(me, 2, "release")
    claude.todos("claim", 2)

    me.send("/steps/undo/", next=BOARD)

    assert Claim.objects.get().session.author.app == "claude-code"
