"""How each app is pointed at the stand-in, and what its model has to call to read, edit, log, fail and delegate."""

import json
import shutil
from collections.abc import Callable
from typing import NamedTuple

from tests.real_apps.model import ToolCall

FAILING = "sh test.sh"
PASSING = "sh test.sh || true"
SUBTASK = "Count the lines of the schema module"
OWN_GOTCHA = "Fonts are subset at build time"
LOG = {"project": "Atlas", "kind": "learning", "summary": OWN_GOTCHA, "category": "gotcha", "files": ["src/fonts.py"]}


class App(NamedTuple):
    client: str
    package: str
    program: Callable
    """Takes the folder `node_modules`, and returns the app's program in it."""
    configure: Callable
    """Takes the home folder and the stand-in's address, and returns more variables for the app."""
    before_prompt: list[str]
    resume: list[str]
    calls: Callable
    """Takes the repository, and returns a tool call for each step."""

    def arguments(self, prompt, *, resumes=False):
        if not resumes:
            return [*self.before_prompt, prompt]
        if self.client == "codex":
            return [*self.before_prompt, *self.resume, prompt]
        return [*self.resume, *self.before_prompt, prompt]

    def variables(self, home, address):
        """Point the app at the stand-in, which is its proxy too."""
        return self.configure(home, address) | {"HTTPS_PROXY": address, "HTTP_PROXY": address, "NO_PROXY": "127.0.0.1"}


def report(app, modules, findings):
    """Print what was seen in the app, and return whether that is all."""
    print(app.package, json.loads((modules / app.package / "package.json").read_text())["version"])
    for name, is_seen in findings.items():
        print(f"  {'seen' if is_seen else 'NOT SEEN':<10}{name}", flush=True)
    return all(findings.values())


def configure_claude(home, address):
    return {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def claude_calls(repo):
    return {
        "read": ToolCall("Read", {"file_path": str(repo / "src/db.py")}),
        "shell read": ToolCall("Bash", {"command": "cd src && head -n 5 cache.py && cd .."}),
        "edit": ToolCall("Write", {"file_path": str(repo / "src/tiles.py"), "content": "x = 2\n"}),
        "log": ToolCall("mcp__flowstate__log_work", LOG),
        "own read": ToolCall("Read", {"file_path": str(repo / "src/fonts.py")}),
        "success": ToolCall("Bash", {"command": PASSING}),
        "failure": ToolCall("Bash", {"command": FAILING}),
        "subagent": ToolCall("Agent", {"description": "Count", "prompt": SUBTASK, "subagent_type": "general-purpose"}),
    }


def configure_codex(home, address):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "stand_in"\nanalytics.enabled = false\n'
        f'[model_providers.stand_in]\nname = "Stand-in"\nbase_url = "{address}/v1"\nwire_api = "responses"\n'
    )
    return {}


def codex_calls(repo):
    return {
        "read": ToolCall("exec_command", {"cmd": "sed -n '1,20p' src/db.py"}),
        "shell read": ToolCall("exec_command", {"cmd": "cat cache.py", "workdir": str(repo / "src")}),
        "edit": ToolCall("apply_patch", "*** Begin Patch\n*** Add File: src/tiles.py\n+x = 2\n*** End Patch\n"),
        "log": ToolCall("log_work", LOG, "mcp__flowstate"),
        "own read": ToolCall("exec_command", {"cmd": "cat src/fonts.py"}),
        "success": ToolCall("exec_command", {"cmd": PASSING}),
        "failure": ToolCall("exec_command", {"cmd": FAILING}),
        "subagent": ToolCall("spawn_agent", {"message": SUBTASK}, "multi_agent_v1"),
        "wait": ToolCall("exec_command", {"cmd": "sleep 5"}),
    }


def configure_gemini(home, address):
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    return {"GOOGLE_GEMINI_BASE_URL": address, "GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"}


def gemini_calls(repo):
    return {
        "read": ToolCall("read_file", {"file_path": "src/db.py"}),
        "shell read": ToolCall("run_shell_command", {"command": "cat cache.py", "dir_path": "src"}),
        "edit": ToolCall("write_file", {"file_path": "src/tiles.py", "content": "x = 2\n"}),
        "log": ToolCall("mcp_flowstate_log_work", LOG),
        "own read": ToolCall("read_file", {"file_path": "src/fonts.py"}),
        "success": ToolCall("run_shell_command", {"command": PASSING}),
        "failure": ToolCall("run_shell_command", {"command": FAILING}),
    }


ALL = [
    App(
        "claude-code",
        "@anthropic-ai/claude-code",
        # The package's own `claude` works only after its install script has run.
        lambda modules: next(modules.glob("@anthropic-ai/claude-code-*/claude")),
        configure_claude,
        ["--allowedTools=Read,Write,Bash,Agent,mcp__flowstate", "-p"],
        ["--continue"],
        claude_calls,
    ),
    App(
        "codex",
        "@openai/codex",
        lambda modules: shutil.which("codex", path=modules / ".bin"),
        configure_codex,
        ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
        ["resume", "--last"],
        codex_calls,
    ),
    App(
        "gemini",
        "@google/gemini-cli",
        lambda modules: shutil.which("gemini", path=modules / ".bin"),
        configure_gemini,
        ["--yolo", "--model", "gemini-2.5-flash", "--prompt"],
        ["--resume", "latest"],
        gemini_calls,
    ),
]
