"""Fetching a record whole, correcting it, and keeping facts fresh."""

import pytest
from django.utils import timezone

from memory.models import Record
from tests.support.clock import later
from tests.support.tables import journaled

KINDS = ["decision", "change", "problem", "learning", "todo"]


@pytest.mark.both_engines
@pytest.mark.parametrize("kind", KINDS)
def test_any_kind_is_corrected_in_place_and_search_follows(claude, cursor, kind):
    claude.log(kind, "Use Postgers", details="Wrong reason")

    reply = cursor.memory("update", f"{kind} 1", summary="Use Postgres", details="Many writers", component="Storage")

    assert reply["receipt"]["saved"][0] == f"{kind} #1"
    record = claude.memory("get", f"{kind} 1")["record"]
    assert [record[key] for key in ("summary", "details", "component", "app")] == [
        "Use Postgres",
        "Many writers",
        "Storage",
        "cursor",
    ]
    assert (claude.find("postgers wrong"), claude.find("writers")) == ([], ["Use Postgres"])
    assert claude.history("list", f"{kind} 1")["history"][0]["changes"]["details"] == {
        "old": "Wrong reason",
        "new": "Many writers",
    }


@pytest.mark.both_engines
def test_attempts_solutions_handoffs_and_links_are_fetched_and_corrected_too(claude):
    claude.log("problem", "Stalls")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Old")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Old")
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Old")
    claude.links("add", url="https://example.test")

    for record_type, field in [("attempt", "description"), ("solution", "summary"), ("handoff", "where_i_was")]:
        claude.memory("update", f"{record_type} 1", summary="New")
        assert claude.memory("get", f"{record_type} 1")["record"][field] == "New"
    assert claude.memory("update", "link 1", details="New")["record"]["note"] == "New"


@pytest.mark.parametrize(
    "details", ["Mind the <script> and ![images]\x1b", "述<img>" * 1600, "many words " * 90], ids=len
)
@pytest.mark.parametrize("kind", ["decision", "todo"])
def test_sending_back_what_an_answer_showed_changes_nothing(claude, kind, details):
    claude.log(kind, "A <style> summary " + "x" * 400, details=details, component="The <iframe>", priority="high")
    if kind == "decision":
        claude.log(kind, "Its successor", replaces=1)
    before = journaled()

    for shown in (claude.memory("get", f"{kind} 1")["record"], claude.ok("search", query="summary")["results"][0]):
        reply = claude.memory("update", f"{kind} 1", **shown)
        assert (reply["note"], "receipt" in reply.data) == ("Nothing changed.", False)
    assert journaled() == before


@pytest.mark.both_engines
def test_only_clear_empties_a_field(claude):
    claude.log("learning", "Clocks drift", details="Badly", component="Time")

    kept = claude.memory(
        "update", "learning 1", summary="", details="", component="", category="gotcha", priority="low"
    )
    cleared = claude.memory("update", "learning 1", clear='["details", "component"]')

    assert [kept["record"][key] for key in ("details", "component", "category")] == ["Badly", "Time", "gotcha"]
    assert kept["note"] == "A learning has no priority."
    assert not {"details", "component"} & cleared["record"].keys()


@pytest.mark.parametrize(
    ("action", "reference", "arguments", "code"),
    [
        ("get", "decision 9", {}, "record_not_found"),
        ("update", "rule 1", {}, "bad_record_type"),
        ("get", "decision 0", {}, "record_required"),
        *(
            (action, "decision 1", {"project": "Borealis"}, "project_mismatch")
            for action in ("get", "update", "delete")
        ),
        ("update", "decision 1", {"status": "done"}, "bad_request"),
        ("update", "todo 1", {"status": "solved", "component": "New"}, "bad_request"),
        ("update", "decision 1", {"clear": ["summary"]}, "bad_request"),
        ("update", "decision 1", {"details": "x" * 10_001}, "too_long"),
        ("update", "decision 1", {"details": "password=" + "hunter2"}, "secret_detected"),
        ("update", "handoff 1", {"summary": "x" * 1001}, "too_long"),
        ("set_source", "decision 1", {}, "source_required"),
        ("set_source", "handoff 1", {"source": "from_code"}, "bad_record_type"),
    ],
)
def test_bad_input_gets_its_own_code_and_changes_nothing(claude, action, reference, arguments, code):
    claude.create_project("Borealis")
    claude.log("decision", "Use Postgres")
    claude.todos("handoff", claude.log("todo", "Ship"))
    before = journaled()

    assert claude.memory(action, reference, **arguments).code == code
    assert journaled() == before


