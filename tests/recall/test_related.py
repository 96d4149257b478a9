"""The nearest decisions, in the answer to a new one."""

import ast
import re

import pytest

from memory.models import Project
from memory.recall import related
from memory.text import limits
from tests.support import owner

POSTGRES, REDIS = "Use Postgres for the job queue", "Background jobs move to Redis"


def decide(app, summary, project="Atlas", **more):
    return app.ok("log_work", project=project, kind="decision", summary=summary, **more)


def related_ids(reply):
    return [row["id"] for row in reply.data.get("related", [])]


def follow_the_note(app, reply, which):
    """Make one of the two calls that the note spells out, about the first related decision."""
    written = re.findall(r"manage_links\(.*?\)", reply["related_note"])[which]
    call = ast.parse(written.replace("=ID", f"={related_ids(reply)[0]}"), mode="eval").body
    return app.ok(call.func.id, **{keyword.arg: keyword.value.value for keyword in call.keywords})


@pytest.mark.both_engines
def test_a_reversal_in_other_words_is_shown_and_not_flagged(claude):
    decide(claude, POSTGRES)
    decide(claude, "Write the docs in Markdown")

    assert decide(claude, REDIS)["related"] == [{"id": 1, "summary": POSTGRES}]
    assert owner.waiting() == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"summary": "Pick a broker", "details": "RabbitMQ won over Kafka."}, {"summary": "Events go through Kafka"}),
        ({"summary": "Events go through Kafka"}, {"summary": "Pick a broker", "details": "RabbitMQ won over Kafka."}),
        ({"summary": "Push over a websocket"}, {"summary": "No web sockets at all"}),
        ({"summary": "任务队列使用数据库"}, {"summary": "任务队列改用缓存"}),
    ],
)
def test_details_other_spellings_and_other_scripts_count(claude, older, newer):
    decide(claude, **older)

    assert related_ids(decide(claude, **newer)) == [1]


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Authenticate with JWTs", "A cookie says who is signed in"),
        ("Everything lives in PostgreSQL", "Move to MySQL"),
        ("The project is under MIT", "Publish as AGPL"),
        ("Write the tool in Go", "Port it to Python"),
    ],
)
def test_a_decision_on_the_same_subject_is_shown_though_it_shares_no_word(claude, older, newer):
    decide(claude, older)
    decide(claude, "Compress the thumbnails")

    assert related_ids(decide(claude, newer)) == [1]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Let drafts go after a month", "Port the tool to Python"),
        ("Render the map at once", "Deploy to Heroku"),
        ("The page has a footer", "Paginate the orders"),
        (POSTGRES, "Use tabs for indentation"),
        ("Never remove the audit trail", "Never remove a migration"),
        ("Version the API in the path", "Document the API with OpenAPI"),
        ("Die Karte ist nicht drehbar", "Die Rechnung ist nicht änderbar"),
        (POSTGRES, "!!!"),
    ],
)
def test_a_common_word_brings_no_rows_and_no_note(claude, older, newer):
    decide(claude, older)

    assert not decide(claude, newer).data.keys() & {"related", "related_note"}


@pytest.mark.both_engines
def test_the_three_nearest_are_shown_best_first(claude):
    for summary in ("Ship weekly", "Write docs first", "Review in pairs", "Sign releases", "Lint on save"):
        decide(claude, summary)
    nearest = claude.log("decision", "Cache map tiles on disk")
    for summary in ("Tiles are square", "Tiles have a border", "Tiles fade in"):
        decide(claude, summary)

    shown = related_ids(decide(claude, "Cache map tiles in memory"))

    assert len(shown) == 3
    assert shown[0] == nearest


@pytest.mark.both_engines
def test_only_current_decisions_of_the_same_project_are_shown(claude):
    claude.create_project("Borealis")
    decide(claude, POSTGRES, "Borealis")
    claude.log("learning", "The job queue is slow")
    decide(claude, "Poll from cron", replaces=claude.log("decision", POSTGRES))

    assert related_ids(decide(claude, REDIS)) == []


def test_other_kinds_get_none(claude):
    decide(claude, POSTGRES)

    assert related_ids(claude.ok("log_work", project="Atlas", kind="change", summary=REDIS)) == []


