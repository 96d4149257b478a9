"""When two decisions clash."""

import pytest

from memory.models import Link
from tests.support import owner

POSTGRES, REDIS = "Use Postgres for the job queue", "Use Redis for the job queue"
REST = "Use REST for the public API"


def decide(app, summary, **more):
    return app.ok("log_work", project="Atlas", kind="decision", summary=summary, **more)


def supersede(app, action="add"):
    return app.links(action, link_type="supersedes", item_id=2, target_id=1)


@pytest.fixture
def clash(claude, cursor):
    """The item about D2 vs D1."""
    decide(claude, POSTGRES)
    return decide(cursor, REDIS)["possible_conflicts"][0]["review_item_id"]


def test_a_decision_that_reverses_a_current_one_is_saved_and_flagged(claude):
    decide(claude, POSTGRES)

    reply = decide(claude, REDIS)

    assert reply["record"]["id"] == 2
    assert reply["possible_conflicts"] == [
        {"decision_id": 1, "summary": POSTGRES, "same_component": False, "score": 0.67, "review_item_id": 1}
    ]
    assert "Possible conflict with D1" in reply["note"]


@pytest.mark.parametrize(
    ("summary", "more"),
    [("Use Redis for rate limits", {}), (POSTGRES.lower(), {}), (REDIS, {"replaces": 1}), ("Queue", {})],
)
def test_another_subject_a_repeat_and_a_replacement_are_not_flagged(claude, summary, more):
    decide(claude, POSTGRES)

    assert "possible_conflicts" not in decide(claude, summary, **more).data
    assert owner.waiting() == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (REST, "Use GraphQL instead of REST for the public API"),
        (REST, "Use tRPC for the public API, not REST, because it is typed"),
        (REST, "Switch the public API from REST to tRPC"),
        ("Use tRPC rather than REST for the public API", REST),
        ("Use Sentry for error reports", "Use Rollbar for error reports"),
        ("Store sessions in Redis", "Store sessions in Postgres"),
        ("Allow guest checkout", "Don\u2019t allow guest checkout."),
        ("Request bodies are never logged", "Request bodies are logged"),
        ("Run migrations on deploy", "Stop running migrations on deploy"),
        ("cmake: enable unity builds", "cmake: disable unity builds"),
        ("Keep audit logs for 90 days", "Keep audit logs for seven years"),
        ("Cache sessions for thirty minutes", "Cache sessions for sixty minutes"),
        ("The minimum Python is 3.1", "The minimum Python is 3.10"),
        ("The repository stays public", "The repository stays private"),
    ],
)
def test_what_is_all_but_certain_is_flagged(claude, older, newer):
    decide(claude, older)

    assert [row["decision_id"] for row in decide(claude, newer)["possible_conflicts"]] == [1]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("CI must run ruff", "CI must run mypy"),
        ("Use React for the frontend", "Use TypeScript for the frontend"),
        ("Run the tests on Postgres", "Run the tests on MySQL"),
        ("Use Redis for caching", "Use Redis for sessions"),
        ("Use ruff in pre-commit", "Use Black in pre-commit"),
        ("Use Redis with TLS", "Use RabbitMQ with TLS"),
        ("Use Redis for production", "Use Postgres for production"),
        ("Store backups in S3", "Store backups in Backblaze"),
        (POSTGRES, "Use PostgreSQL for the job queue"),
        ("Use Postgres", "Use Redis for rate limits, not Postgres"),
        ("Do not allow guest checkout", "Do not allow guest comments"),
        ("Log the errors that are handled", "Log the errors that are not handled"),
        ("Keep audit logs for 90 days", "Keep access logs for 30 days"),
        ("Sessions expire after 60 minutes", "Sessions expire after one hour"),
        ("Add a 5 minute interval", "Add a 15 minute interval"),
        ("Remind users 7 days before expiry", "Remind users 1 day before expiry"),
        ("Python 3.9 release schedule", "Python 3.10 release schedule"),
        ("Cache the tiles", "Should we not cache the tiles?"),
        ("任务队列使用数据库", "任务日志使用数据库"),
        ("Enable WAL mode - on the server", "Disable WAL mode - on network drives"),
        ("Upload limit is 10 MB. That is for free accounts", "Upload limit is 100 MB. That is for paid accounts"),
        ("Use Postgres for tests; in CI only", "Use SQLite for tests; on laptops"),
    ],
)
def test_two_that_may_well_both_hold_are_not_flagged(claude, older, newer):
    decide(claude, older)

    assert "possible_conflicts" not in decide(claude, newer).data


