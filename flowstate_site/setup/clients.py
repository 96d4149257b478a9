"""The apps that set-up knows: where each keeps its config, and what it wants written there."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from flowstate_site.client.hooks.messages import SAVING_TOOLS
from flowstate_site.lib import config
from flowstate_site.lib.system import places
from flowstate_site.setup import config_files

OWN_CONFIGS = "app_configs"
"""The key in config.json for the files that were connected with --config."""
SKILL_BACKUPS = "flowstate-skill-backups"
SKILL_FOLDERS = {"skills", SKILL_BACKUPS}


@dataclass(frozen=True)
class Hooks:
    file: str
    handler: Mapping[str, object]
    """The keys that stand beside the command in a handler."""
    guards: tuple[str, ...]
    """The events at which a command or an edit can still be refused."""
    brief: tuple[str, ...] = ()
    """The events at which the brief is delivered."""
    recall: tuple[str, ...] = ()
    """The events for prompts, files, failed commands and subagents, and any that tells of a compaction."""
    reminder: str = ""
    """The event at the end of a turn."""
    matchers: Mapping[str, str] = field(default_factory=dict)
    """For some events, a pattern for the tools or triggers at which the app is to run the hook."""
    is_flat: bool = False
    """Whether an event lists its handlers directly, and not in groups."""
    header: Mapping[str, object] = field(default_factory=dict)
    """The keys that the file needs at its top level."""
    windows_shell: str = "powershell"
    """The shell that the app runs a hook in on Windows, for which the command is quoted."""
    afterwards: str = ""
    """What the user still has to do once the hooks are written."""

    def events(self, *, recall: bool = True, remind: bool = True) -> list[str]:
        events = [*self.brief, *(self.recall if recall else ()), self.reminder if remind else "", *self.guards]
        return list(dict.fromkeys(filter(None, events)))


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    folders: Callable[[], list[Path]]
    """Each of these folders that exists gets the entry. If none does, the first is made."""
    file: str | Callable[[], Path]
    name_prefixes: tuple[str, ...] = ()
    """How the names that the app gives over MCP begin, in lower case."""
    key: str = "mcpServers"
    extra: Mapping[str, object] = field(default_factory=dict)
    hooks: Hooks | None = None

    @property
    def setup_command(self) -> str:
        """Return the command that sets up this app alone."""
        which = f"--clients {self.name}" if self in KNOWN else f"--config {shlex.quote(str(self.config_files()[0]))}"
        return f"flowstate setup {which}"

    def config_files(self) -> list[Path]:
        if callable(self.file):
            return [self.file()]
        existing = [folder for folder in self.folders() if folder.is_dir()]
        return [folder / self.file for folder in existing or self.folders()[:1]]

    def hooks_file(self) -> Path | None:
        return self.folders()[0] / self.hooks.file if self.hooks else None

    def is_installed(self) -> bool:
        return any(map(Path.exists, self.config_files())) or any(map(_is_in_use, self.folders()))


def _is_in_use(folder: Path) -> bool:
    """Return whether an app's folder exists, unless it is there only because the skill was put into it."""
    inside = {path.name for path in folder.glob("*")}
    return folder.is_dir() and not (inside and inside <= SKILL_FOLDERS)


def _claude_desktop() -> list[Path]:
    # Installed as an MSIX package, the app reads its own copy of the config and silently ignores the usual file.
    packages = places.home_folder("LOCALAPPDATA", "AppData/Local") / "Packages"
    packaged = sorted(packages.glob("Claude_*")) if places.SYSTEM == places.WINDOWS else []
    return [*(package / "LocalCache/Roaming/Claude" for package in packaged), places.app_settings_folder() / "Claude"]


def claude_code_folder() -> Path:
    return places.home_folder("CLAUDE_CONFIG_DIR", ".claude")


def _after_calls_of(*tools: str) -> str:
    """Return a matcher for an app's own tools, and for ours that save records, which each app prefixes in its way."""
    ours = f".*({'|'.join(SAVING_TOOLS)})"
    return f"^({'|'.join([*tools, ours])})$"


COMMAND = {"type": "command", "timeout": 10}