@pytest.mark.parametrize("suggested", [False, True])
@pytest.mark.parametrize("argument", ["replaces", "conflicts_with"])
def test_what_it_names_already_is_left_out(claude, argument, suggested):
    decide(claude, POSTGRES)
    decide(claude, "Retry jobs three times")

    assert related_ids(decide(claude, REDIS, suggested=suggested, **{argument: 1})) == [2]


def test_the_first_call_in_the_note_replaces(claude, cursor):
    decide(claude, POSTGRES)

    follow_the_note(cursor, decide(cursor, REDIS), 0)

    assert claude.record("D1")["replaced_by"] == 2


def test_the_second_call_in_the_note_disputes(claude, cursor):
    decide(claude, POSTGRES)

    follow_the_note(cursor, decide(cursor, REDIS), 1)

    assert claude.record("D1")["unsettled"] == ["D2 vs D1"]


def test_replacing_the_users_own_decision_waits_for_them(claude):
    owner.log("decision", POSTGRES)

    asked = follow_the_note(claude, decide(claude, REDIS), 0)

    assert owner.waiting() == [asked["queued_for_review"]]


def test_a_retry_gets_the_rows_and_a_note_that_works(claude):
    decide(claude, POSTGRES)
    decide(claude, REDIS)

    retry = decide(claude, REDIS)
    follow_the_note(claude, retry, 0)

    assert retry["already_saved"]
    assert related_ids(retry) == [1]
    assert claude.record("D1")["replaced_by"] == 2


@pytest.mark.parametrize(("argument", "outcome"), [("replaces", "replaced_by"), ("conflicts_with", "unsettled")])
def test_a_held_decision_is_sent_again_and_still_waits_only_once(claude, argument, outcome):
    decide(claude, POSTGRES)
    held = decide(claude, REDIS, suggested=True)
    assert f"with {argument}=ID" in held["related_note"]

    again = decide(claude, REDIS, suggested=True, **{argument: related_ids(held)[0]})

    assert owner.waiting() == [again["queued_for_review"]]
    owner.approve(again["queued_for_review"])
    assert outcome in claude.record("D1")


def test_sending_it_again_does_not_withdraw_another_apps_suggestion(claude, cursor):
    decide(claude, POSTGRES)
    theirs = cursor.suggest("decision", REDIS)

    own = claude.suggest("decision", REDIS, replaces=1)

    assert owner.waiting() == [theirs, own]


def test_an_app_with_the_smallest_set_of_tools_is_not_sent_to_one_that_it_lacks(claude, connect_as):
    decide(claude, POSTGRES)

    note = decide(connect_as(profile="core"), REDIS)["related_note"]

    assert "replaces=ID" in note
    assert "manage_links" not in note


def test_a_key_for_one_project_sees_its_decisions_alone(claude, connect_as):
    claude.create_project("Borealis")
    decide(claude, POSTGRES)
    decide(claude, "Jobs run in Celery", "Borealis")
    guest = connect_as(projects=frozenset({Project.objects.get(name="Borealis").uuid}))

    assert related_ids(decide(guest, REDIS, "Borealis")) == [2]


def test_the_longest_texts_leave_the_answer_within_its_limit(claude):
    for letter in "abc":
        decide(claude, f"Tiles {letter} " + "🗺" * 400)

    reply = decide(claude, "Tiles " + "🗺" * 400, details="🧭" * limits.DETAILS)

    assert len(reply["related"]) == 3
    assert len(reply.text.encode()) <= limits.ANSWER_BYTES


def test_the_rows_are_made_harmless_like_any_stored_text(claude):
    decide(claude, "Jobs are drawn as <img src=x onerror=alert(1)>")

    (row,) = decide(claude, REDIS)["related"]

    assert "<img" not in row["summary"]


def test_a_fault_in_finding_them_does_not_cost_the_receipt(claude, monkeypatch):
    monkeypatch.setattr(related, "decisions", lambda *arguments, **more: 1 / 0)

    assert decide(claude, POSTGRES)["receipt"]["saved"] == ["decision #1"]