def test_two_components_may_each_make_their_own_choice(claude):
    decide(claude, POSTGRES, component="Billing")

    assert "possible_conflicts" not in decide(claude, REDIS, component="Mail").data


def test_a_replaced_decision_leaves_the_brief_and_is_labelled_in_search(claude):
    decide(claude, POSTGRES)
    decide(claude, REDIS, replaces=1)

    found = claude.ok("search", query="What runs the job queue?")["results"]

    assert (REDIS in claude.brief(), POSTGRES in claude.brief()) == (True, False)
    assert [(row["summary"], row.get("status")) for row in found] == [(REDIS, None), (POSTGRES, "superseded")]


def test_at_most_three_are_flagged_and_none_in_another_project(claude):
    claude.create_project("Borealis")
    claude.log("decision", POSTGRES, "Borealis")
    assert "possible_conflicts" not in decide(claude, REDIS).data
    for engine in ("Kafka", "RabbitMQ", "SQS"):
        decide(claude, f"Use {engine} for the job queue")

    assert len(decide(claude, "Use NATS for the job queue")["possible_conflicts"]) == 3


def test_the_brief_shows_both_sides_in_their_words_and_neither_as_settled(claude, clash):
    brief = claude.brief()

    assert "Possible conflicts: D2 vs D1" in brief
    assert f"#2 (unsettled: may conflict with #1) | {REDIS}\n" in brief
    assert f"#1 (unsettled: may conflict with #2) | {POSTGRES}\n" in brief
    assert (claude.record("D1")["summary"], claude.record("D1")["unsettled"]) == (POSTGRES, ["D2 vs D1"])


@pytest.mark.parametrize("source", ["user_stated", "ai_inferred"])
@pytest.mark.parametrize("size", ["quick", "standard"])
def test_both_sides_have_one_line_each_however_many_decisions_came_later(claude, source, size):
    decide(claude, POSTGRES, source=source)
    decide(claude, REDIS)
    for summary in ["Ship weekly", "Write docs first", "Review in pairs", "Sign releases", "Lint on save"]:
        decide(claude, summary)

    unsettled = [line.partition(" | ")[2] for line in claude.brief(size=size).splitlines() if "(unsettled" in line]

    assert sorted(unsettled) == [POSTGRES, REDIS]


@pytest.mark.both_engines
def test_a_decision_that_was_challenged_twice_over_keeps_its_words_beside_its_challengers(claude):
    decide(claude, "Ship weekly", source="user_stated")
    decide(claude, "Deliver daily", conflicts_with=1)
    decide(claude, "Release when ready", conflicts_with=2)
    for summary in ("Write docs first", "Sign tags"):
        decide(claude, summary)

    brief = claude.brief(size="quick")

    assert "#1 (unsettled: may conflict with #2) (user, via claude-code) | Ship weekly" in brief
    assert "#2 (unsettled: may conflict with #1, #3) | Deliver daily" in brief
    assert "#3 (unsettled: may conflict with #2) | Release when ready" in brief


def test_saying_that_they_fit_together_leaves_both_standing_for_good(claude, clash):
    claude.review("reject", clash)

    assert all(f"{text}\n" in claude.brief() for text in (POSTGRES, REDIS))
    assert claude.links("flag_conflict", item_id=1, target_id=2, topic="queue").code == "already_resolved"


@pytest.mark.both_engines
def test_saying_that_they_clash_makes_a_card_that_needs_a_choice(claude, clash):
    (card,) = claude.review("approve", clash)["conflict_cards"]

    assert claude.review("approve", card["review_item_id"]).code == "keep_required"
    assert "Possible conflicts" in claude.brief()


@pytest.mark.parametrize(("keep", "left"), [("a", [POSTGRES]), ("b", [REDIS]), ("both", [POSTGRES, REDIS])])
def test_what_is_not_kept_is_superseded_not_deleted(claude, clash, keep, left):
    claude.review("approve", clash, keep=keep)

    brief = claude.brief()
    assert [text for text in (POSTGRES, REDIS) if text in brief] == left
    assert "conflict" not in brief
    assert len(claude.find("queue")) == 2
    assert claude.review("approve", clash, keep="a").code == "already_resolved"


