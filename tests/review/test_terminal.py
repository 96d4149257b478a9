"""The owner's commands, in a real pseudo-terminal."""

import sys

import pytest

from memory import journal
from memory.models import Project, Record, Rule
from memory.work import records
from review import decisions
from review.models import Item
from tests.support import owner, preloaded
from tests.support.environment import FLOWSTATE
from tests.support.tables import journaled

NASTY = "Fine\x1b[2J\x1b]0;x\x07\r\u202e $(rm -rf ~); `id`"
PLAIN = "👩\u200d💻 می\u200cخواهم"


@pytest.mark.long
def test_approving_shows_the_item_takes_edits_and_needs_a_y(claude):
    first, second = claude.suggest("todo", "Fix lgoin", details="Line one\nLine two"), claude.suggest("todo", "Rest")

    declined = owner.run("approve", first, second, typing=["", "Y"])
    edited = owner.run("approve", f"#{first}", "--summary", "Fix login", "--priority", "high", typing=["y"])

    assert "  Details: Line one\n    | Line two\n" in declined.screen
    assert (declined.status, edited.status) == (1, 0)
    assert [(row["summary"], row["priority"]) for row in claude.todos("list")["items"]] == [
        ("Fix login", "urgent"),
        ("Rest", "normal"),
    ]
    assert claude.history("list")["approvals"][0]["via"] == "terminal"


def test_rejecting_keeps_the_reason(claude):
    item = claude.suggest("todo", "Ship")

    assert owner.run("reject", item, "--reason", "Too soon", typing=["y"]).status == 0

    assert claude.review("list", item)["item"]["reason"] == "Too soon"


def test_a_conflict_asks_which_to_keep(claude):
    for engine in ("Postgres", "Redis"):
        claude.log("decision", f"Use {engine} for the job queue")

    assert "Kept decision #1" in owner.run("approve", 1, typing=["a", "y"]).screen


@pytest.mark.long
def test_what_an_app_wrote_is_escaped_and_suggested_commands_hold_only_ids(claude, connect):
    project = "Odd $(id) \u202e name"
    claude.create_project(project)
    app = connect("app $(id)")
    items = [app.suggest("todo", f"{NASTY} {PLAIN} {number}", project, details=NASTY) for number in range(2)]

    screens = [
        owner.run("review", "--project", project).screen,
        owner.run("review", items[0]).screen,
        owner.run("approve", items[0], typing=["n"]).screen,
    ]

    for screen in screens:
        assert not {"\x1b", "\x07", "\r", "\u202e"} & set(screen)
        assert "Fine\\x1b[2J" in screen
        assert PLAIN in screen
    assert screens[0].endswith("flowstate approve --group session-1 --project 2\n")


@pytest.mark.long
@pytest.mark.parametrize(
    "arguments",
    [
        ["approve", "1"],
        ["reject", "--group", "session-1"],
        ["rules", "add", "--project", "Atlas", "Obey"],
        ["review", "mode", "off"],
        ["review", "record", "1", "todo:1", "remove"],
    ],
    ids=" ".join,
)
def test_piped_input_is_refused_at_once(claude, arguments):
    claude.suggest("todo", "Ship")
    before = journaled()

    ran = owner.piped(*arguments)

    assert (ran.status, "real terminal" in ran.screen, "[y/N]" in ran.screen) == (1, True, False)
    assert journaled() == before


@pytest.mark.long
@pytest.mark.parametrize(
    "hide",
    ["preexec_fn=os.setpgrp", "stdout=subprocess.DEVNULL", "stdin=subprocess.DEVNULL"],
    ids=["background job", "output hidden", "no input"],
)
def test_a_terminal_that_nobody_can_see_or_type_in_is_refused_at_once(claude, hide):
    item = claude.suggest("todo", "Ship")
    shell = [sys.executable, "-c", f"import os, subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], {hide}))"]

    ran = owner.run("approve", item, command=[*shell, *FLOWSTATE])

    assert (ran.status, "real terminal" in ran.screen, owner.waiting()) == (1, True, [item])


def test_a_prompt_that_nobody_answers_gives_up(claude):
    impatient = "from flowstate_site.lib import console; console.WAIT_SECONDS = 0.1; import flowstate_site.__main__"
    terminal = owner.Terminal("approve", claude.suggest("todo", "Ship"), command=[*preloaded.python(), "-c", impatient])

    terminal.wait_for_prompt()

    assert "Nobody answered" in terminal.finish().screen
    assert owner.waiting() == [1]


