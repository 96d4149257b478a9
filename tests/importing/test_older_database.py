"""A FlowState 1.1 or 2.4 database comes over whole."""

import json
import sqlite3
from contextlib import closing

import pytest

from flowstate_site.lib.refusal import Refusal
from identity.models import Author
from memory.models import Change, Link, Record, RowChange
from review.imports import whole_memory
from review.models import Item
from tests.importing.test_formats import zipped
from tests.support import older, owner
from tests.support.imports import command
from tests.support.tables import broken_keys, journaled, replayed

HARBOUR = "Harbour Maps"


@pytest.fixture
def database(tmp_path):
    return older.write(tmp_path / "older")


@pytest.fixture
def said(store, database):
    return command("import", database)


@pytest.fixture
def app(said, connect):
    return connect("claude-code", tools="full")


def listed(app, tool, action="list", project=HARBOUR, **more):
    return app.ok(tool, action=action, project=project, **more)["items"]


def files_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_every_record_keeps_its_kind_number_and_date_and_numbers_go_on_from_the_highest(app):
    summaries = {
        kind: app.record(f"{kind}:4")["summary"] for kind in ("decision", "change", "problem", "learning", "todo")
    }

    assert list(summaries.values()) == ["Serve PNG", "Tile size", "Seams show", "Charts use fathoms", "Fix the seams"]
    assert (app.record("D13")["summary"], app.record("D13")["created_at"]) == ("Serve AVIF", "2025-05-13 10:00:00")
    assert app.log("decision", "Add a compass", HARBOUR) == 21
    assert app.log("todo", "Add a scale", HARBOUR) == 11  # The history has a deleted #10.


def test_what_has_no_field_of_its_own_is_in_the_details(app):
    assert app.record("D4")["details"] == "Small.\n\nAlso decided: Cap zoom at 18\n\nAsked: Which formats?"
    assert "details" not in app.record("D13")
    assert app.find("cap zoom") == ["Serve PNG"]
    assert app.record("D6")["summary"] == "[not json"
    assert app.record("change:4")["details"] == "Sharper\n\nWas: 128\nNow: 256"
    assert app.record("problem:4")["details"] == "Root cause: Rounding"
    assert (app.record("todo:4")["due_date"], app.record("todo:7")["details"]) == ("2025-05-01", "Due: soon")
    assert (app.record("learning:4")["details"], "source" in app.record("learning:4")) == ("From: documentation", False)


@pytest.mark.both_engines
def test_a_conversation_without_decisions_is_a_chat_note(app):
    assert app.ok("search", query="D5")["results"] == []
    assert "Talked about buoys" in [
        row.get("user_prompt_summary") for row in listed(app, "manage_sessions", "conversations")
    ]


def test_priorities_and_statuses_mean_what_they_meant(app):
    assert [app.record(f"todo:{number}")["priority"] for number in (4, 7)] == ["urgent", "normal"]
    assert [app.record(name)["status"] for name in ("problem:4", "problem:6", "todo:7")] == [
        "open",
        "solved",
        "pending",
    ]


def test_names_that_differ_by_case_stay_apart_and_an_orphan_gets_a_home(app):
    projects = {row["id"]: row["name"] for row in app.ok("manage_projects", action="list")["items"]}
    parts = listed(app, "manage_projects", "list_components")

    assert (projects[2], projects[3]) == (HARBOUR, "harbour maps (3)")
    assert [(part["name"], part.get("parent_component_id")) for part in parts] == [
        ("General", None),
        ("Git", None),
        ("Tiler", 4),
        ("tiler (3)", None),
    ]
    assert (app.record("change:4")["project"], app.record("change:5")["project"]) == (HARBOUR, "Recovered")


def test_links_blockers_and_replacements_hold(app, said):
    assert app.record("todo:4")["blocked_by"] == ["problem #4"]
    assert app.record("todo:7")["blocked_by"] == ["todo #9"]
    assert app.record("todo:4")["urls"] == ["https://example.com/issues/1"]
    assert (app.record("D12")["replaced_by"], app.record("learning:4")["replaced_by"]) == (13, 8)
    assert (app.record("D13")["component"], app.record("D13")["evidence"]) == ("Tiler", ["src/tiles.py:4 -- avif"])
    assert Link.objects.get(note="derived_from").removed_at
    assert "change #4" in app.brief("Tides")
    assert "links to something that no longer exists (1)" in said.err


