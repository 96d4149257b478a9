"""The tools of the full profile."""

from pathlib import Path

import pytest
import time_machine
from django.utils import timezone

from flowstate_site.mcp import call_log
from tests.support import owner

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def app(connect, claude, settings, tmp_path):
    settings.DATA_FOLDER = tmp_path / "home"
    full = connect("codex", tools="full")
    full.do = lambda tool, action, **more: full.call(f"manage_{tool}", action=action, **{"project": "Atlas"} | more)
    return full


@pytest.fixture
def log(tmp_path):
    lines = [f"line {number} is fine" for number in range(1, 101)]
    lines[44] = "ERROR: the Tiler timed out"
    (tmp_path / "build.LOG").write_bytes("\r\n".join(lines).encode("utf-16"))
    return tmp_path / "build.LOG"


@pytest.mark.both_engines
def test_a_variable_is_created_listed_updated_deleted_and_brought_back(app):
    assert app.do("variables", "create", name="retries", value=0, category="config")["value"] == "0"
    assert app.do("variables", "create", name="retries", category="config", value="1").code == "name_taken"
    app.do("variables", "create", name="retries", value="<b class=x>", is_secret=True)

    shown = app.do("variables", "list", category="custom")["items"]
    assert app.do("variables", "update", variable_id=2, value=shown[0]["value"])["note"] == "Nothing changed."
    assert app.do("variables", "update", variable_id=1, value="3")["value"] == "3"
    assert app.history("list", "variable 1")["history"][0]["changes"] == {"value": {"old": "0", "new": "3"}}
    assert app.do("variables", "delete", variable_id=1)["deleted"]["title"] == "retries = 3"
    app.undo("variable 1")
    assert app.do("variables", "list")["total"] == 2


@pytest.mark.parametrize(
    ("name", "value"), [("deploy", TOKEN), ("DB_PASSWORD", "tr0ub4dor"), ("root", "hunter2hunter")]
)
def test_a_secret_is_no_variables_value(name, value, app):
    assert app.do("variables", "create", name=name, value=value, is_secret=True).code == "secret_detected"


@pytest.mark.both_engines
def test_a_method_keeps_its_steps_and_an_update_replaces_them_whole(app):
    app.ok("manage_projects", action="add_component", project="Atlas", name="Tiler")
    app.do("methods", "create", name="Release", description="Weekly", steps=["Tag", "Push"], related_component_id=1)

    app.do("methods", "update", method_id=1, steps=["Ship"], category="deployment")

    (row,) = app.do("methods", "list", category="deployment")["items"]
    assert (row["description"], row["steps"], row["related_component_id"]) == ("Weekly", ["Ship"], 1)
    assert "steps" not in app.do("methods", "update", method_id=1, clear=["steps"]).data
    assert app.do("methods", "create", name="Release", description="Again").code == "name_taken"
    assert app.do("methods", "create", name="Long", description="部" * 4_000).code == "too_long"
    assert not app.do("methods", "delete", method_id=1).is_error


@pytest.mark.both_engines
def test_a_variable_goes_stale_and_only_the_owner_makes_it_their_word(app):
    with time_machine.travel(timezone.now() - timezone.timedelta(days=90)):
        app.do("variables", "create", name="api", value="https://example.com/v1")
    assert [row["record_type"] for row in app.do("memory", "stale")["stale"]] == ["variable"]

    asked = app.memory("mark_checked", "variable 1", source="user_stated")["confirm_requested"]
    owner.approve(asked)

    assert (app.do("memory", "stale")["total"], app.memory("get", "variable 1")["record"]["source"]) == (
        0,
        "user_stated",
    )
    owner.approve(app.do("variables", "update", variable_id=1, value="v2")["queued_for_review"])
    assert app.memory("get", "variable 1")["record"]["source"] == "ai_inferred"