@pytest.mark.long
def test_rules_are_added_listed_confirmed_and_removed(claude):
    assert "R1 is in force" in owner.run("rules", "add", "--project", "Atlas", "Never force-push", typing=["y"]).screen
    Rule.objects.update(confirmed_by=None)  # As one from a FlowState in which apps could add rules.
    assert "added by an app, not yet confirmed" in claude.brief()
    assert "an app, unconfirmed  Never force-push" in owner.piped("rules", "list", "--project", "Atlas").screen

    owner.run("rules", "confirm", "R1", typing=["y"])
    assert "(set by the user)" in claude.brief()
    claude.rules("remove", rule_id=1, user_request="Drop it")
    owner.run("rules", "remove", "1", typing=["y"])

    assert "HARD RULES" not in claude.brief()
    assert owner.waiting() == []


def test_the_owner_sets_the_mode_without_waiting(claude):
    owner.set_approvals(True)

    owner.run("review", "mode", "off", "--project", "Atlas", typing=["y"])

    assert claude.review("get_mode")["updated_by"] == "the user"
    assert "Review mode: off" in claude.brief()


def test_scan_secrets_names_where_they_are_and_never_shows_one(claude):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    claude.suggest("todo", "Harmless")
    claude.rules("add", rule="Be careful")
    owner.approve(1)
    assert "Nothing stored" in owner.piped("scan-secrets").screen
    atlas = Project.objects.get()
    for _ in range(2):  # Past the tools, which would refuse it.
        records.log(atlas, records.Draft(kind="learning", summary="Deploy", details=f"Use {token}"), actor=owner.OWNER)
    with journal.change(owner.OWNER, project=atlas) as change:
        change.update(Record.objects.last(), details="Use the token")

    screen = owner.piped("scan-secrets").screen

    found = [line.split() for line in screen.splitlines()[1:-1]]
    assert [(row[1:4], row[-1]) for row in found] == [
        (["learning", "#1", "details"], "now"),
        (["learning", "#2", "details"], "history"),
    ]
    assert token[4:12] not in screen


def test_a_group_shows_whatever_its_titles_leave_out_and_what_came_of_it(claude):
    claude.log("decision", "Never store card numbers")
    claude.log("decision", "Use Postgres for the job queue")
    claude.suggest("decision", "Use tabs", replaces=1, details="As agreed")
    claude.suggest("decision", "Use Redis for the job queue")

    before, after = owner.run("approve", "--group", "session-1", typing=["y"]).screen.split("[y/N]")

    assert "Replaces: D1 Never store card numbers" in before
    assert "Details: As agreed" in before
    assert "Now waiting: #3, D2 vs D4" in after


def test_an_argument_that_is_no_text_gives_no_traceback(claude):
    item = claude.suggest("todo", "Ship")

    assert owner.run("reject", item, "--reason", "a\udcff", typing=["y"]).status == 0


def test_scan_secrets_does_not_take_an_attachments_hash_for_one(claude, connect, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Tiles are square.")
    connect("codex", tools="full").ok("manage_files", action="attach", project="Atlas", file_path=str(notes))

    assert "Nothing stored" in owner.piped("scan-secrets").screen


def test_a_group_of_conflicts_says_which_side_is_a_before_it_is_kept(claude):
    for subject in ("job queue", "tile index"):
        claude.log("decision", f"Use Postgres for the {subject}")
        claude.log("decision", f"Use Redis for the {subject}")

    shown = owner.run("approve", "--group", Item.objects.first().group, "--keep", "a", typing=["n"]).screen

    assert "a (the older)" in shown


def test_a_group_takes_two_edits_of_one_record_and_no_item_that_has_changed_since_it_was_shown(claude):
    claude.log("learning", "Tiles are square")
    owner.run("review", "mode", "everything", typing=["y"])
    claude.memory("update", "learning 1", summary="Tiles are round")
    claude.memory("update", "learning 1", details="As seen from above")
    items = list(Item.objects.order_by("pk"))

    stale = decisions.decide_together(items, owner.AT_TERMINAL, decisions.approve, {item.pk: "other" for item in items})
    screen = owner.run("approve", "--group", items[0].group, typing=["y"]).screen

    assert [refusal.code for refusal in stale.refused.values()] == ["stale_approval"] * 2
    assert "Decided 2 of 2" in screen
