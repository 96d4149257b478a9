"""What each hook costs beside a Python that does next to nothing: python -m tests.benchmarks.hooks

The hook is started as set-up installs it, with the service up. The cases take turns, so that whatever else the
machine does falls on all alike.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import time

from tests.benchmarks import seed
from tests.support import hooks
from tests.support.computer import eventually, temporary_computer
from tests.support.git import repository
from tests.support.tool_calls import editing, running

PYTHON = [sys.executable, "-I", "-c", "import json, socket"]
LINE = "cd packages && npm test -- --watch=false 2>&1 | tail -n 40 && git add -A && git commit -m 'Mend the tests'"
COMMANDS = ["git push --force", "git reset --hard", "git commit --no-verify", "rm -rf", "npm publish"]
COMMANDS += ["terraform destroy", "kubectl delete", "docker system prune", "prisma migrate reset", "git clean -fd"]
PATHS = ("migrations/000*", ".env", "package-lock.json", "vendor", "*.pem")
WARM_UP = 3


def prepare(computer, records):
    seed.fill(computer, records)
    repo, window = repository(computer.home / "atlas"), computer.window()
    window.ok("manage_projects", action="update", project="Atlas", folder=str(repo))
    hooks.log_one_for_each_hook(window, "Atlas")
    computer.add_rules("Atlas", ["Never run these"], commands=tuple(COMMANDS))
    computer.add_rules("Atlas", ["Leave these alone"], paths=PATHS)
    computer.run("setup", "--clients", "claude-code")
    # The first chat has the service load its dictionary, and the hook keeps silent until that is done.
    hooks.Session(computer, repo).send()
    eventually(lambda: hooks.Session(computer, repo).prompts(hooks.PROMPT), "the prompt hook to speak")
    return repo


def events_of(chat):
    """Yield each case's name, its event, and whether the hook has to speak."""

    def event(name, **more):
        return chat.event("claude-code", name, **more)

    def reading(path):
        return event("PostToolUse", tool_name="Read", tool_input={"file_path": str(chat.folder / path)})

    failure = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "error": f"Exit code 1\n{hooks.ERROR}"}
    success = {"tool_name": "Bash", "tool_input": {"command": LINE}, "tool_response": {"stdout": "12 passed"}}
    # The brief goes to another chat, since the hooks below would not tell again what it has.
    yield "A new chat, which gets the brief", chat.another().event("claude-code", "SessionStart"), True
    yield "A prompt that brings a record", event("UserPromptSubmit", prompt=hooks.PROMPT), True
    yield "A file that brings a record", reading(hooks.FILE), True
    yield "A failed command that brings its solution", event("PostToolUseFailure", **failure), True
    yield "A command that a guard refuses", running(chat.folder, tool_use_id=chat.id), True
    yield "Small talk", event("UserPromptSubmit", prompt="Thanks, go ahead"), False
    yield "A task that no record bears on", event("UserPromptSubmit", prompt="Make the footer's logo larger"), False
    yield "A file that has no record", reading("src/other.py"), False
    yield "A file that the chat has read before", reading(hooks.FILE), False
    yield "A command that worked", event("PostToolUse", **success), False
    yield "A command that the guards allow", running(chat.folder, LINE), False
    yield "An edit that the guards allow", editing(chat.folder, "src/app.py"), False


def milliseconds(computer, command, event, speaks):
    sent, start = json.dumps(event).encode(), time.perf_counter()
    done = subprocess.run(command, env=computer.environment, input=sent, capture_output=True)
    took = (time.perf_counter() - start) * 1000
    assert (bool(done.stdout), done.stderr) == (speaks, b""), (event, done)
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=100)
    flags = parser.parse_args()
    times = {}
    with temporary_computer() as computer:
        repo = prepare(computer, flags.records)
        installed = json.loads((computer.home / ".claude/settings.json").read_text())["hooks"]
        for _ in range(WARM_UP + flags.rounds):
            for name, event, speaks in events_of(hooks.Session(computer, repo)):
                line = installed[event["hook_event_name"]][0]["hooks"][0]["command"]
                bare = milliseconds(computer, ["sh", "-c", f"exec {shlex.join(PYTHON)}"], event, False)
                times.setdefault(name, []).append((bare, milliseconds(computer, ["sh", "-c", line], event, speaks)))
    print("| The hook for | Takes | Python alone | Ratio |\n|---|---|---|---|")
    for name, pairs in times.items():
        bare, hook = (statistics.median(column) for column in zip(*pairs[WARM_UP:], strict=True))
        print(f"| {name} | {hook:.1f} ms | {bare:.1f} ms | {hook / bare:.2f} |")


if __name__ == "__main__":
    main()
