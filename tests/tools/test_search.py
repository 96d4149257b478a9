from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from memory.models import Project
from memory.recall import search
from memory.recall.engines import fts5
from memory.work import records
from tests.support.owner import OWNER

pytestmark = pytest.mark.both_engines

UNSPACED = {
    "キャッシュ": "キャッシュ削除の手順",
    "登录": "登录页面需要验证码",
    "redis": "修复redis连接超时",
    "배포": "배포는 금요일에 금지",
    "ฐานข้อมูล": "สำรองฐานข้อมูลทุกคืน",
    "कैश": "कैश साफ़ करें",
    "码": "登录页面需要验证码",
}
PUNCTUATED = [
    *("src/auth/login.ts", "docker-compose", "ADR-0005", "C++", "don't", "status: done", "DO NOT RUN rm"),
    *("C:\\work\\app", "get_user_id", "C#", "✅"),
]


def test_languages_without_spaces_find_their_own_record_and_no_other(claude):
    for summary in {*UNSPACED.values(), "クラッシュの原因"}:
        claude.log("learning", summary)

    assert {query: claude.find(query) for query in UNSPACED} == {query: [text] for query, text in UNSPACED.items()}


def test_paths_identifiers_and_punctuation_find_their_own_record_first(claude):
    for text in PUNCTUATED:
        claude.log("learning", f"A note about {text} for later")
    for rival in ("auth login src", "compose docker", "ADR-0006", "plain C", "done status", "run rm", "user id get"):
        claude.log("learning", f"About {rival}")

    for text in PUNCTUATED:
        assert claude.find(text)[0] == f"A note about {text} for later"


@pytest.mark.parametrize(
    "query",
    ['"', "(", "*", "retry OR", "NEAR(a b)", "a:b", "-x", "^", "'; DROP TABLE x; --", "%s", "(_,_)", "retry __/__"],
)
def test_no_query_is_an_error(claude, query):
    claude.log("learning", "Retry uploads")

    assert claude.find(query) == (["Retry uploads"] if "retry" in query else [])


def test_a_long_model_written_query_finds_the_record_first(claude):
    for summary in ("Network errors are logged", "Retry uploads with backoff", "The refund policy is thirty days"):
        claude.log("decision", summary)

    assert (
        claude.find("upload retry policy exponential backoff decision network errors")[0]
        == "Retry uploads with backoff"
    )
    assert claude.find("What is the office wifi name?") == []


@pytest.mark.parametrize(
    ("logged", "query"),
    [
        ("Deploying is slow", "deployed"),
        ("Le café est fermé", "CAFE"),
        ("Call getUserId first", "user"),
        ("Call getUserId first", "get_user_id"),
        ("We use PostgreSQL", "postgresql"),
        ("we use postgresql", "PostgreSQL"),
        ("Needs C++17", "c++"),
        ("Привет, мир", "привет"),
        ("Ｆｕｌｌ width", "full"),
    ],
)
def test_other_forms_of_a_word_match(claude, logged, query):
    claude.log("learning", logged)

    assert claude.find(query) == [logged]


def test_a_quoted_phrase_needs_its_words_in_order(claude):
    claude.log("learning", "The job queue is slow")
    claude.log("learning", "Queue the job")

    assert claude.find('"job queue"') == ["The job queue is slow"]


def test_a_match_in_the_summary_outranks_one_in_the_details(claude):
    claude.log("learning", "Mind the cache", details="It is cold")
    claude.log("learning", "Mind the cold", details="It is cache")

    assert claude.find("cache") == ["Mind the cache", "Mind the cold"]


def test_a_result_shows_the_part_of_long_details_that_matched(claude):
    claude.log("problem", "Crash", details="filler " * 500 + "the culprit was a stale socket" + " filler" * 500)

    (row,) = claude.ok("search", query="sockets")["results"]

    assert "stale socket" in row["details"]
    assert len(row["details"]) <= 200


def test_records_are_found_by_their_components_name_even_after_a_rename(claude):
    claude.log("change", "Raised the limit", component="Uploader")
    assert claude.find("uploader") == ["Raised the limit"]

    claude.ok("manage_projects", action="update_component", project="Atlas", component_id=1, name="Ingest")

    assert (claude.find("uploader"), claude.find("ingest")) == ([], ["Raised the limit"])


def test_search_keeps_to_the_named_project_and_says_when_another_has_matches(claude):
    claude.create_project("Borealis")
    claude.log("decision", "Use Postgres", "Borealis")

    reply = claude.ok("search", query="postgres", project="Atlas")

    assert reply["results"] == []
    assert "Borealis (1)" in reply["note"]
    assert claude.find("postgres") == claude.find("postgres", project="Borealis") == ["Use Postgres"]
    assert claude.call("search", query="postgres", project="Cassiopeia").code == "project_not_found"


