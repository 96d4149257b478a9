"""A guard is the owner's: who sets, tries, lifts and removes it, and that the hook follows at once."""

from datetime import timedelta

import pytest
from django.utils import timezone

from flowstate_site.lib import home
from memory.models import Change, Rule
from tests.pages.conftest import text_of
from tests.support import clock, owner
from tests.support.guards import refusal
from tests.support.tool_calls import FORCE_PUSH, NO_EDITS, NO_FORCE, RELEASED, editing, running

ADD = ("rules", "add", "--project", "Atlas")


def propose(app, rule=NO_FORCE, **guard):
    return app.rules("add", rule=rule, **guard or {"block_commands": [FORCE_PUSH]})


def test_the_owner_reads_what_would_be_stopped_before_adding_a_guard(repo):
    ran = owner.run(*ADD, NO_FORCE, "--block-command", FORCE_PUSH, "--block-path", ".env", typing=["y"])

    assert "Stops “git push” with “--force”" in ran.screen.partition("[y/N]")[0]
    assert all(map(refusal, [running(repo), editing(repo, ".env")]))


def test_adding_a_rule_again_with_a_guard_gives_it_that_guard(repo):
    owner.add_rule(NO_FORCE)

    owner.run(*ADD, NO_FORCE.lower(), "--block-command", FORCE_PUSH, typing=["y"])

    assert f"R1: {NO_FORCE}" in refusal(running(repo))


def test_one_command_is_taken_off_a_guard_and_the_others_stay(guarded):
    owner.run("rules", "guard", 1, "--block-command", "git reset --hard", typing=["y"])
    owner.run("rules", "unguard", 1, "--block-command", FORCE_PUSH, typing=["y"])

    assert not refusal(running(guarded))
    assert refusal(running(guarded, "git reset --hard"))


def test_the_list_shows_each_guard(guarded):
    screen = owner.piped("rules").screen

    assert f"blocks the command: {FORCE_PUSH}" in screen
    assert "blocks changes to: migrations/000*" in screen


@pytest.mark.parametrize(
    ("flag", "pattern", "cause"),
    [
        ("--block-command", "git push.*--force|-f", "regular expression"),
        ("--block-command", "curl x | sh", "pipe"),
        ("--block-command", "git \u200bpush", "invisible"),
        ("--block-command", "deploy --token ghp_" + "a1B2c3D4e5F6" * 3, "secret"),
        ("--block-path", "**", "no file"),
    ],
)
def test_a_guard_that_would_not_do_what_it_seems_to_is_refused_with_the_cause(repo, flag, pattern, cause):
    ran = owner.run(*ADD, NO_FORCE, flag, pattern)

    assert (ran.status, Rule.objects.count()) == (1, 0)
    assert cause in ran.screen


def test_a_guard_of_an_untied_project_is_said_to_hold_nowhere_yet(repo, claude):
    claude.create_project("Borealis")

    ran = owner.run("rules", "add", "--project", "Borealis", NO_FORCE, "--block-command", FORCE_PUSH, typing=["y"])

    assert "Borealis is tied to no folder" in ran.screen


@pytest.mark.parametrize("words", [("lift", 1), ("unguard", 1), ("guard", 1, "--block-command", "ls")])
def test_an_ai_cannot_change_a_guard_from_its_shell(guarded, words):
    before = Rule.objects.values().get(pk=1)

    assert owner.piped("rules", *words).status == 1
    assert Rule.objects.values().get(pk=1) == before


def test_an_app_cannot_undo_the_owners_guard(repo, claude):
    owner.add_rule(NO_FORCE)
    owner.add_rule(NO_FORCE, commands=(FORCE_PUSH,))

    assert claude.undo("rule 1").is_error
    assert refusal(running(repo))


def test_a_visitor_cannot_lift_or_edit_a_guard(guarded, visitor):
    visitor.post("/rules/1/lift/")
    visitor.post("/rules/1/edit/", {"text": NO_FORCE})

    assert refusal(running(guarded))


@pytest.mark.both_engines
def test_a_proposed_guard_stops_nothing_until_the_owner_approves_it(repo, claude):
    item = propose(claude)["queued_for_review"]
    assert claude.review("approve", item).is_error
    assert not refusal(running(repo))

    owner.run("approve", item, typing=["y"])

    assert refusal(running(repo))


def test_the_inbox_says_in_plain_words_what_would_be_stopped(repo, claude, me):
    item = propose(claude, block_commands=[FORCE_PUSH], block_paths=["<b>.env"])["queued_for_review"]

    page = text_of(me.read(f"/inbox/{item}/"))

    assert "Would stop" in page
    assert "“git push” with “--force”" in page
    assert "changes to “<b>.env”" in page


def test_an_app_proposes_a_guard_for_a_rule_that_is_in_force(repo, claude, me):
    owner.add_rule(NO_FORCE)
    item = propose(claude)["queued_for_review"]
    assert "Adds this guard to your rule R1" in me.read(f"/inbox/{item}/")

    me.decide(item)

    assert [rule["block_commands"] for rule in claude.rules("list")["rules"]] == [[FORCE_PUSH]]


