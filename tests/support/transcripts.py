"""Apps' transcripts in a home folder: those recorded from the real apps, and ones that a test writes line by line."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

RECORDED = Path(__file__).parents[1] / "chats/recorded"
HOME = "/home/user"
PROMPTS = [
    "Why does the tile cache go stale after a deploy?",
    "Now make the tile size a setting, as @src/db.py has it",
    "What is left of the cache work?",
]
ANSWERS = ["The key lacked the build hash, so I added it.", "The size is TILE_SIZE now.", "Only the purge script."]
SUMMARY = "We keyed the tiles by their build."
NEVER_KEPT = {"tool output": "quokkaoutput", "instruction file": "wombatrules", "brief": "numbatbrief"}


def place(app, home, folder, session):
    """Return where the app keeps the transcript of a chat in that folder."""
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder))
    path = home / {
        "claude-code": f".claude/projects/{slug}/{session}.jsonl",
        "codex": f".codex/sessions/2026/12/01/rollout-2026-12-01T09-00-00-{session}.jsonl",
        "gemini": f".gemini/tmp/{folder.name}/chats/session-2026-12-01T09-00-{session[:8]}.jsonl",
        "cursor": f".cursor/projects/{slug.strip('-')}/agent-transcripts/{session}/{session}.jsonl",
    }[app]  # fmt: skip
    path.parent.mkdir(parents=True, exist_ok=True)
    if app == "gemini":
        (path.parents[1] / ".project_root").write_text(str(folder))
    return path


def lay_out_recorded(app, home, folder):
    path = place(app, home, folder, str(uuid4()))
    recorded = (RECORDED / f"{app}.jsonl").read_text()
    path.write_text(recorded.replace(f"{HOME}/atlas", json.dumps(str(folder))[1:-1]))
    return path


class Chat:
    """A chat in Claude Code, in the shapes that its recorded transcript has."""

    def __init__(self, home, folder, session=None, ago=timedelta()):
        self.folder, self.ago, self.id = folder, ago, session or str(uuid4())
        self.path = place("claude-code", home, folder, self.id)

    def line(self, role, content, **more):
        stamp = (datetime.now(UTC) - self.ago).isoformat()
        message = {"role": role, "content": content}
        return (
            json.dumps({"type": role, "message": message, "timestamp": stamp, "cwd": str(self.folder), **more}) + "\n"
        )

    def write(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)
        return self

    def asks(self, text, **more):
        return self.write(self.line("user", text, **more))

    def answers(self, text):
        return self.write(self.line("assistant", [{"type": "text", "text": text}]))

    def calls(self, tool, *, output="", fails=False, **arguments):
        call = f"toolu_{uuid4().hex}"
        self.write(self.line("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]))
        return self.asks([{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": fails}])

    def edits(self, name, **more):
        return self.calls("Edit", file_path=str(self.folder / name), **more)

    def logs(self, **more):
        return self.calls("mcp__flowstate__log_work", kind="change", summary="Done", **more)
