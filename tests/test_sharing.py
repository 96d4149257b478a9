"""The main job: what one app logs, the next one knows."""

import pytest

from tests.support.apps import ERAS, HANDSHAKE, STATELESS


@pytest.mark.parametrize(("first", "second"), [(HANDSHAKE, STATELESS), (STATELESS, HANDSHAKE)])
def test_a_decision_logged_by_one_app_is_in_the_other_apps_brief_and_search(computer, first, second):
    claude, cursor = computer.app("claude-code", era=first), computer.app("cursor", era=second)
    claude.create_project("Atlas")
    assert "Postgres" not in cursor.brief()

    saved = claude.ok("log_work", project="Atlas", kind="decision", summary="Use Postgres", details="Many writers")

    assert saved["receipt"]["saved"] == ["decision #1"]
    assert "#1 | Use Postgres" in cursor.brief()
    assert cursor.find("writer") == ["Use Postgres"]
    assert cursor.record("D1")["app"] == "claude-code"
    assert computer.status()["windows"] == 2


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.cold_start
@pytest.mark.long
def test_apps_over_http_and_stdio_share_one_memory(computer, era):
    served = computer.serve()
    codex, claude = served.app("codex", era), computer.app("claude-code")
    codex.create_project("Atlas")

    codex.log("learning", "Tests need TZ=UTC")
    claude.log("todo", "Write the changelog")

    assert "Tests need TZ=UTC" in claude.brief()
    assert "Write the changelog" in codex.brief()
    assert computer.status()["pid"] == served.process.pid
    assert "ERROR" not in computer.log()
