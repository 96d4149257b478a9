"""Starting FlowState the way an app does: from its entry, in the root folder, with almost no environment."""

import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from flowstate_site import __version__
from flowstate_site.lib import handshake, launch, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places
from memory.text.limits import one_line

CALLER = "flowstate check"
"""A trial has a name of its own, so that it never counts as the app's reading of a brief."""
SECONDS = 60
AGAIN = "Run `flowstate setup` again."


def start_server(entry: Any) -> None:
    """Call `start_here`, and check that the answer came from this database. Refuses with the cause and the fix."""
    try:
        command = [entry["command"], *entry.get("args", [])]
        environment = _environment() | {name: str(value) for name, value in entry.get("env", {}).items()}
        with tempfile.TemporaryFile() as errors:
            result = _call_start_here(command, environment, errors)
            errors.seek(0)
            stderr = errors.read().decode(errors="replace").strip().splitlines()
    except OSError as error:
        raise _fault(f"Cannot start {entry['command']}: {error.strerror}.", AGAIN) from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _fault("Its entry is not a command with arguments.", AGAIN) from error
    if result is None:
        cause = f": {one_line(stderr[-1], 300)}" if stderr else "."
        raise _fault(f"The server gave no answer{cause}", AGAIN)
    if result.get("isError"):
        raise _fault(f"The server answers with an error: {one_line(result['content'][0]['text'], 500)}", "See to that.")
    if (database := _database(command, environment)) != options.database_name():
        theirs = f"the database {database}" if database else "another program"
        raise _fault(f"It uses {theirs}, and this command uses {options.database_name()}.", AGAIN)


def run_hook(command: str | list[str]) -> None:
    """On Windows a line has to work in PowerShell, which all have. A bare `bash` there would be WSL's."""
    shell = ["powershell", "-NoProfile", "-Command"] if places.SYSTEM == places.WINDOWS else ["sh", "-c"]
    words = [*shell, command] if isinstance(command, str) else command
    try:
        done = _run(words, _environment())
    except OSError as error:
        raise _fault(f"Its hook fails: cannot start {words[0]}: {error.strerror}.", AGAIN) from error
    except subprocess.TimeoutExpired as error:
        raise _fault("Its hook does not end.", AGAIN) from error
    if done.returncode or done.stderr:
        raise _fault(f"Its hook fails: {one_line(done.stderr.decode(errors='replace'), 300)}", AGAIN)


def _environment() -> dict[str, str]:
    return {name: os.environ[name] for name in launch.PASSED_ON if name in os.environ}


def _call_start_here(command: list[str], environment: dict[str, str], errors: IO[bytes]) -> Any:
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": CALLER, "version": __version__},
    }
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, cwd=Path.home().anchor, env=environment, stdin=pipe, stdout=pipe, stderr=errors)
    watchdog = threading.Timer(SECONDS, process.kill)
    watchdog.start()

    def send(method: str, **more: object) -> Any:
        assert process.stdin
        assert process.stdout
        process.stdin.write(handshake.encode({"jsonrpc": "2.0", "method": method, **more}))
        process.stdin.flush()
        answer: Any = json.loads(process.stdout.readline()) if "id" in more else {"result": None}
        if "error" in answer:
            raise _fault(f"The server refuses: {one_line(str(answer['error']['message']), 500)}", "See to that.")
        return answer["result"]

    try:
        with suppress(OSError, ValueError, KeyError, TypeError), process:  # It ended, or does not speak MCP.
            send("initialize", id=1, params=hello)
            send("notifications/initialized")
            return send("tools/call", id=2, params={"name": "start_here", "arguments": {}})
    finally:
        watchdog.cancel()
    return None


def _database(command: list[str], environment: dict[str, str]) -> str:
    with suppress(ValueError, KeyError, TypeError, subprocess.TimeoutExpired):
        status = _run([*(word for word in command if word != "mcp"), "status", "--json"], environment)
        return str(json.loads(status.stdout)["database"])
    return ""


def _run(command: list[str], environment: dict[str, str]) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        command, cwd=Path.home().anchor, env=environment, input=b"", capture_output=True, timeout=SECONDS
    )


def _fault(message: str, fix: str) -> Refusal:
    return Refusal("flowstate_unavailable", message, fix)
