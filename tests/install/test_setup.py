"""`flowstate setup`, in a home of its own."""

import io
import json
import re
import shlex
import sys
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command

from flowstate_site.lib import config
from flowstate_site.lib.system import places
from tests.install.conftest import files, read, setup, verbs, write
from tests.support import apps, owner
from tests.support.environment import FLOWSTATE, posix_only
from tests.support.git import git, repository
from tests.support.imports import command

CONFIGS = {
    ".config/Claude/claude_desktop_config.json": "mcpServers",
    ".claude.json": "mcpServers",
    ".cursor/mcp.json": "mcpServers",
    ".codeium/windsurf/mcp_config.json": "mcpServers",
    ".codex/config.toml": "mcp_servers",
    ".grok/config.toml": "mcp_servers",
    ".config/Code/User/mcp.json": "servers",
    ".copilot/mcp-config.json": "mcpServers",
    ".gemini/settings.json": "mcpServers",
    ".gemini/config/mcp_config.json": "mcpServers",
    ".config/zed/settings.json": "context_servers",
    ".cline/data/settings/cline_mcp_settings.json": "mcpServers",
}


def test_every_app_gets_one_entry_and_a_second_run_changes_nothing(home):
    setup("--clients", "all", "--install-skill", "--remind")
    first = files(home)

    assert verbs(setup("--install-skill")) == {"unchanged"}
    assert files(home) == first
    for name, key in CONFIGS.items():
        entry = read(home / name)[key]["flowstate"]
        assert [entry["command"], *entry["args"]] == [sys.executable, "-I", "-m", "flowstate", "mcp"]
        assert entry["env"] == {"FLOWSTATE_HOME": str(config.file().parent)}
    assert read(home / ".config/Code/User/mcp.json")["servers"]["flowstate"]["type"] == "stdio"


def test_each_app_gets_its_hooks_in_its_own_shape(home):
    def events():
        names = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"]
        return [read(home / name)["hooks"] for name in names]

    setup("--clients", "all", "--remind")
    claude, codex, gemini, cursor = events()
    assert list(codex) == ["SessionStart", "UserPromptSubmit", "PostToolUse", "SubagentStart", "Stop", "PreToolUse"]
    assert set(claude) == {*codex, "PostToolUseFailure", "PreCompact"}
    assert list(gemini) == ["SessionStart", "PreCompress", "BeforeAgent", "AfterTool", "AfterAgent", "BeforeTool"]
    assert set(cursor) == {
        "sessionStart",
        "beforeSubmitPrompt",
        "postToolUse",
        "postToolUseFailure",
        "preCompact",
        "stop",
        "beforeShellExecution",
        "preToolUse",
    }
    assert [hooks["SessionStart"][0]["hooks"][0]["timeout"] for hooks in (claude, codex, gemini)] == [10, 10, 10_000]
    assert "hook --app cursor" in cursor["stop"][0]["command"]
    assert read(home / ".cursor/hooks.json")["version"] == 1

    setup("--no-remind")
    assert [len(hooks) for hooks in events()] == [7, 5, 5, 7]
    setup("--no-recall")
    setup()
    assert [len(hooks) for hooks in events()] == [2, 2, 4, 3]
    setup("--no-hooks")
    setup()
    assert events() == [{}] * 4


@pytest.mark.parametrize(
    ("file", "event", "hooked", "spared"),
    [
        (".claude/settings.json", "PostToolUse", "Read Edit Write Bash", "Grep TodoWrite mcp__flowstate__search"),
        (".claude/settings.json", "PostToolUse", "mcp__flowstate-work__log_work", "mcp__flowstate__manage_todos"),
        (".claude/settings.json", "PostToolUseFailure", "Bash", "Read Edit"),
        (".codex/hooks.json", "PostToolUse", "Bash apply_patch mcp__flowstate__log_work", "spawn_agent view_image"),
        (".gemini/settings.json", "AfterTool", "read_file replace run_shell_command", "glob mcp_fs_read_file"),
        (".gemini/settings.json", "AfterTool", "mcp_flowstate_manage_problems", "mcp_flowstate_search"),
        (".cursor/hooks.json", "postToolUse", "Read Write Shell MCP:log_work", "Grep MCP:Read"),
        (".claude/settings.json", "PreToolUse", "Bash PowerShell Edit Write NotebookEdit", "Read Grep TodoWrite"),
        (".codex/hooks.json", "PreToolUse", "Bash apply_patch", "spawn_agent view_image"),
        (".gemini/settings.json", "BeforeTool", "run_shell_command replace write_file", "read_file glob"),
        (".cursor/hooks.json", "preToolUse", "Write Delete", "Read Grep"),
        (".grok/hooks/flowstate.json", "PreToolUse", "run_terminal_command search_replace write", "read_file"),
    ],
)
def test_only_the_tools_for_files_commands_and_saving_records_start_a_hook(home, file, event, hooked, spared):
    setup("--clients", "all")

    (entry,) = read(home / file)["hooks"][event]

    assert [tool for tool in f"{hooked} {spared}".split() if re.fullmatch(entry["matcher"], tool)] == hooked.split()