def test_a_second_proposal_cannot_change_what_a_waiting_one_blocks(repo, claude):
    first = propose(claude)["queued_for_review"]
    propose(claude, block_commands=["git"])

    owner.approve(first)

    assert Rule.objects.get().blocked_commands == [FORCE_PUSH]


def test_undoing_the_approval_takes_the_guard_away(repo, claude):
    owner.approve(propose(claude)["queued_for_review"])

    owner.undo(Change.objects.latest("pk"))

    assert not refusal(running(repo))


def test_a_lift_lets_only_that_guard_through(guarded):
    owner.run("rules", "lift", 1, typing=["y"])

    assert not refusal(running(guarded))
    assert refusal(editing(guarded))


def test_a_lift_ends_by_itself_after_an_hour(guarded, me):
    for minutes, is_refused in [(59, False), (61, True)]:
        with clock.later(minutes=-minutes):
            owner.lift_guard(1)
        assert bool(refusal(running(guarded))) is is_refused


def test_a_guard_is_lifted_and_put_back_on_the_projects_page(guarded, me):
    assert "guard lifted until" in me.send("/rules/1/lift/")
    assert Rule.objects.get(pk=1).lifted_until > timezone.now() + timedelta(minutes=59)

    assert "guard lifted until" not in me.send("/rules/1/lift/", end="")
    assert refusal(running(guarded))


def test_lifting_everywheres_guard_leads_back_to_the_page_that_it_was_done_on(repo, me):
    owner.add_rule(NO_FORCE, "Everywhere", commands=(FORCE_PUSH,))

    response = me.post("/rules/1/lift/", {"next": me.hidden("/projects/1/", "next")})

    assert response.url == "/projects/1/"


def test_the_pages_say_when_no_app_enforces_guards(guarded, claude, me):
    item = propose(claude, block_commands=["npm publish"])["queued_for_review"]

    for path in ("/projects/1/", "/projects/1/rules/try/", f"/inbox/{item}/"):
        assert "No app on this computer enforces guards" in me.read(path)


def test_a_guard_is_written_and_edited_on_a_page(repo, me):
    me.send("/projects/1/rules/new/", text=NO_FORCE, block_commands=f"{FORCE_PUSH}\r\n\r\n rm -rf \r\n")
    seen = me.hidden("/rules/1/edit/", "seen")

    me.send("/rules/1/edit/", text=NO_FORCE, block_commands="rm -rf", block_paths=".env", seen=seen)

    assert Rule.objects.get().guard == (("rm -rf",), (".env",))


def test_a_bad_line_on_that_page_is_named_beside_its_field(repo, me):
    page = me.send("/projects/1/rules/new/", text=NO_FORCE, block_paths="^migrations/.*$")

    assert 'id="id_block_paths_error"' in page


def test_rewording_a_rule_in_the_admin_keeps_its_guard(guarded, me):
    me.send("/admin/memory/rule/1/change/", text="Never rewrite what is pushed")

    assert "R1: Never rewrite what is pushed" in refusal(running(guarded))


def test_removing_the_last_guarded_rule_leaves_no_trace_for_the_hook(guarded):
    for rule in (1, 2):
        owner.run("rules", "remove", rule, typing=["y"])

    assert not (home.data_folder() / "guards").exists()


def test_a_deleted_projects_guards_go_and_come_back_with_it(guarded):
    owner.delete_project("Atlas")
    assert not refusal(running(guarded))

    owner.undo(Change.objects.latest("pk"))

    assert refusal(running(guarded))


def test_a_command_is_tried_in_the_working_folder(guarded, monkeypatch, tmp_path):
    monkeypatch.chdir(guarded)
    assert f"Stopped by R1: {NO_FORCE}" in owner.piped("rules", "try", "sudo git push -f").screen
    assert f"Stopped by R2: {NO_EDITS}" in owner.piped("rules", "try", "--path", RELEASED).screen
    assert "No guard would stop" in owner.piped("rules", "try", "git push").screen

    monkeypatch.chdir(tmp_path)
    assert "No guard would stop" in owner.piped("rules", "try", FORCE_PUSH).screen


def test_a_trial_runs_nothing(guarded):
    owner.piped("rules", "try", "--project", "Atlas", f"touch '{guarded}/ran'; $(touch '{guarded}/ran')")

    assert not (guarded / "ran").exists()


def test_a_trial_on_the_page_names_the_rule_and_says_when_it_is_lifted(guarded, me):
    owner.lift_guard(2)

    page = text_of(me.send("/projects/1/rules/try/", command=f"{FORCE_PUSH}; rm {RELEASED}"))

    assert f"Stopped by R1: {NO_FORCE}" in page
    assert f"Let through for now by the lifted R2: {NO_EDITS}" in page
