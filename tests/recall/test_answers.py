"""`search(answer=true)` quotes what is current, marks a guess, and denies only what a search does not find."""

import pytest

from tests.support import owner

NOTHING = "The memory has nothing on that."


def ask(app, question, **more):
    return app.ok("search", query=question, answer=True, **more)


def test_it_quotes_the_current_decision_with_its_id_and_never_the_replaced_one(claude):
    claude.log("decision", "Use Postgres for the job queue")
    claude.log("decision", "Use Redis for the job queue", replaces=1, source="user_stated")
    claude.log("todo", "Write a job advert")

    reply = ask(claude, "What runs the job queue?")

    assert reply["answer"] == "decision #2 | Use Redis for the job queue"
    assert reply["sources"] == [
        {
            "type": "decision",
            "id": 2,
            "project": "Atlas",
            "text": "Use Redis for the job queue",
            "source": "user_stated",
            "source_set_by": "claude-code",
            "source_set_at": claude.record("D2")["source_set_at"],
        }
    ]


def test_a_replaced_decisions_words_lead_to_its_successor(claude):
    claude.log("decision", "Send email through SendGrid")
    claude.log("decision", "Switch to Mailgun", replaces=1)
    claude.log("decision", "Switch to Postmark", replaces=2)

    assert ask(claude, "How do we send email?")["answer"] == "decision #3 | Switch to Postmark"


@pytest.fixture
def decisions(claude):
    for summary in ("Retry uploads with backoff", "Name branches after the ticket", "Hash each password in Atlas"):
        claude.log("decision", summary)


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("What is the wifi password?", "decision #3 (unsure) | Hash each password in Atlas"),
        ("What happens when somebody's upload is cut off midway?", "decision #1 (unsure) | Retry uploads with backoff"),
    ],
)
def test_a_record_that_only_shares_a_word_is_given_as_unsure(claude, decisions, question, line):
    reply = ask(claude, question)

    assert reply["answer"] == line
    assert [source["unsure"] for source in reply["sources"]] == [True]
    assert "only the best matches" in reply["note"]


@pytest.mark.parametrize("question", ["Where is the office?", "Why?", "*"])
def test_it_denies_only_when_a_search_finds_nothing(claude, decisions, question):
    reply = ask(claude, question)

    assert claude.find(question) == []
    assert (reply["answer"], reply["sources"]) == (NOTHING, [])


def test_a_contraction_is_no_subject_and_a_name_must_be_there_for_an_answer_to_be_sure(claude):
    claude.log("change", "Don't attempt that on Python 3.7, which we don't support")
    claude.log("decision", "Do not depend on sqlglot")

    assert ask(claude, "Why don't we use sqlglot?")["answer"] == "decision #1 | Do not depend on sqlglot"
    assert ask(claude, "Does it support Kubernetes on Python?")["sources"][0]["unsure"]


@pytest.mark.parametrize(
    ("question", "summary"),
    [
        ("Why postgresql?", "Use PostgreSQL for the job queue"),
        ("Why PostgreSQL?", "Use postgresql for the job queue"),
        ("What about the github client?", "Wrap GitHubClient in a retry loop"),
        ("Which nodejs version?", "Stay on version 22 of Node.js"),
        ("Why Node.js?", "Build the assets with nodejs"),
    ],
)
def test_a_name_is_a_sure_match_however_either_side_spells_it(claude, question, summary):
    claude.log("decision", summary)

    assert ask(claude, question)["answer"] == f"decision #1 | {summary}"


@pytest.mark.parametrize(("asked", "stored"), [("postgresql", "PostgreSQL"), ("PostgreSQL", "postgresql")])
def test_a_rule_and_a_handoff_are_quoted_however_either_side_spells_a_name(claude, asked, stored):
    owner.add_rule(f"Never restart {stored} by day")
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was=f"Halfway through tuning {stored}")

    reply = ask(claude, f"What about {asked}?", project="Atlas")

    assert [source["type"] for source in reply["sources"]] == ["rule", "handoff"]


def test_it_takes_the_sentence_that_answers_from_the_details_or_the_solution(claude):
    claude.log("learning", "About the API", details="It is written in Go. It listens on port 8443. It has no tests.")
    claude.log("problem", "Handshake stalls")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Lower the MTU")

    assert "It listens on port 8443." in ask(claude, "Which port does the Atlas API listen on?")["answer"]
    assert "Solved: Lower the MTU" in ask(claude, "What did we decide about the handshake?")["answer"]


@pytest.mark.both_engines
def test_rules_and_handoffs_are_quoted_too_and_a_dispute_is_tagged(claude):
    owner.add_rule("Never deploy on Fridays")
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway through the deploy script")
    claude.log("decision", "Deploy the API to Render")
    claude.log("decision", "Deploy the API to Heroku")

    reply = ask(claude, "How do we deploy?", project="Atlas")

    assert [source["type"] for source in reply["sources"]] == ["decision", "decision", "rule", "handoff"]
    assert reply["answer"].count("unsettled") == 2


@pytest.mark.both_engines
@pytest.mark.long
def test_it_keeps_to_what_the_caller_may_see_and_to_the_size_of_an_answer(claude, connect_as):
    owner.add_rule("Never cache 部署")
    for n in range(12):
        claude.log("learning", f"cache {n} " + "部署" * 900, details="述" * 9_000)

    assert len(ask(claude, "cache", limit=50).text.encode()) <= 18_000
    assert ask(connect_as(projects=frozenset()), "cache")["answer"] == NOTHING


def test_a_long_record_that_begins_with_tried_is_quoted_where_it_answers(claude):
    claude.log("learning", f"Tried {'one thing after another, ' * 20}and the proxy needs a keepalive")

    assert "the proxy needs a keepalive" in ask(claude, "Does the proxy need a keepalive?")["answer"]