@pytest.mark.parametrize(
    ("text", "goes_stale"),
    [
        *((text, True) for text in ("See /etc/atlas/conf", "In src/app.py", "At C:\\atlas", "Listens on port 8080")),
        *((text, True) for text in ("Host 10.0.0.7", "https://example.test", "Edit compose.yaml", "Set DATABASE_URL")),
        *(
            (text, False)
            for text in ("Prefer small PRs and/or pairing", "We support 3 of 4 cases", "Important: be kind")
        ),
    ],
)
def test_facts_about_paths_ports_and_settings_go_stale(claude, text, goes_stale):
    claude.log("learning", "Note", details=text)

    with later(days=61):
        assert claude.ok("manage_memory", action="stale", project="Atlas")["total"] == goes_stale


@pytest.mark.both_engines
def test_a_stale_fact_is_listed_until_it_is_checked_reworded_or_replaced(claude):
    def stale(**more):
        return [
            row["record_id"] for row in claude.ok("manage_memory", action="stale", project="Atlas", **more)["stale"]
        ]

    for port, service in enumerate(("mail", "search", "metrics", "admin"), start=8001):
        claude.log("decision", f"Use port {port} for {service}")
    claude.log("todo", "Open port 22")
    with later(days=59):
        assert (stale(), stale(days=30)) == ([], [1, 2, 3, 4])

    with later(days=61):
        assert "Not checked for 60 days: decision #1, decision #2" in claude.brief()
        assert claude.memory("mark_checked", "decision 1", source="from_code")["verified_at"]
        claude.memory("update", "decision 2", summary="Use port 9002")
        claude.log("decision", "No fixed address", replaces=3)
        claude.memory("set_source", "decision 4", source="ai_inferred")
        assert stale() == [4]
        assert f"(code, checked {timezone.localdate()}) | Use port 8001 for mail" in claude.brief()


def test_an_overwritten_source_tag_or_checked_date_is_in_the_history(claude, cursor):
    claude.log("learning", "Port 8080", source="ai_inferred")
    cursor.memory("mark_checked", "learning 1")
    first_check = Record.objects.get().checked_at

    with later(days=3):
        claude.memory("mark_checked", "learning 1")
        tagged = cursor.memory("set_source", "learning 1", source="from_code")

    assert (tagged["source"], tagged["source_set_by"]) == ("from_code", "cursor")
    retagged, rechecked, *_ = claude.history("list", "learning 1")["history"]
    assert retagged["changes"] == {"source": {"old": "ai_inferred", "new": "from_code"}}
    assert rechecked["changes"]["checked_at"]["old"] == f"{first_check:%Y-%m-%d %H:%M:%S}"


def test_evidence_that_newer_evidence_pushed_out_is_in_the_history(claude, cursor):
    claude.log("decision", "Time out after 30 s", evidence=["conf.py:12 -- TIMEOUT = 30"])
    cursor.log("decision", "We wait a minute")
    newer = ["output: waited 60 s", "output: waited 61 s"]

    cursor.links("flag_conflict", item_id=2, target_id=1, topic="timeout", target_evidence=newer)

    assert claude.record("D1")["evidence"] == newer
    (changed,) = (
        row["changes"] for row in claude.history("list", "decision 1")["history"] if "evidence" in row["changes"]
    )
    assert "TIMEOUT = 30" in str(changed["evidence"]["old"])


def test_no_app_turns_a_stored_guess_into_the_users_word(claude):
    claude.log("decision", "Probably tabs", source="ai_inferred")

    assert claude.memory("set_source", "decision 1", source="user_stated")["source_unchanged"]
    assert claude.history("list", "decision 1")["total"] == 1
    assert claude.memory("mark_checked", "decision 1", source="user_stated")["source"] == "ai_inferred"


def test_another_apps_rewording_is_no_longer_the_users_word(claude, cursor):
    claude.log("decision", "Ship on Mondays", source="user_stated")

    assert claude.memory("update", "decision 1", details="They said so")["record"]["source"] == "user_stated"
    assert cursor.memory("update", "decision 1", component="Release")["record"]["source"] == "user_stated"
    assert cursor.memory("update", "decision 1", summary="Ship daily")["record"]["source"] == "ai_inferred"