@pytest.mark.both_engines
def test_a_skill_is_promoted_by_three_confirmations(app, connect):
    app.do("skills", "learn", skill="Read the legend first", skill_type="approach", tool_name="viewer")
    assert app.do("skills", "list", promoted_only=True)["items"] == []

    for name in ("a", "b", "c"):
        connect(name, tools="full").ok("manage_skills", action="confirm", project="Atlas", skill_id=1)

    (row,) = app.ok("manage_skills", action="list", promoted_only=True, tool_name="viewer")["items"]
    assert (row["confidence"], row["times_succeeded"]) == (0.9, 3)


@pytest.mark.both_engines
def test_the_newest_state_and_every_metric_come_back(app):
    assert app.do("skills", "get_state")["state"] is None
    app.do("skills", "save_state", focus_summary="Tiles")
    app.do("skills", "save_state", focus_summary="Labels", key_facts=["They overlap"], active_problem_ids="[4]")
    app.do("skills", "log_metric", metric_type="user_satisfaction", effectiveness_score=0)
    app.do("skills", "log_metric", metric_type="tool_choice", effectiveness_score="0.5")

    state = app.do("skills", "get_state")
    assert (state["focus_summary"], state["key_facts"], state["active_problem_ids"]) == (
        "Labels",
        ["They overlap"],
        [4],
    )
    assert [row["effectiveness_score"] for row in app.do("skills", "list_metrics")["items"]] == [0.5, 0]
    assert app.do("skills", "list_metrics", metric_type="tool_choice")["total"] == 1
    assert app.do("skills", "log_metric", metric_type="tool_choice", effectiveness_score=2).code == "bad_type"


@pytest.mark.both_engines
def test_a_session_is_given_a_focus_and_ended_with_a_summary_that_can_be_reviewed(app, claude):
    problem = claude.log("problem", "Seams")  # First, since a read opens a session too, a moment later.
    assert app.do("sessions", "current")["session"] is None
    session = app.do("sessions", "start", focus_problem_id=problem)["session_id"]
    app.log("decision", "Round up")
    app.todos("claim", claude.log("todo", "Fix it"))
    assert app.do("sessions", "current")["focus_problem_id"] == 1
    assert app.do("sessions", "end", session_id=session - 1).code == "not_your_record"

    ended = app.do("sessions", "end", session_id=session, summary="Found the cause", outcomes=["A plan"])

    assert (ended["close_reason"], ended["outcomes"]) == ("ended", ["A plan"])
    assert "claim" not in claude.record("todo:1")
    assert "Found the cause" in claude.review("list", group="summaries")["items"][0]
    assert [row["client"] for row in app.do("sessions", "list")["items"]] == ["codex", "claude-code"]
    assert [row["summary"] for row in app.do("sessions", "conversations", session_id=session)["items"]] == ["Round up"]


def test_a_read_just_before_the_end_of_a_session_opens_no_other_but_a_read_after_it_does(app):
    session = app.do("sessions", "start")["session_id"]
    app.do("sessions", "current")
    app.do("sessions", "end", session_id=session)

    call_log.flush().result()
    assert app.do("sessions", "current")["session"] is None
    call_log.flush().result()
    assert app.do("sessions", "current")["id"] == session + 1


@pytest.mark.both_engines
def test_an_attached_file_is_found_by_its_text_after_the_original_has_gone(app, log):
    row = app.do("files", "attach", file_path=str(log), problem_id=app.log("problem", "Hangs"), tags=["ci"])
    log.unlink()

    (hit,) = app.do("files", "search", query="tiler ERROR", file_types=["log"])["items"]

    assert (hit["attachment_id"], hit["start_location"], hit["end_location"]) == (row["id"], 41, 80)
    assert hit["excerpt"].startswith("ERROR: the Tiler timed out")
    assert app.do("files", "search", query="tiler unheard")["items"] == []
    assert app.do("files", "search", query="tiler", file_types=["md"])["items"] == []
    assert app.do("files", "list", problem_id=1)["items"][0]["tags"] == ["ci"]