def test_auto_connects_only_what_is_installed_and_a_dry_run_writes_nothing(home):
    (home / ".cursor").mkdir()

    assert verbs(setup("--dry-run", "--yes")) == {"would", "unchanged"}
    assert files(home) == {}
    setup("--yes", "--no-hooks")
    assert verbs(setup("--hooks")) == {
        "unchanged",
        "updated",
        "created",
    }  # The skill's folder is not taken for Claude Code.
    assert sorted(name for name in files(home) if name.endswith("json")) == [".cursor/hooks.json", ".cursor/mcp.json"]


def test_variables_that_move_an_apps_folder_are_followed(home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GROK_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / name))

    setup("--clients", "claude-code,codex", "grok", "gemini,vscode")

    assert files(home).keys() >= {
        *("CLAUDE_CONFIG_DIR/.claude.json", "CLAUDE_CONFIG_DIR/settings.json", "CODEX_HOME/hooks.json"),
        *("GROK_HOME/config.toml", "GEMINI_CLI_HOME/.gemini/settings.json", "XDG_CONFIG_HOME/Code/User/mcp.json"),
    }


def test_the_plan_for_removing_says_that_an_apps_own_file_stays(home):
    setup("--clients", "claude-code", "--no-hooks")

    assert re.search(r"~/.claude.json\s+Only FlowState's entries", setup("--remove", "--dry-run"))


def test_remove_takes_out_only_what_setup_added(home):
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo flowstate hook"}]}]}}
    settings = write(home / ".claude/settings.json", text := json.dumps(theirs, indent=4))
    setup("--clients", "all", "--yes", "--remind")

    setup("--remove", "--clients", "cursor")
    assert [name for name, key in CONFIGS.items() if not read(home / name)[key]] == [".cursor/mcp.json"]
    assert (home / ".agents/skills/flowstate").exists()
    setup("--remove")

    assert settings.read_text() == text
    left = {name: content for name, content in files(home).items() if "flowstate-backup" not in name}
    assert [name for name, content in left.items() if b"flowstate" in content.lower()] == [".claude/settings.json"]


def test_the_skill_is_valid_and_an_older_copy_is_kept(home, monkeypatch):
    write(home / ".claude/skills/flowstate/SKILL.md", "mine")
    setup("--clients", "none")
    assert not (home / ".agents").exists()

    setup("--clients", "none", "--install-skill")
    monkeypatch.chdir(home)
    call_command("skill", "zip", stdout=io.StringIO())

    text = zipfile.ZipFile(home / "flowstate-skill.zip").read("flowstate/SKILL.md").decode()
    assert [(home / root / "skills/flowstate/SKILL.md").read_text() for root in (".agents", ".claude")] == [text] * 2
    assert list(files(home / ".claude/flowstate-skill-backups").values()) == [b"mine"]
    assert re.match(r"---\nname: flowstate\ndescription: [^:\n]{1,1024}\n", text)
    assert len(text.splitlines()) < 500


def test_the_skill_that_is_printed_is_the_one_that_is_installed(home):
    setup("--clients", "none", "--install-skill")

    assert command("skill", "show").out == (home / ".agents/skills/flowstate/SKILL.md").read_text(encoding="utf-8")


def test_the_shortcut_lies_on_the_desktop_whatever_that_is_called_and_replaces_no_file_of_the_users(home):
    write(home / ".config/user-dirs.dirs", 'XDG_DESKTOP_DIR="$HOME/Bureau"\n')
    path = write(home / "Bureau/FlowState review.desktop", "mine")
    assert "skipped" in verbs(setup())
    setup("--remove")
    assert path.read_text() == "mine"

    path.unlink()
    setup()

    command = shlex.split(re.search("^Exec=(.*)", path.read_text(), re.M)[1])
    assert command == [sys.executable, "-I", "-m", "flowstate", "review-page", "--home", str(config.file().parent)]


