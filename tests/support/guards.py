"""Tool calls as each app announces them to the hook, and the hook's answers."""

import json
import subprocess

from tests.support import owner, preloaded
from tests.support.computer import PATIENCE

NO_FORCE, FORCE_PUSH = "Never force-push", "git push --force"
NO_EDITS, RELEASED = "Never edit released migrations", "shop/migrations/0001_initial.py"


def claude_code(folder, tool, arguments, **more):
    sent = {"session_id": "s", "cwd": str(folder), "hook_event_name": "PreToolUse", "transcript_path": "/t.jsonl"}
    return {**sent, "tool_name": tool, "tool_input": arguments, **more}


def running(folder, command=FORCE_PUSH, **more):
    return claude_code(folder, "Bash", {"command": command}, **more)


def editing(folder, path=RELEASED):
    return claude_code(folder, "Edit", {"file_path": str(folder / path)})


def hook(event, *arguments, computer=None, **variables):
    """Run the hook in the test's own home, or on that computer."""
    return subprocess.run(
        [*preloaded.command(), "hook", *arguments],
        env=(computer.environment if computer else owner.home_environment()) | variables,
        input=json.dumps(event),
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )


def refusal(event, **more):
    """Return why Claude Code's call is refused, or "" if the hook says nothing at all."""
    done = hook(event, "--guards", "--app", "claude-code", **more)
    assert (done.returncode, done.stderr) == (0, "")
    if not done.stdout:
        return ""
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    return answer["permissionDecisionReason"]
