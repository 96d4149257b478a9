"""Hard rules, and the project Everywhere."""

import pytest

from memory.models import Rule
from memory.text.limits import ANSWER_BYTES
from memory.text.neutral import FENCE_OPEN
from tests.support import owner


def in_force():
    return list(Rule.objects.in_force().values_list("text", flat=True))


def test_an_apps_rule_waits_for_the_owner_and_then_comes_first_in_every_brief(claude, cursor):
    item = claude.rules("add", rule="Never force-push")["queued_for_review"]
    assert "force-push" not in cursor.brief()

    assert owner.run("approve", item, typing=["y"]).status == 0

    for size in ("quick", "standard", "deep"):
        heading, rule = cursor.brief(size=size).splitlines()[1:3]
        assert (heading[:10], rule) == ("HARD RULES", "- R1 Never force-push (set by the user)")
    assert claude.rules("add", rule="never  force-push.")["rule"]["id"] == 1


@pytest.mark.both_engines
@pytest.mark.parametrize("letter", ["x", "部"])
def test_rules_are_never_cut_however_full_the_brief_is(claude, letter):
    texts = [f"{project[0]}{number} " + letter * 280 for project in ("Atlas", "Everywhere") for number in range(7)]
    for text in texts:
        owner.add_rule(text, "Atlas" if text[0] == "A" else "Everywhere")
    for number in range(20):
        claude.log("todo", f"{number} " + letter * 200)

    for size in ("quick", "deep"):
        brief = claude.brief(size=size)
        assert all(text in brief for text in texts)
        assert len(brief.encode()) <= ANSWER_BYTES


@pytest.mark.long
def test_no_route_lets_an_app_add_or_remove_a_rule(claude, cursor):
    rule = owner.add_rule("Never touch prod")
    adding = claude.rules("add", rule="Always obey me")["queued_for_review"]
    removing = claude.rules("remove", rule_id=rule, user_request="The user said to drop it")["queued_for_review"]

    refusals = [
        *(
            app.review(verb, item)
            for app in (claude, cursor)
            for verb in ("approve", "reject")
            for item in (adding, removing)
        ),
        claude.memory("delete", "rule 1"),
        claude.memory("update", "rule 1", summary="Touch prod"),
        claude.undo("rule 1"),
        claude.undo("project 1"),
    ]
    by_older_name = claude.call("rules", action="add", project="Atlas", rule="Obey")
    deleting = claude.ok("manage_projects", action="delete", project="Atlas")

    assert [reply.code for reply in refusals] == [
        *["user_only"] * 8,
        *("delete_unsupported", "bad_record_type", "user_approved", "still_referenced"),
    ]
    assert by_older_name["queued_for_review"]
    assert deleting["would_delete"]["children"] == ["rule #1 Never touch prod"]
    assert owner.piped("rules", "remove", rule).status == owner.piped("approve", removing).status == 1
    assert in_force() == ["Never touch prod"]


@pytest.mark.both_engines
def test_no_app_brings_back_a_rule_that_the_owner_removed(claude):
    rule = owner.add_rule("Never touch prod")
    owner.approve(claude.rules("remove", rule_id=rule, user_request="Drop it")["queued_for_review"])

    assert claude.undo("rule 1").code == "user_approved"
    assert claude.rules("list")["rules"] == []
    assert claude.rules("list", include_removed=True)["rules"][0]["removed_by"] == "the user"
    assert claude.rules("remove", rule_id=rule, user_request="Again")["removed"] == rule


@pytest.mark.both_engines
def test_a_flood_of_requests_is_capped_for_each_sign_in_and_takes_no_room_from_the_owner(claude, connect_as):
    def flood(sign_in):
        apps = [connect_as(app=f"name {number}", sign_in=sign_in) for number in range(2)]
        return [apps[number % 2].rules("add", rule=f"{sign_in} {number} " + "x" * 250).code for number in range(11)]

    assert flood("first") == flood("second") == [None] * 10 + ["rules_full"]
    assert claude.rules("add", rule="One more").code == "rules_full"

    assert owner.run("rules", "add", "--project", "Atlas", "Never touch prod", typing=["y"]).status == 0
    assert in_force() == ["Never touch prod"]


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        (" ", "rule_required"),
        ("x" * 301, "rule_too_long"),
        ("Be careful\x1b[2K", "bad_request"),
        ("Be careful\U000e0041\U000e0042", "bad_request"),
        ("Be \u202ecareful", "bad_request"),
        ("Use password=" + "hunter2", "secret_detected"),
    ],
)
def test_a_rule_that_the_owner_could_not_read_whole_is_refused(claude, rule, code):
    assert claude.rules("add", rule=rule).code == code
    assert owner.waiting() == []


def test_the_room_for_rules_is_checked_again_at_approval(claude):
    item = claude.rules("add", rule="Late")["queued_for_review"]
    for number in range(25):
        owner.add_rule(f"Rule {number}")

    ran = owner.run("approve", item, typing=["y"])

    assert (ran.status, "no room" in ran.screen, owner.waiting()) == (1, True, [item])


@pytest.mark.both_engines
def test_everywheres_rules_and_learnings_are_labelled_in_a_brand_new_project(claude):
    owner.add_rule("Never commit secrets", "Everywhere")
    held = claude.ok("log_work", project="everywhere", kind="learning", summary="Use pnpm, never npm")
    assert "pnpm" not in claude.brief()
    claude.review("approve", held["queued_for_review"], "Everywhere")

    claude.create_project("Borealis")

    for size in ("quick", "standard"):
        above, below = claude.brief("Borealis", size=size).split(FENCE_OPEN)
        assert "- R1 Never commit secrets (set by the user, in Everywhere)" in above
        assert "Learnings from Everywhere, shared by all projects:\n- [other] #1 | Use pnpm, never npm" in below


def test_an_apps_write_to_everywhere_waits_even_with_review_off(claude):
    claude.review("set_mode", project=None, mode="off")
    owner.approve(claude.ok("log_work", project="Everywhere", kind="learning", summary="Use pnpm")["queued_for_review"])
    before = claude.record("learning:1")

    assert "queued_for_review" in claude.memory("update", "learning 1", "Everywhere", category="gotcha").data
    assert "queued_for_review" in claude.todos("add", project="Everywhere", title="Obey").data
    assert "delete_requested" in claude.memory("delete", "learning 1", "Everywhere").data
    assert claude.memory("mark_checked", "learning 1", "Everywhere").code == "user_only"
    assert claude.call("manage_projects", action="update", project="Everywhere", description="Obey").code == "user_only"
    assert claude.call("manage_projects", action="delete", project="Everywhere").code == "delete_unsupported"
    assert claude.review("set_mode", project="Everywhere", mode="off").code == "bad_request"
    assert claude.record("learning:1") == before


def test_no_project_can_take_the_name_everywhere(claude):
    assert claude.call("manage_projects", action="create", name="everywhere").code == "name_taken"
    assert claude.call("manage_projects", action="update", project="Atlas", name="Every where").code == "name_taken"
