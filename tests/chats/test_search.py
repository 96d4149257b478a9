"""Passages are found beside the records, read in context, and made into records."""

from datetime import date, timedelta

import pytest

from tests.pages.conftest import text_of, value_of
from tests.support import hostile, owner

ASKED = "Why does the tile cache go stale after a deploy?"
ANSWER = "The key lacked the build hash."


@pytest.fixture
def talk(claude, chat):
    chat.asks(ASKED).edits("src/tiles.py").answers(ANSWER).asks("Thanks")
    claude.brief()


def kinds(claude, query, **more):
    return [row["kind"] for row in claude.ok("search", query=query, **more)["results"]]


def test_a_passage_is_found_as_a_chat_with_its_app_and_date(cursor, talk):
    (row,) = cursor.ok("search", query="build hash")["results"]

    assert (row["kind"], row["summary"], row["app"], row["said_by"]) == ("chat", ANSWER, "claude-code", "model")
    assert row["created_at"]


def test_a_passage_is_below_a_record_that_matches_as_well(claude, talk):
    claude.log("learning", "Long ago and far away, somebody put the hash of each build into a file of many words")

    assert kinds(claude, "build hash") == ["learning", "chat"]


def test_a_passage_is_above_records_that_have_less_of_the_query(claude, talk):
    for number in range(12):
        claude.log("change", f"Build {number} is out")

    assert kinds(claude, "build hash")[:2] == ["chat", "change"]


def test_paging_gives_each_record_and_passage_once(claude, chat):
    for number in range(14):
        claude.log("change", f"Build {number} is out")
        chat.answers(f"Build {number} has a hash")
    claude.brief()

    pages = [claude.find("build hash", limit=5, offset=offset) for offset in range(0, 30, 5)]

    assert [text for page in pages for text in page] == claude.find("build hash", limit=50)
    assert len({text for page in pages for text in page}) == 28


def test_a_search_for_kinds_of_record_has_no_chats(claude, talk):
    assert kinds(claude, "build hash", content_types=["decision"]) == []


def test_a_search_for_chats_has_no_records(claude, talk):
    claude.log("decision", "Use the build hash")

    assert kinds(claude, "build hash", content_types=["chat"]) == ["chat"]


def test_a_search_of_the_past_leaves_out_what_was_said_since(claude, talk):
    assert claude.find("build hash", as_of=str(date.today() - timedelta(days=2))) == []  # noqa: DTZ011


def test_the_prompts_that_led_to_edits_are_found_by_the_file(claude, talk):
    assert claude.find("", files=["tiles.py"], content_types=["chat"]) == [ASKED]
    assert claude.find("", files=["les.py"], content_types=["chat"]) == []


def test_a_question_that_no_record_answers_quotes_a_chat_as_unsure(claude, talk):
    reply = claude.ok("search", query="What did the key lack?", answer=True)

    assert reply["answer"] == f"chat #2 (captured, unsure) | {ANSWER}"


def test_an_id_shows_the_passage_in_context(claude, talk):
    row = claude.record("chat:2")

    assert [other["text"] for other in (*row["before"], *row["after"])] == [ASKED, "Thanks"]


def test_long_passages_in_context_fit_an_answer(claude, chat):
    chat.answers("\n\n".join(f"{number} {'🗺' * 990}" for number in range(9)))
    claude.brief()

    assert len(claude.ok("search", query="chat:5").text.encode()) <= 18_000


def test_the_end_of_a_long_answer_is_found(chat, found):
    chat.answers("We looked at many things. " * 400 + "The culprit was the quokka.")

    assert "the quokka" in found("quokka")[0]


def test_a_call_makes_a_record_of_a_passage(claude, talk):
    claude.log("learning", "Cache keys need the build hash", chat=2)

    row = claude.record("learning:1")
    assert (row["details"], row["files"]) == (ANSWER, ["src/tiles.py"])
    assert row["origin"].startswith("chat:2, in Claude Code on ")


def test_a_click_makes_a_record_of_a_passage(claude, talk, me):
    assert 'href="/chats/2/#chosen"' in me.read("/search/", q="build hash")
    form = "/projects/1/records/new/?chat=2"
    assert f'href="{form}"' in me.read("/chats/2/")
    page = me.read(form)
    assert ANSWER in page

    me.send(form, summary=ANSWER, seen=value_of(page, "seen"))

    row = claude.record("D1")
    assert (row["summary"], row["files"], row["origin"][:6]) == (ANSWER, ["src/tiles.py"], "chat:2")


def test_the_terminal_finds_a_passage_and_shows_it_in_context(talk):
    assert "chat:2" in owner.piped("search", "build", "hash").screen
    assert f"> chat:2, the model:\n    {ANSWER}" in owner.piped("search", "chat:2").screen


def test_what_was_said_stays_text_on_the_pages_and_in_the_terminal(claude, chat, me):
    chat.asks(f"quokka {hostile.MARKUP} \x1b[2J").edits("<img src=x>.py")
    claude.brief()

    for page in (me.read("/search/", q="quokka"), me.read("/chats/1/"), me.read("/projects/1/records/new/?chat=1")):
        assert hostile.MARKUP in text_of(page)
        assert "<img src=x" not in page
    assert "\x1b" not in owner.piped("search", "quokka").screen + owner.piped("search", "chat:1").screen