def test_a_problem_keeps_its_tree(app, said):
    tree = app.ok("manage_problems", action="tree", problem_id=6)

    assert [(row["id"], row.get("parent_attempt_id"), row.get("outcome")) for row in tree["attempts"]] == [
        (1, 2, None),
        (2, None, "success"),
    ]
    assert tree["solution"]["winning_attempt_id"] == 2
    assert app.find("demand") == ["Slow start"]
    assert "attempt #3 is left out: its record is not there" in said.err


@pytest.mark.long
def test_rules_and_handoffs_are_in_the_brief_and_only_the_users_rule_is_theirs(app):
    brief = app.brief(HARBOUR)

    assert "R3 Never redraw a coastline (set by the user)" in brief
    assert "R4 (added by an app, not yet confirmed by the user) | Never use raster labels" in brief
    assert "[erased]" not in brief
    assert "Halfway through the seams" in brief
    assert "Since your last visit" not in brief


def test_authors_come_from_wherever_the_older_one_kept_them(app):
    apps = [app.record(name)["app"] for name in ("todo:8", "todo:7", "problem:4", "D13", "learning:4")]
    (note,) = app.ok("manage_handoffs", action="list", project=HARBOUR)["handoffs"]

    assert apps == ["cursor", "codex", "windsurf", "claude-code", "unknown"]
    assert (note["id"], note["app"], note["via"], note["machine"]) == (7, "claude-ai", "Phone Claude", "relay")
    assert app.record("problem:4")["machine"] == "desk (signed in as nobody)"


@pytest.mark.both_engines
def test_the_relay_handle_in_an_old_label_stays_behind(said):
    assert Item.objects.get(summary="Label the buoys").decided_by.app == "phone"
    assert "k3x9q2m7" not in str([journaled(), *Author.objects.values(), *RowChange.objects.values()])


@pytest.mark.long
def test_a_confirmation_holds_only_for_the_words_that_were_confirmed(app):
    assert (app.record("learning:8")["source"], app.record("learning:8")["source_set_by"]) == (
        "user_stated",
        "the user",
    )
    assert app.record("todo:8")["source"] == "ai_inferred"


@pytest.mark.both_engines
@pytest.mark.long
def test_history_comes_along_and_a_delete_can_still_be_undone(app, said):
    edit, made = app.history("list", "todo 8", HARBOUR)["history"]

    assert (edit["edit_id"], edit["app"], edit["changes"]) == (
        "0a0a0a0a0a02",
        "cursor",
        {"status": {"old": "pending", "new": "done"}},
    )
    assert made["changes"] == {"created": True, "source": {"old": "", "new": "ai_inferred"}}
    assert app.ok("search", query="todo:8", as_of="2025-06-01")["results"][0]["status"] == "pending"
    assert "history entries that are damaged" in said.err
    owner.undo(Change.objects.get(event="deleted", record_id=10))
    assert app.record("todo:10")["summary"] == "Paint the lighthouse"
    assert replayed() == journaled()
    assert broken_keys() == []


@pytest.mark.long
def test_what_waited_still_waits_and_can_be_decided(app):
    waiting = {item.kind: item.pk for item in Item.objects.pending()}
    assert sorted(waiting) == [
        "cleanup",
        "conflict",
        "decision",
        "delete",
        "edit",
        "handoff",
        "learning",
        "rule",
        "session_summary",
        "source",
    ]
    summary = app.review("list", waiting["session_summary"], HARBOUR)
    assert summary["item"]["summary"] == "Chose formats"
    assert [line.split()[0] for line in summary["saved_records"]] == [f"decision:{number}" for number in range(12, 16)]

    owner.reject(waiting.pop("cleanup"))
    for kind, item in sorted(waiting.items(), reverse=True):
        owner.approve(item, keep="b" * (kind == "conflict"))

    assert (app.record("D13")["replaced_by"], app.record("D13")["source"], app.record("D14")["replaced_by"]) == (
        21,
        "user_stated",
        15,
    )
    assert (app.record("todo:7")["summary"], app.record("todo:7")["status"]) == ("Draw the depths", "done")
    assert app.ok("search", query="change:4")["results"] == []
    assert "Never guess a depth" in app.brief(HARBOUR)


@pytest.mark.long
def test_settings_and_pauses_hold_and_no_session_or_claim_stays_open(app, connect):
    mode = app.review("get_mode", project="Tides")

    assert (mode["kinds"], mode["approvals"]) == (["decision"], True)
    assert connect("grok").call("log_work", project=HARBOUR, kind="todo", summary="Sail").code == "paused_by_user"
    first = listed(app, "manage_sessions")[-1]
    assert (first["summary"], first["outcomes"], "ended_at" in first) == ("Set up", ["Tiles render"], True)
    assert "claim" not in app.record("todo:4")