def test_on_macos_the_files_go_where_its_apps_look(home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", places.MACOS)

    setup("--clients", "claude-desktop,vscode,zed")

    assert sorted(files(home)) == [
        ".config/zed/settings.json",
        ".copilot/hooks/flowstate.json",
        "Desktop/FlowState review.command",
        "Library/Application Support/Claude/claude_desktop_config.json",
        "Library/Application Support/Code/User/mcp.json",
    ]
    assert (home / "Desktop/FlowState review.command").read_text().startswith("#!/bin/sh\n")


@posix_only
def test_on_windows_the_packaged_claude_desktop_is_found_and_the_shortcut_is_quoted_for_cmd(home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", places.WINDOWS)
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    packaged = home / "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    for folder in (packaged, *(home / name for name in ("Roaming/Claude", "OneDrive/Desktop", ".claude", ".cursor"))):
        folder.mkdir(parents=True)
    python = write(home / "O'Neil 100%/python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"')
    python.chmod(0o700)

    setup("--python", python)

    for folder in (packaged, home / "Roaming/Claude"):
        assert read(folder / "claude_desktop_config.json")["mcpServers"]["flowstate"]["command"] == str(python)
    assert (
        f'\r\n"{home}/O\'Neil 100%%/python" '.encode() in (home / "OneDrive/Desktop/FlowState review.cmd").read_bytes()
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--clients", "cursor,claud"], "no client 'claud'"),
        (["--clients", "all", "--python", "/no/python"], "Cannot run /no/python"),
        (["--clients", "all", "--python", "true"], "does not have FlowState"),
        (["--config", "/no/such/mcp.json"], "/no/such/mcp.json"),
        (["--remind", "--no-hooks"], "needs the hooks"),
        (["--recall", "--no-hooks"], "needs the hooks"),
    ],
)
def test_a_wrong_flag_changes_nothing(home, arguments, complaint):
    assert complaint in setup(*arguments, fails=True)
    assert files(home) == {}


@pytest.mark.long
def test_at_a_terminal_it_shows_its_plan_and_does_nothing_without_a_yes(home, tmp_path):
    command = ["/usr/bin/env", f"HOME={tmp_path}", *FLOWSTATE]

    declined = owner.run("setup", "--clients", "cursor", typing=["y", "n", "n", "n", "n", "n"], command=command)
    assert (declined.status, files(tmp_path)) == (1, {})
    assert re.search(r"would create +Cursor +~/.cursor/mcp.json(?s:.*)would create +Skill", declined.screen)

    assert owner.run("setup", "--clients", "cursor", typing=["n", "n", "n", "n", "n", "y"], command=command).status == 0
    assert {Path(name).name for name in files(tmp_path)} == {"mcp.json", "hooks.json", "FlowState review.desktop"}


@pytest.mark.long
def test_an_app_works_from_what_setup_wrote_for_a_profile_and_the_repository_stays_clean(computer, already_migrated):
    repo, database = repository(computer.home / "atlas"), computer.home / "my dätä" / "work.db"
    write(computer.folder / "profiles/work/config.json", '{"port": 0, "review_port": 0}')
    write(database, computer.database.read_bytes())
    computer.run("setup", "--clients", "cursor", cwd=repo)
    done = computer.run("-p", "work", "setup", "--clients", "cursor", "--db", database, "--verify", cwd=repo)
    assert "Its server answers, and its hook runs" in done.stdout

    servers = read(computer.home / ".cursor/mcp.json")["mcpServers"]
    entry, hooks = servers["flowstate-work"], read(computer.home / ".cursor/hooks.json")["hooks"]["sessionStart"]
    transport = apps.over_stdio([entry["command"], *entry["args"]], {"HOME": str(computer.home), **entry["env"]}, repo)
    cursor = computer.connect(transport, "cursor", apps.HANDSHAKE)
    cursor.create_project("Atlas", folder=str(repo))
    cursor.log("decision", "Use Postgres")

    event = json.dumps({"hook_event_name": "sessionStart", "workspace_roots": [str(repo)]})
    said = [computer.run("-c", hook["command"], command=["sh"], stdin=event).stdout for hook in hooks]
    assert (list(servers), said[0], "Use Postgres" in said[1]) == (["flowstate", "flowstate-work"], "", True)
    assert "Call it by its name, on the MCP server flowstate-work" in said[1]
    assert "Project | Atlas" in said[1]
    assert "Use Postgres" in computer.run("brief", "-p", "work", cwd=repo).stdout
    assert git(repo, "status", "--porcelain", "--ignored") == ""
