"""What guards add to a tool call: `python -m tests.benchmarks.guards`.

Each case is a real process, started by `sh -c` as the apps do, with no service up. The cases take turns, so that
whatever else the machine does falls on all alike.
"""

import argparse
import json
import statistics
import subprocess
import time
from contextlib import ExitStack

from tests.support.computer import temporary_computer
from tests.support.git import repository
from tests.support.tool_calls import editing, running

LINE = "cd packages && npm test -- --watch=false 2>&1 | tail -n 40 && git add -A && git commit -m 'Mend the tests'"
COMMANDS = ["git push --force", "git reset --hard", "git commit --no-verify", "rm -rf", "npm publish"]
COMMANDS += ["terraform destroy", "kubectl delete", "docker system prune", "prisma migrate reset", "git clean -fd"]
PATHS = ["migrations/000*", ".env", "package-lock.json", "vendor", "*.pem"]
PROJECTS = 10


def prepare(computer, *, is_guarded):
    """Return the installed hook's command, and the repository of the last of several projects."""
    for number in range(PROJECTS):
        repo = repository(computer.home / f"project{number}")
        computer.run("projects", "create", f"Project {number}", str(repo))
    computer.run("setup", "--clients", "claude-code")
    if is_guarded:
        for command in COMMANDS:
            computer.add_rules(f"Project {number}", [f"Never run {command}"], commands=(command,))
        computer.add_rules(f"Project {number}", ["Leave these alone"], paths=tuple(PATHS))
    computer.run("stop")
    hooks = json.loads((computer.home / ".claude/settings.json").read_text())["hooks"]
    return hooks["PreToolUse"][0]["hooks"][0]["command"], repo


def milliseconds(computer, command, event, is_refused):
    start = time.perf_counter()
    done = subprocess.run(
        ["sh", "-c", command], env=computer.environment, input=json.dumps(event).encode(), capture_output=True
    )
    took = (time.perf_counter() - start) * 1000
    assert (bool(done.stdout), done.stderr) == (is_refused, b""), done
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    with ExitStack() as opened:
        bare, guarded = (opened.enter_context(temporary_computer()) for _ in range(2))
        (skipping, plain), (hook, repo) = prepare(bare, is_guarded=False), prepare(guarded, is_guarded=True)
        cases = {
            "No guard": (bare, skipping, running(plain, LINE), False),
            "No guard, and Python starts": (bare, skipping.rpartition("; exec ")[2], running(plain, LINE), False),
            "An allowed command": (guarded, hook, running(repo, LINE), False),
            "An allowed edit": (guarded, hook, editing(repo, "src/app.py"), False),
            "A refused command": (guarded, hook, running(repo, tool_use_id="1"), True),
            "A refused edit": (guarded, hook, editing(repo) | {"tool_use_id": "1"}, True),
        }
        times = {name: [] for name in cases}
        for _ in range(rounds):
            for name, case in cases.items():
                times[name].append(milliseconds(*case))
    for name, taken in times.items():
        print(f"{name:<30}{statistics.median(taken):6.1f} ms")


if __name__ == "__main__":
    main()