@pytest.mark.both_engines
def test_delete_file_removes_the_copy_and_undo_still_brings_it_back(app, log):
    copy = Path(app.do("files", "attach", file_path=str(log))["file_path"])

    assert app.do("files", "remove", attachment_id=1, delete_file=True)["file_deleted"]

    assert (copy.exists(), log.exists()) == (False, True)
    app.undo("attachment 1")
    assert app.do("files", "search", query="tiler")["count"] == 1


def test_a_file_that_is_not_copied_is_read_where_it_is_without_a_secret_or_a_link_put_there_since(app, log, tmp_path):
    app.do("files", "attach", file_path=str(log), copy_to_bundle=False)
    log.write_text("the tiler is back")
    assert app.do("files", "search", query="tiler back")["count"] == 1

    log.write_text(f"the tiler uses {TOKEN}")
    assert app.do("files", "search", query="tiler")["items"][0]["excerpt"] == "the tiler uses [secret left out]"
    assert app.do("files", "search", query=TOKEN[:12])["count"] == 0
    assert app.do("files", "attach", file_path=str(log)).code == "secret_detected"
    (tmp_path / "diary").write_text("the tiler and I")
    log.unlink()
    log.symlink_to(tmp_path / "diary")
    assert app.do("files", "search", query="tiler")["count"] == 0


def test_no_project_name_or_link_leads_a_copy_out_of_the_data_folder(app, log, tmp_path, settings):
    app.create_project("../../up")
    copy = Path(app.do("files", "attach", project="../../up", file_path=str(log))["file_path"])
    assert copy.parent == settings.DATA_FOLDER / "attachments"
    (outside := tmp_path / "outside").mkdir()
    (outside / "mine").write_text("Mine")
    copy.unlink()
    copy.symlink_to(outside / "mine")

    app.do("files", "attach", file_path=str(log))
    copy.parent.rename(tmp_path / "moved")
    copy.parent.symlink_to(outside)

    assert app.do("files", "attach", file_path=str(log), tags=["again"]).code == "flowstate_unavailable"
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("mine", "Mine")]


def test_only_a_real_file_that_is_not_flowstates_own_is_attached(app, store, tmp_path):
    for path in (tmp_path, tmp_path / "missing", store):
        assert app.do("files", "attach", file_path=str(path)).code == "bad_request"


@pytest.mark.both_engines
def test_an_app_on_another_computer_attaches_nothing_and_is_shown_no_path(app, log, connect_as):
    app.do("files", "attach", file_path=str(log))
    remote = connect_as(profile="full")

    assert (
        remote.call("manage_files", action="attach", project="Atlas", file_path=str(log)).code == "not_allowed_remotely"
    )
    assert "file_path" not in remote.ok("manage_files", action="list")["items"][0]
    assert (
        connect_as(profile="full", projects=frozenset()).ok("manage_files", action="search", query="tiler")["count"]
        == 0
    )


@pytest.mark.long
def test_a_secret_at_the_end_of_a_large_file_is_found(app, log):
    log.write_text("The tiler is fine.\n" * 120_000 + f"It uses {TOKEN}")

    assert app.do("files", "attach", file_path=str(log)).code == "secret_detected"


@pytest.mark.long
def test_a_large_file_is_searched_to_its_end(app, log):
    log.write_text("The tiler is fine.\n" * 120_000 + "ERROR: it timed out")
    app.do("files", "attach", file_path=str(log))

    assert app.do("files", "search", query="error")["items"][0]["end_location"] == 120_001


def test_a_search_of_files_wants_every_word_of_a_long_query(app, log):
    log.write_text("one two three four five six seven eight")
    app.do("files", "attach", file_path=str(log))

    assert app.do("files", "search", query="one two three four five six seven eight nine")["count"] == 0
