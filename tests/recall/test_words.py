"""A word is found however it was typed: in another case, without its strokes, or only its beginning."""

import pytest

from memory.recall import ranking, search

pytestmark = pytest.mark.both_engines


@pytest.mark.parametrize(
    ("query", "summary"),
    [
        ("github", "Mock the GitHubClient in tests"),
        ("github", "Call makeGitHubClient once"),
        ("GITHUB", "Call make_GitHubClient once"),
        ("postgresql", "Size the AsyncPostgreSQLPool"),
        ("xmlhttprequest", "Patch the fakeXMLHttpRequestFactory"),
        ("GitHubClient", "Cache what github returns"),
        ("dayjs", "Day.js was turned down"),
        ("utf8", "Save it as UTF-8"),
        ("pre-commit", "The precommit step is slow"),
    ],
)
def test_a_name_is_found_inside_an_identifier_in_any_case(claude, query, summary):
    claude.log("learning", summary)
    claude.log("learning", "Something else")

    assert claude.find(query) == [summary]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("lodz", "Łódź"),
        ("tromso", "Tromsø"),
        ("da nang", "Đà Nẵng"),
        ("diyarbakir", "Diyarbakır"),
        ("aero", "Ærø"),
        ("oeuvre", "ŒUVRE"),
        ("thingvellir", "Þingvellir"),
        ("strasse", "Straße"),
        ("שלום", "שָׁלוֹם"),
    ],
)
def test_letters_that_do_not_decompose_match_their_plain_spelling_both_ways(claude, typed, written):
    claude.log("learning", f"Plain {typed}")
    claude.log("learning", f"Proper {written}")

    for query in (typed, written):
        reply = claude.ok("search", query=query)
        assert (reply["total"], reply.data.get("note")) == (2, None)


@pytest.mark.parametrize(
    ("query", "summary"),
    [
        ("auth", "Authentication goes through the gateway"),
        ("authenticat", "Authentication goes through the gateway"),
        ("Datenbank", "Die Datenbankverbindung bricht ab"),
        ("deploy", "Deployments wait for a green build"),
        ("env", "Clear the environment first"),
        ("конфиг", "Конфигурация лежит рядом"),
        ("why does the auth step stall", "Authentication goes through the gateway"),
    ],
)
def test_the_beginning_of_a_word_finds_it(claude, query, summary):
    claude.log("learning", summary)

    assert claude.find(query) == [summary]


def test_a_whole_word_ranks_above_a_beginning_however_rare_that_is(claude):
    claude.log("learning", "Authentication")
    for number in range(3):
        claude.log("learning", f"Note {number}", details="It has many other words, and somewhere among them auth too.")

    assert claude.find("auth")[-1] == "Authentication"


def test_a_beginning_adds_to_the_other_words_of_a_query(claude):
    for summary in ("Authentication timeout", "Download timeout", "Tile cache", "Map styles", "Font files"):
        claude.log("learning", summary)

    assert claude.find("auth timeout") == ["Authentication timeout", "Download timeout"]


def test_paging_reaches_the_beginnings_after_more_whole_words_than_are_ranked(claude, monkeypatch):
    monkeypatch.setattr(search, "POOL", 2)
    monkeypatch.setattr(ranking, "POOL", 2)
    for summary in ("Authorise it", "Auth one", "Auth two", "Auth three"):
        claude.log("learning", summary)

    last = claude.ok("search", query="auth", offset=3, limit=1)

    assert ([row["summary"] for row in last["results"]], last["total"]) == (["Authorise it"], 4)


def test_a_word_in_quotes_is_not_completed(claude):
    claude.log("learning", "Authentication goes through the gateway")

    assert claude.find('"auth"') == []