@pytest.mark.parametrize("kind", ["change", "problem", "learning", "todo"])
def test_a_loser_of_any_kind_leaves_the_brief(claude, kind):
    claude.log(kind, "The port is 8080")
    reply = decide(claude, "Listen on 9090", conflicts_with=1, conflicts_with_type=kind)
    assert "unsettled: may conflict with decision #1" in claude.brief()

    owner.approve(reply["conflict_cards"][0]["review_item_id"], keep="b")

    assert "8080" not in claude.brief(size="deep")
    assert claude.todos("next")["next"] == claude.ok("manage_problems", action="list")["items"] == []
    assert claude.record(f"{kind}:1")["status"] == "superseded"


def test_a_card_has_both_claims_their_authors_and_their_evidence(claude, cursor):
    decide(claude, "Timeout is 30 s", evidence=["conf.py:12 — TIMEOUT = 30"])
    decide(cursor, "We wait a minute")

    reply = cursor.links("flag_conflict", item_id=2, target_id=1, topic="timeout", evidence=["output: waited 60 s"])

    text = reply["conflict_cards"][0]["text"]
    parts = ["A, D1: Timeout is 30 s", "claude-code", "conf.py:12 -- TIMEOUT = 30", "B, D2: We wait", "output: waited"]
    assert sorted(parts, key=text.index) == parts
    assert "D2 vs D1, about | timeout" in claude.brief()
    assert cursor.review("approve", reply["flagged"], keep="b", user_request="We wait a minute").code == "own_item"


def test_a_reversal_on_the_same_component_is_a_card_at_once(claude):
    decide(claude, POSTGRES, component="Jobs")

    reply = decide(claude, REDIS, component="jobs")

    assert reply["possible_conflicts"][0]["on_card"]
    assert "Topic: Jobs" in reply["conflict_cards"][0]["text"]


@pytest.mark.both_engines
def test_flagging_a_possible_conflict_leaves_one_question(claude, cursor, clash):
    flagged = {app.links("flag_conflict", item_id=1, target_id=2, topic="queue")["flagged"] for app in (claude, cursor)}

    assert owner.waiting() == list(flagged) != [clash]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"topic": ""}, "topic_required"),
        ({"target_id": 1}, "same_record"),
        ({"target_id": 3}, "project_mismatch"),
        ({"target_type": "project"}, "bad_type"),
        ({"evidence": ["trust me"]}, "bad_evidence"),
        ({"target_evidence": ["a:1", "b:2", "c:3"]}, "too_much_evidence"),
        ({"evidence": ["a.py:1 -- " + "x" * 241]}, "too_long"),
    ],
)
def test_a_bad_flag_gets_its_own_code(claude, arguments, code):
    claude.create_project("Borealis")
    for project, summary in [("Atlas", "One"), ("Atlas", "Two"), ("Borealis", "Three")]:
        claude.log("decision", summary, project)

    assert claude.links("flag_conflict", **{"item_id": 1, "target_id": 2, "topic": "it", **arguments}).code == code
    assert owner.waiting() == []


@pytest.mark.both_engines
def test_undo_never_reverts_the_users_choice_and_still_reaches_the_edit_before_it(claude, clash):
    claude.memory("update", "decision 1", details="It is there anyway")
    choice = owner.approve(clash, keep="b").receipt.change.code

    assert claude.history("undo", edit_id=choice).code == "user_approved"
    assert not claude.undo("decision 1").is_error

    assert "details" not in claude.record("D1")
    assert claude.record("D1")["replaced_by"] == 2


def test_taking_back_the_newer_decision_takes_its_flag_along(claude, cursor, clash):
    assert not cursor.undo("decision 2").is_error

    assert owner.waiting() == []
    assert POSTGRES in claude.brief()
    assert "went with decision #2" in claude.review("approve", clash)["message"]


def test_a_replacement_closes_the_flag(claude, clash):
    assert decide(claude, "Use a cron table", replaces=1)["resolved_conflicts"] == ["D2 vs D1"]

    assert owner.waiting() == []
    assert "unsettled" not in claude.brief()