def test_without_a_query_the_newest_come_first(claude):
    with time_machine.travel(timezone.now() - timedelta(hours=5)):
        claude.log("decision", "Old")
    claude.log("todo", "Newer")
    claude.log("decision", "Newest")

    assert claude.ok("search")["mode"] == "newest"
    assert claude.find(None) == claude.find(None, since_hours=2**31 - 1) == ["Newest", "Newer", "Old"]
    assert claude.find(None, since_hours="2") == ["Newest", "Newer"]
    assert claude.find(None, content_types=["decision"], limit=1) == ["Newest"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *((query, ["The decision"]) for query in ("D1", "d1", "decision 1", "decision #1", "Decision:1")),
        *((query, ["The todo"]) for query in ("todo:1", "todo#1", "todo 1")),
        ("#1", ["The todo", "The decision"]),
    ],
)
def test_an_id_finds_its_record(claude, query, found):
    claude.log("decision", "The decision")
    claude.log("todo", "The todo")

    assert claude.find(query) == found
    assert claude.ok("search", query=query)["mode"] == "id"


def test_an_id_that_names_nothing_says_so_and_may_be_a_word(claude):
    claude.log("decision", "Draw the charts with D3")

    missing = claude.ok("search", query="decision:7")

    assert (missing["results"], missing["note"]) == ([], "No record here has that id.")
    assert claude.find("D3") == ["Draw the charts with D3"]


def test_a_record_too_large_for_one_answer_is_read_whole_in_pages(claude):
    details = "".join(chr(0x1F300 + n % 500) for n in range(10_000))
    saved = claude.ok("log_work", project="Atlas", kind="learning", summary="🚀" * 2000, details=details)
    assert len(saved.text.encode()) <= 18_000

    read = ""
    while True:
        reply = claude.ok("search", query="learning:1", offset=len(read))
        assert len(reply.text.encode()) <= 18_000
        read += reply["results"][0]["details"]
        if "next_page" not in reply.data:
            break
        assert reply["next_page"] == f'search(query="learning:1", offset={len(read)})'

    assert read == details


@pytest.mark.parametrize("query", ["部署", None])
@pytest.mark.long
def test_many_results_come_in_pages_that_fit_and_miss_nothing(claude, query):
    for n in range(55):
        claude.log("learning", f"{n} " + "部署" * 300, details="述" * 900)

    seen = []
    while len(seen) < 55:
        reply = claude.ok("search", query=query, limit=500, offset=len(seen))
        assert len(reply.text.encode()) <= 18_000
        seen += [row["id"] for row in reply["results"]]
        assert (reply["total"], "next_page" in reply.data) == (55, len(seen) < 55)

    assert sorted(seen) == list(range(1, 56))


def test_a_query_past_its_limit_is_refused(claude):
    assert claude.find("word " * 400) == []
    assert claude.call("search", query="word " * 401).code == "too_long"


def test_a_broken_index_is_an_error_and_never_no_results(claude):
    claude.log("learning", "Retry uploads")
    with connection.cursor() as sql:
        sql.execute("ALTER TABLE memory_search RENAME TO mislaid")
        try:
            reply = claude.call("search", query="retry")
        finally:
            sql.execute("ALTER TABLE mislaid RENAME TO memory_search")

    assert reply.code == "tool_failed"
    assert "Traceback" not in reply.text


@pytest.mark.parametrize("query", ["postgers", "Postgers conection", "deploymnet", "миграцыя"])
def test_a_typo_is_forgiven_when_nothing_else_matches_and_the_answer_says_so(claude, query):
    claude.log("learning", text := "Postgres connections drop during a deployment: миграция")
    claude.log("learning", "The wife and the game")

    reply = claude.ok("search", query=query)

    assert ([row["summary"] for row in reply["results"]], "one letter" in reply["note"]) == ([text], True)


def test_a_word_that_is_there_or_in_another_project_is_no_typo(claude):
    claude.create_project("Borealis")
    for summary, project in [("Mind the batch", "Atlas"), ("Mind the bench", "Atlas"), ("Mind the beach", "Borealis")]:
        claude.log("learning", summary, project)

    assert (claude.find("bench"), claude.find("beach", project="Atlas")) == (["Mind the bench"], [])
    assert claude.find("wifi") == claude.find('"bathc"') == claude.find("bathc unicorn") == []


