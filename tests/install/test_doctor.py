"""`flowstate doctor` finds each fault, and its fix works."""

import json
import os
import re
import shutil

import pytest

from tests.support.git import repository

pytestmark = pytest.mark.usefixtures("already_migrated")


def doctor(computer):
    done = computer.run("doctor", "--json", check=False)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return {finding["subject"]: finding for finding in report["findings"]}


def faults(findings):
    return {subject: f"{each['text']} {each['fix']}" for subject, each in findings.items() if each["level"] == "fault"}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_with_no_project_yet_the_fix_for_folders_makes_one(computer):
    assert "`flowstate projects create NAME .`" in doctor(computer)["Folders"]["fix"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_it_says_when_each_app_last_read_the_brief_and_names_each_fault_with_a_fix_that_works(computer):
    repo, other = repository(computer.home / "atlas", "git@example.com:a.git"), computer.home / "other.json"
    setup = ["setup", "--clients", "claude-code,cursor,codex,windsurf", "--config", other]
    computer.run(*setup)
    (computer.home / ".gemini").mkdir()
    cursor = computer.window("cursor-vscode")
    cursor.create_project("Atlas", folder=str(repo))
    cursor.brief()

    edit(computer.home / ".codex/config.toml", "/bin/python", "/bin/gone")
    edit(computer.home / ".claude/settings.json", "/bin/python", "/bin/gone")
    edit(other, '"env": {', '"env": {"FLOWSTATE_TOOLS": "many",')
    edit(
        computer.home / ".codeium/windsurf/mcp_config.json", '"env": {', '"env": {"FLOWSTATE_DB": "~/.flowstate/x.db",'
    )
    shutil.rmtree(repo)
    repository(repo)
    (computer.folder / "config.json").chmod(0o644)

    found = faults(doctor(computer))
    assert found.keys() == {"Codex", "Claude Code", "Other app", "Windsurf", "Folders", "Permissions"}
    assert re.search("Cannot start .*/gone.* Run `flowstate setup --clients codex`", found["Codex"])
    assert "Its hook fails" in found["Claude Code"]
    assert "FLOWSTATE_TOOLS must be" in found["Other app"]
    assert "x.db" in found["Windsurf"]
    assert "flowstate tighten" in found["Permissions"]

    edit(other, "many", "core")
    computer.run(*setup)
    computer.run("projects", "bind", "#1", cwd=repo)
    findings = doctor(computer)
    assert faults(findings) == {}
    assert re.search(r"Last brief: 20\d\d-.* Last write: 20", findings["Cursor"]["text"])
    assert "Last brief: never" in findings["Codex"]["text"]
    assert findings["Gemini CLI"]["fix"] == "Run `flowstate setup --clients gemini`."


@pytest.mark.long
def test_hooks_as_3_0_0_left_them_are_noted_until_setup_has_added_the_others(computer):
    computer.run("setup", "--clients", "claude-code")
    file = computer.home / ".claude/settings.json"
    complete = json.loads(file.read_text())
    file.write_text(json.dumps({"hooks": {"SessionStart": complete["hooks"]["SessionStart"]}}))

    finding = doctor(computer)["Claude Code"]
    assert "not yet at UserPromptSubmit" in finding["text"]
    assert finding["fix"] == "Run `flowstate setup --clients claude-code` again."

    computer.run("setup", "--clients", "claude-code")
    assert json.loads(file.read_text()) == complete
    assert doctor(computer)["Claude Code"]["level"] == "ok"


def test_a_damaged_or_missing_database_is_named_and_left_alone(computer):
    (page,) = computer.sql("SELECT rootpage FROM sqlite_master WHERE name = 'memory_record'")[0]
    with computer.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    damaged = computer.database.read_bytes()

    done = computer.run("doctor", check=False)
    assert (done.returncode, computer.database.read_bytes()) == (1, damaged)
    assert re.search(r"FAULT +Database .* is damaged.*\n +Fix: There is no good backup", done.stdout)

    computer.database.unlink()
    assert "There is no" in faults(doctor(computer))["Database"]
    assert not computer.database.exists()