@pytest.mark.long
def test_the_specialist_rows_come_over(app):
    assert listed(app, "manage_methods")[0]["steps"] == ["Tag", "Push"]
    assert listed(app, "manage_skills", project="Tides")[0]["promoted"]
    assert app.ok("manage_skills", action="get_state", project=HARBOUR)["active_problem_ids"] == [4]
    assert listed(app, "manage_skills", "list_metrics")[0]["effectiveness_score"] == 0.5


@pytest.mark.long
def test_attachments_are_copied_but_never_from_outside_their_folder(app, said):
    files = {row["file_name"]: (row.get("tags"), row.get("is_missing")) for row in listed(app, "manage_files")}

    assert files == {"spec.md": (["tiles", "sizes"], None), "lost.txt": (["a", "b"], True), "outside.txt": (None, True)}
    assert listed(app, "manage_files", "search", query="pixels")[0]["file_name"] == "spec.md"
    assert "the file of attachment #2 is not in its project's folder" in said.err


@pytest.mark.both_engines
def test_secrets_stay_behind_and_the_rest_of_their_text_comes(app, said):
    assert app.record("learning:5")["summary"] == "Deploy with [secret left out] on Mondays"
    assert [row["value"] for row in listed(app, "manage_variables")] == ["[secret left out]", "charts.example.com"]
    assert "Secrets left out: 2." in said.out
    everything = json.dumps([list(RowChange.objects.values_list("before", "after")), said.out, said.err])
    assert older.TOKEN not in everything
    assert "tr0ub4dor" not in everything


@pytest.mark.both_engines
@pytest.mark.long
def test_a_text_that_is_too_long_goes_on_in_a_record_of_its_own(app):
    first, second = Record.objects.filter(summary__startswith="Tide tables").order_by("number")

    assert first.details.endswith(f"(continued in learning #{second.number})")
    assert [*first.details.split()[:-5], *second.details.split()] == [f"row{n}" for n in range(2_500)]


def test_version_one_comes_over_too_also_from_a_zip(store, tmp_path, connect):
    folder = older.write(tmp_path / "v1", older.version_one()).parent
    (tmp_path / "v1.zip").write_bytes(
        zipped({str(path.relative_to(tmp_path)): data for path, (data, _) in files_in(folder).items()})
    )

    command("import", tmp_path / "v1.zip")

    app = connect("cursor", tools="full")
    assert (app.record("todo:4")["blocked_by"], app.record("todo:4")["app"]) == (["problem #4"], "unknown")
    assert listed(app, "manage_files", "search", query="pixels")


@pytest.mark.long
def test_the_source_is_never_written_and_what_its_open_program_wrote_comes_too(store, database):
    before = files_in(database.parent)
    assert "Would bring over" in command("import", database, "--dry-run").out
    assert (files_in(database.parent), journaled()) == (before, {})

    with closing(sqlite3.connect(database)) as running:
        running.execute("INSERT INTO todos (project_id, title) VALUES (2, 'Only in the log so far')")
        running.commit()
        command("import", database.parent)
        assert database.read_bytes() == before[database][0]

    assert Record.objects.filter(summary="Only in the log so far").exists()


@pytest.mark.long
def test_a_second_import_adds_only_what_is_new_and_nothing_that_was_deleted_here(app, database):
    owner.set_approvals(False)
    app.memory("delete", "learning 5", HARBOUR)
    before = journaled()
    assert "Nothing in it is new" in command("import", database).out
    assert journaled() == before

    with closing(sqlite3.connect(database)) as running:
        running.execute("INSERT INTO todos (id, project_id, title) VALUES (30, 2, 'Added there since')")
        running.commit()
    ran = owner.run("import", database, typing=["y"])

    assert "Brought over 1 todo." in ran.screen
    assert (app.record("todo:30")["project"], len(journaled())) == (HARBOUR, len(before) + 1)