@pytest.mark.both_engines
@pytest.mark.parametrize("how", ["undo", "unlink", "delete"])
@pytest.mark.long
def test_taking_a_replacement_back_asks_once_whether_to_reopen_however_often_it_is_retried(claude, cursor, clash, how):
    questions = []
    for _ in range(3):
        link = supersede(cursor)["link"]["id"]
        assert owner.waiting() == []
        back = {
            "undo": lambda: cursor.undo(f"link {link}"),  # noqa: B023
            "unlink": lambda: supersede(claude, "remove"),
            "delete": lambda: claude.memory("delete", f"link {link}"),  # noqa: B023
        }[how]()
        questions.append((back["reopen_question"]["item_id"], back["reopen_question"]["pairs"]))

    assert questions == [(2, ["D2 vs D1"])] * 3
    assert owner.waiting() == [2]
    assert claude.review("approve", 2).code == "user_only"
    owner.approve(2)
    assert "Possible conflicts: D2 vs D1" in claude.brief()
    assert len(owner.waiting(kind="conflict")) == 1


def test_a_no_to_reopening_is_final(claude, cursor, clash):
    supersede(cursor)
    owner.reject(supersede(claude, "remove")["reopen_question"]["item_id"])

    supersede(claude)

    assert "reopen_question" not in supersede(claude, "remove").data
    assert owner.waiting() == []


def test_an_app_cannot_pick_the_winner_with_a_link(claude, cursor, clash):
    backwards = claude.links("add", link_type="supersedes", item_id=1, target_id=2)

    assert backwards.code == supersede(claude).code == "user_only"
    assert owner.waiting() == [clash]


@pytest.mark.both_engines
def test_an_app_cannot_pick_the_winner_by_undoing_an_unlink(claude, cursor, clash):
    supersede(cursor)
    owner.approve(supersede(cursor, "remove")["reopen_question"]["item_id"])

    assert claude.undo("link 1").code == "user_only"
    assert "Possible conflicts: D2 vs D1" in claude.brief()


def test_an_app_cannot_unlink_what_the_user_chose(claude, cursor, clash):
    supersede(cursor)
    owner.approve(supersede(cursor, "remove")["reopen_question"]["item_id"])
    owner.approve(owner.waiting()[0], keep="b")
    cursor.undo("link 1")

    cursor.links("remove", link_id=1)

    assert claude.record("D1")["replaced_by"] == 2


def test_an_app_cannot_unlink_a_replacement_that_the_user_approved(claude):
    owner.approve(claude.suggest("decision", REDIS, replaces=claude.log("decision", POSTGRES)))
    link = Link.objects.get().pk

    assert claude.links("remove", link_id=link).code == claude.memory("delete", f"link {link}").code == "user_approved"


def test_a_decision_that_the_user_has_ruled_on_cannot_be_taken_back_with_that_ruling(claude, cursor, clash):
    owner.reject(clash)

    assert cursor.undo("decision 2").code == "still_referenced"


@pytest.mark.both_engines
def test_only_new_words_let_a_pair_that_both_stand_be_flagged_again(claude, clash):
    owner.reject(clash)
    claude.memory("mark_checked", "decision 1")
    assert claude.links("flag_conflict", item_id=1, target_id=2, topic="queue").code == "already_resolved"

    claude.memory("update", "decision 1", details="And nothing else")

    assert not claude.links("flag_conflict", item_id=1, target_id=2, topic="queue").is_error


def test_a_todo_that_loses_cannot_be_claimed_and_its_handoff_goes_too(claude):
    claude.todos("handoff", claude.log("todo", "Move to Redis"), where_i_was="Halfway there")
    decide(claude, "Stay on Postgres", conflicts_with=1, conflicts_with_type="todo")

    owner.approve(1, keep="b")

    assert "Halfway" not in claude.brief()
    assert "superseded" in claude.todos("claim", 1)["message"]


@pytest.mark.both_engines
def test_a_series_of_flags_is_dismissed_at_once(claude):
    for number in range(5):
        decide(claude, f"Keep build images for {number + 2} days", component="Build")
    ((group, count),) = claude.review("list")["groups"].items()

    assert len(claude.review("approve", group=group, keep="both")["approved_items"]) == count == 9
    assert "conflict" not in claude.brief()