# A file's records are told after the call and not before it. The model gets the text at the same moment either way, and
# Cursor, which also runs Claude Code's hooks, may take any answer before a call for a refusal.
KNOWN = (
    Client(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop,
        "claude_desktop_config.json",
        name_prefixes=("claude-ai", "local-agent-mode"),
    ),
    Client(
        "claude-code",
        "Claude Code",
        lambda: [claude_code_folder()],
        lambda: places.home_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        name_prefixes=("claude-code",),
        extra={"type": "stdio"},
        hooks=Hooks(
            "settings.json",
            brief=("SessionStart",),
            recall=("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SubagentStart", "PreCompact"),
            reminder="Stop",
            guards=("PreToolUse",),
            handler=COMMAND,
            matchers={
                "PreToolUse": "Bash|PowerShell|Monitor|Edit|Write|MultiEdit|NotebookEdit",
                "PostToolUse": _after_calls_of(
                    "Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Bash", "PowerShell"
                ),
                "PostToolUseFailure": "Bash|PowerShell",
            },
            windows_shell="bash",
        ),
    ),
    Client(
        "cursor",
        "Cursor",
        lambda: [Path.home() / ".cursor"],
        "mcp.json",
        name_prefixes=("cursor",),
        hooks=Hooks(
            "hooks.json",
            brief=("sessionStart",),
            recall=("beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "preCompact"),
            reminder="stop",
            handler={},
            guards=("beforeShellExecution", "preToolUse"),
            matchers={
                "preToolUse": "^(Write|StrReplace|Delete|ApplyPatch)$",
                "postToolUse": _after_calls_of("Read", "Write", "Shell"),
                "postToolUseFailure": "^Shell$",
            },
            is_flat=True,
            header={"version": 1},
        ),
    ),
    Client(
        "windsurf",
        "Windsurf",
        lambda: [Path.home() / ".codeium/windsurf"],
        "mcp_config.json",
        name_prefixes=("windsurf",),
        hooks=Hooks(
            "hooks.json", guards=("pre_run_command", "pre_write_code"), handler={"show_output": True}, is_flat=True
        ),
    ),
    Client(
        "codex",
        "Codex",
        lambda: [places.home_folder("CODEX_HOME", ".codex")],
        "config.toml",
        name_prefixes=("codex",),
        key="mcp_servers",
        extra={"startup_timeout_sec": 30},  # Some versions allow 10 s, too little for a first start on a slow disk.
        hooks=Hooks(
            "hooks.json",
            brief=("SessionStart",),
            recall=("UserPromptSubmit", "PostToolUse", "SubagentStart"),
            reminder="Stop",
            handler=COMMAND,
            guards=("PreToolUse",),
            matchers={"PreToolUse": "^(Bash|apply_patch)$", "PostToolUse": _after_calls_of("Bash", "apply_patch")},
            afterwards="Codex skips a new hook until you trust it: type /hooks there.",
        ),
    ),
    Client(
        "grok",
        "Grok Build",
        lambda: [places.home_folder("GROK_HOME", ".grok")],
        "config.toml",
        name_prefixes=("grok",),
        key="mcp_servers",
        hooks=Hooks(
            "hooks/flowstate.json",
            guards=("PreToolUse",),
            handler=COMMAND,
            matchers={"PreToolUse": "run_terminal_command|run_terminal_cmd|search_replace|write"},
        ),
    ),
    Client(
        "vscode",
        "VS Code",
        lambda: [places.app_settings_folder() / "Code/User"],
        "mcp.json",
        name_prefixes=("visual studio code", "visual-studio-code"),
        key="servers",
        extra={"type": "stdio"},
    ),
    Client(
        "gemini",
        "Gemini CLI",
        lambda: [places.home_folder("GEMINI_CLI_HOME", "") / ".gemini"],
        "settings.json",
        name_prefixes=("gemini-cli",),
        hooks=Hooks(
            "settings.json",
            brief=("SessionStart", "PreCompress", "BeforeAgent"),
            recall=("BeforeAgent", "AfterTool"),
            reminder="AfterAgent",
            guards=("BeforeTool",),
            handler={"name": "flowstate", **COMMAND, "timeout": 10_000},  # The timeout is in milliseconds.
            matchers={
                "PreCompress": "manual",
                "BeforeTool": "^(run_shell_command|replace|write_file)$",
                "AfterTool": _after_calls_of(
                    "read_file", "read_many_files", "replace", "write_file", "run_shell_command"
                ),
            },
        ),
    ),
)


def of_file(path: Path) -> Client:
    key = "mcp_servers" if config_files.is_toml(path) else "mcpServers"
    return Client("config", "Other app", list, lambda: path, key=key)


def extra_config_files() -> list[Path]:
    """Return the config files of other apps that earlier runs of set-up were given with --config."""
    saved = config.read(config.file()).get(OWN_CONFIGS)
    return [Path(str(path)) for path in saved] if isinstance(saved, list) else []


def all_clients() -> list[Client]:
    return [*KNOWN, *map(of_file, extra_config_files())]
