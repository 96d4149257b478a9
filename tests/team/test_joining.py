"""A teammate's computer, whose apps and hooks use the team's server."""

import json

import pytest

from tests.support import apps, file_keyring, owner
from tests.support.computer import eventually, kill
from tests.support.git import git, repository
from tests.support.postgres import free_port, sql
from tests.support.teams import Team

pytestmark = pytest.mark.slow


@pytest.fixture
def team(url, tmp_path, opened):
    return Team(tmp_path, url, opened, servers=2)


@pytest.fixture
def laptop(computer):
    computer.environment |= file_keyring.VARIABLES
    return computer


def joining(team):
    return ["setup", "--server", team.url, "--server-ca-file", str(team.tls[0]), "--clients", "claude-code", "--yes"]


def hook(laptop, folder):
    return laptop.run("hook", stdin=json.dumps({"hook_event_name": "SessionStart", "cwd": str(folder)})).stdout


def test_a_laptop_joins_with_its_key_and_its_apps_and_hook_use_the_teams_memory(team, laptop, tmp_path):
    key, clones = (
        team.key("design-laptop"),
        [repository(tmp_path / name) for name in ("theirs", "mine", "borealis", "other")],
    )
    for clone in clones[:2]:
        git(clone, "remote", "add", "origin", "git@example.com:maps/atlas.git")
    team.machines[0].run("projects", "create", "Atlas", str(clones[0]))

    ran = owner.run(*joining(team), typing=[key], computer=laptop)

    assert (ran.status, "knows you as design-laptop" in ran.screen, key in ran.screen) == (0, True, False), ran.screen
    assert [path.name for path in laptop.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()] == [
        "keyring.json"
    ]
    claude, cursor = laptop.app("claude-code"), laptop.app("cursor", era=apps.STATELESS)
    claude.log("decision", "Serve tiles from a cache, 部署")
    cursor.create_project("Borealis")
    assert "部署" in cursor.brief("", folder=str(clones[1] / "docs"))
    assert ("部署" in hook(laptop, clones[1]), "Borealis" in hook(laptop, clones[2]), hook(laptop, clones[3])) == (
        True,
        True,
        "",
    )
    assert any({"claude-code", "design-laptop"} <= set(map(str, row.values())) for row in cursor.history("who")["rows"])
    assert not laptop.database.exists()
    assert "Would" not in laptop.run(*joining(team), "--dry-run").stdout
    claude.log("todo", "Ship")
    second = laptop.app("cursor", era=apps.STATELESS)
    assert [app.todos("claim", 1).code for app in (second, cursor)] == [None, "claimed_by_other"]
    second.close()
    eventually(lambda: not cursor.todos("claim", 1).is_error, "its claim to be freed")

    team.machines[1].run("keys", "revoke", "--id", "1")
    assert cursor.call("search").code == "unauthorized"
    assert "not the team's" in laptop.run("projects").stderr
    assert "Quit and reopen" in laptop.run("setup", "--server", "none", "--clients", "claude-code", "--yes").stdout
    assert laptop.app("codex").find("tiles") == []


def test_a_window_outlives_its_server_and_is_told_the_truth_when_none_is_left(team, computer):
    computer.run(*joining(team), "--verify", stdin=f"\ufeff{team.key('one')}\r\n")
    assert "knows you as one" in computer.run("doctor").stdout
    window = computer.window()
    window.create_project("Atlas")
    window.todos("claim", window.log("todo", "Before"))

    kill(team.served[0].process.pid)  # One of the two has its session.
    window.log("todo", "After")
    team.start_again(0)
    kill(team.served[1].process.pid)
    eventually(lambda: not window.todos("renew", 1).is_error, "nginx to try the first again")
    kill(team.served[0].process.pid)

    assert window.call("log_work", project="Atlas", kind="todo", summary="Too late").code == "flowstate_unavailable"
    assert sql(team.database, "SELECT summary FROM memory_record ORDER BY id") == [("Before",), ("After",)]


def test_joining_changes_nothing_unless_the_server_and_the_key_are_right(team, laptop):
    key, usual = team.key("one"), joining(team)
    for words, typed, cause in [
        (usual, "fs_lk_wrong", "does not take this key"),
        (usual, "", "needs your key"),
        ([*usual[:3], *usual[5:]], key, "its certificate is not trusted"),
        ([*usual, "--server", f"https://localhost:{free_port()}"], key, "Cannot reach"),
        ([*usual, "--server", "http://memory.example.com"], key, "an https address"),
        ([*usual, "--schedule-backups"], key, "Leave those flags out"),
    ]:
        done = laptop.run(*words, stdin=typed, check=False)
        assert (done.returncode, cause in done.stderr, done.stderr.count("\n")) == (1, True, 1), done.stderr
    assert (laptop.status()["server"], (laptop.home / ".claude.json").exists()) == (None, False)

    laptop.run(*usual, stdin=key)
    moved = laptop.window(FLOWSTATE_SERVER=f"http://127.0.0.1:{team.ports[0]}", handshake=False)
    assert "has no key for" in moved.call("search").text
