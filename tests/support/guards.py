"""The hook's answers to a tool call."""

import json
import subprocess

from tests.support import owner, preloaded
from tests.support.computer import PATIENCE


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