@pytest.mark.both_engines
@pytest.mark.long
def test_where_a_number_is_taken_the_former_one_still_finds_the_record(claude, database):
    claude.create_project("HARBOUR-maps")
    for number in range(1, 14):
        claude.log("decision", f"Choice{number}")
    with pytest.raises(Refusal, match="Run it yourself"):
        command("import", database)

    ran = owner.run("import", database, typing=["y"])

    assert "Numbers that were taken here: 4." in ran.screen
    here, moved = claude.ok("search", query="D13")["results"]
    assert (here["summary"], moved["summary"], moved["formerly"], moved["project"]) == (
        "Choice13",
        "Serve AVIF",
        "D13",
        "HARBOUR-maps",
    )
    assert f"Also: decision #{moved['id']} in HARBOUR-maps, which was D13" in command("search", "D13").out
    assert "formerly D13" in command("search", f"D{moved['id']}").out
    assert claude.record("D14")["summary"] == "Host in Oslo"
    assert claude.ok("search", query="D12", project=HARBOUR)["results"][0]["replaced_by"] == moved["id"]
    assert (
        Link.objects.get(link_type="supersedes").key
        == f"supersedes decision #{moved['id']} decision #{moved['id'] - 1}"
    )
    owner.approve(owner.waiting(kind="decision")[0])
    assert claude.record(f"D{moved['id']}")["status"] == "superseded"
    assert replayed() == journaled()


def test_an_import_that_was_cut_off_is_finished_by_repeating_it(store, database, monkeypatch):
    def interrupt(writer):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(whole_memory.Writer, "_write_history", interrupt)
        with pytest.raises(KeyboardInterrupt):
            command("import", database)

    owner.run("import", database, typing=["y"])

    assert not Record.objects.exclude(former_number=None).exists()
    assert replayed() == journaled()


def test_db_pointing_at_one_says_so(computer, database):
    before = files_in(database.parent)

    refused = computer.run("projects", "--db", database, check=False)

    assert "is the database of FlowState 2.4 or older" in refused.stderr
    assert f'flowstate import "{database}"' in refused.stderr
    assert files_in(database.parent) == before


@pytest.mark.long
def test_a_first_start_offers_it_and_set_up_brings_it_over_before_it_connects_an_app(computer):
    database = older.write(computer.home / "elsewhere")
    config = computer.home / "app.json"
    config.write_text(
        json.dumps({"mcpServers": {"flowstate": {"command": "old", "env": {"FLOWSTATE_DB": str(database)}}}})
    )

    planned = computer.run("setup", "--config", config, "--dry-run").stdout
    assert f"An older FlowState's memory is in {database}" in planned
    assert not computer.database.exists()

    beside = older.build(computer.folder / "flowstate.db", {})
    app = computer.app("cursor")
    assert f'`flowstate import "{beside}"`' in app.ok("start_here").text

    done = computer.run("setup", "--config", config, "--yes", "--no-skill").stdout
    assert done.index("Brought over") < done.index("app.json")
    assert app.record("D13")["summary"] == "Serve AVIF"
    assert "older" not in computer.run("setup", "--config", config, "--yes", "--no-skill").stdout


@pytest.mark.both_engines
def test_what_was_never_approved_or_no_longer_holds_does_not_come_as_true(store, tmp_path, connect):
    asked = {"project_id": 1, "kind": "learning", "summary": "Tides", "status": "rejected", "payload": None}
    tables = {
        "projects": [{"name": "Atlas"}],
        "learnings": [{"project_id": 1, "insight": "Tiles are square"}],
        "entry_standing": [{"record_type": "learning", "record_id": 1, "standing": "rejected"}],
        "review_items": [
            asked | {"details": "word " * 3000},
            asked | {"kind": "setting", "status": "pending", "payload": {"scope": "install", "mode": "off"}},
        ],
        "project_variables": [{"project_id": 1, "category": "credentials", "name": "root", "value": "hunter2hunter"}],
    }

    command("import", older.build(tmp_path / "flowstate.db", tables))

    assert [record.summary for record in Record.objects.all()] == ["Rejected, and no longer true: Tiles are square"]
    assert " ".join(item.details for item in Item.objects.filter(status="rejected")).split() == ["word"] * 3000
    assert Item.objects.pending().get().project.is_everywhere
    assert "hunter2" not in str(journaled())


@pytest.mark.both_engines
def test_what_was_edited_there_since_is_named_and_not_doubled(store, tmp_path):
    todo = {"project_id": 1, "title": "Paint", "status": "pending"}
    command("import", older.build(tmp_path / "a.db", {"projects": [{"name": "Atlas"}], "todos": [todo, todo]}))

    edited = [todo | {"title": "Paint it"}, todo | {"status": "done"}]
    said = command("import", older.build(tmp_path / "b.db", {"projects": [{"name": "Atlas"}], "todos": edited}))

    assert Record.objects.count() == 2
    assert all(f"todo #{number} differs here" in said.err for number in (1, 2))