def test_a_solution_is_found_and_shown_for_as_long_as_it_stands(claude):
    def solve(summary):
        claude.ok(
            "manage_problems", action="solve", project="Atlas", problem_id=1, summary=summary, code_snippet="set_mtu()"
        )

    claude.log("problem", "Handshake stalls")
    claude.log("problem", "Handshake is slow")
    solve("Lower the MTU")

    (row,) = claude.ok("search", query="lower")["results"]
    assert (row["summary"], row["solution"]) == ("Handshake stalls", "Lower the MTU")
    assert claude.find("set_mtu") == claude.find("handshake", content_types=["solution"]) == ["Handshake stalls"]
    assert len(claude.find("handshake", content_types=["problem"])) == 2
    solve("Clamp the MSS")
    assert (claude.find("lower"), claude.find("clamp")) == ([], ["Handshake stalls"])
    claude.memory("delete", "solution 1")
    assert (claude.find("clamp"), claude.find("stalls")) == ([], ["Handshake stalls"])
    claude.undo("solution 1")
    assert claude.find("clamp") == ["Handshake stalls"]


def test_a_replaced_decision_ranks_below_its_successor_even_for_its_own_words(claude):
    claude.log("decision", "Use Postgres for the job queue")
    claude.log("decision", "Use Redis for the job queue", replaces=1)

    assert [row["id"] for row in claude.ok("search", query="postgres job queue")["results"]] == [2, 1]


def test_a_bare_line_gains_from_the_match_that_was_logged_just_before_it(claude):
    with time_machine.travel(timezone.now() - timedelta(days=1)):
        for summary in (
            "Uploads are fine",
            *(f"Filler {n}" for n in range(9)),
            "Why do large uploads stall on Safari?",
        ):
            claude.log("learning", summary)
        claude.log("learning", "It is the proxy that buffers uploads")
    claude.log("learning", "Uploads are logged")

    assert claude.find("large uploads stall safari")[1] == "It is the proxy that buffers uploads"


@pytest.mark.long
def test_pages_past_the_ranked_ones_miss_nothing(claude):
    for n in range(130):
        records.log(
            Project.objects.get(), records.Draft(kind="learning", summary=f"Cache {'x ' * (n % 7)}{n}"), actor=OWNER
        )

    pages = [claude.ok("search", query="cache", limit=40, offset=offset) for offset in range(0, 130, 40)]

    assert sorted(row["id"] for page in pages for row in page["results"]) == list(range(1, 131))
    assert {page["total"] for page in pages} == {130}


def test_logging_a_problem_answers_with_the_solved_ones_that_look_like_it(claude):
    for summary in ("Login loops on Safari", "Login page is ugly", "Safari login loops again"):
        claude.log("problem", summary)
    for number in (1, 2):
        claude.ok("manage_problems", action="solve", project="Atlas", problem_id=number, summary=f"Fix {number}")

    reply = claude.ok("log_work", project="Atlas", kind="problem", summary="The login keeps looping in Safari 19")

    assert reply["similar_solved"] == [{"id": 1, "summary": "Login loops on Safari", "solution": "Fix 1"}]


def test_an_error_message_leads_to_the_solved_problem_that_had_it_and_a_mere_failure_does_not(claude):
    error = "OperationalError: server closed the connection unexpectedly"
    claude.log("problem", "Login fails with ECONNRESET", details=f"The log says {error}")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Ping first")

    replies = [
        claude.ok("log_work", project="Atlas", kind="problem", summary=each)
        for each in (error, "Login fails on Safari")
    ]

    assert ["similar_solved" in reply.data for reply in replies] == [True, False]


@pytest.mark.long
def test_passing_over_common_words_changes_neither_the_best_results_nor_the_pages(claude, monkeypatch):
    for n in range(260):
        words = [word for word, every in [("cache", 2), ("queue", 3), ("proxy", 4), ("zebra", 37)] if n % every == 0]
        draft = records.Draft(kind="learning", summary=f"Note {n} {' '.join(words)}", details="x " * (1 + n % 5))
        records.log(Project.objects.get(), draft, actor=OWNER)

    def pages():
        replies = [
            claude.ok("search", query="zebra cache queue proxy", limit=50, offset=at) for at in range(0, 200, 50)
        ]
        return [row["id"] for reply in replies for row in reply["results"]]

    exact = pages()
    monkeypatch.setattr(fts5, "COMMON", 30)
    monkeypatch.setattr(search, "POOL", 40)

    assert (pages()[:40], sorted(pages())) == (exact[:40], sorted(exact))
