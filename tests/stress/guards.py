"""An owner who keeps changing guards at a terminal, while an app asks the real hook about the guarded commands."""

import json
import os
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from tests.support import tool_calls
from tests.support.computer import PATIENCE

HOLDS, OPEN, CHANGING = "holds", "open", "changing"


class Standing(NamedTuple):
    """What the owner has last been told about a command on one computer."""

    computer: object
    state: str
    step: int
    """It tells a standing from a later one of the same state."""


class Guards:
    def __init__(self, computers, seed):
        self.computers, self.chance = computers, random.Random(f"{seed} guards")
        self.standings, self.wrongs, self.outcomes = {}, [], Counter()
        self._steps = count()

    def change(self, stop):
        """Take one rule after another through its life, on the computers in turn."""
        for number in count():
            computer = self.computers[number % len(self.computers)]
            first, second, text = f"deploy{number} now", f"deploy{number} later", f"Never deploy part {number}"
            adding = ["add", text, "--project", "Atlas", "--block-command", first]
            self._tell(computer, adding, {first: HOLDS})
            ((rule,),) = computer.sql("SELECT id FROM memory_rule WHERE text = ?", text)
            life = [
                (["guard", rule, "--block-command", second], {second: HOLDS}),
                (["lift", rule], {first: OPEN, second: OPEN}),
                (["lift", rule, "--end"], {first: HOLDS, second: HOLDS}),
                (["remove", rule], {first: OPEN, second: OPEN}),
            ]
            for arguments, states in life:
                if stop.wait(self.chance.uniform(1, 3)):
                    return
                self._tell(computer, arguments, states)

    def ask(self, stop):
        """The guard against force-pushes never changes, but its file is written anew with each of the others."""
        while not stop.wait(0.1):
            for command, standing in list(self.standings.items())[-2:]:
                self._ask_about(command, standing)
            computer = self.chance.choice(self.computers)
            self._judge(tool_calls.FORCE_PUSH, HOLDS, is_stopped(computer, tool_calls.FORCE_PUSH))

    def _ask_about(self, command, standing):
        if standing.state != CHANGING:
            stopped = is_stopped(standing.computer, command)
            if self.standings[command] == standing:
                self._judge(command, standing.state, stopped)

    def _judge(self, command, state, stopped):
        self.outcomes["stopped" if stopped else "let through"] += 1
        if state == HOLDS and not stopped:
            self.wrongs.append(f"`{command}` was let through, though its guard was in force.")
        if state == OPEN and stopped:
            self.wrongs.append(f"`{command}` was stopped, though its guard was lifted or removed.")

    def _tell(self, computer, arguments, states):
        """Run the command until it says that it has worked. From then on, that has to be true."""
        self.standings |= {command: Standing(computer, CHANGING, next(self._steps)) for command in states}
        deadline = time.monotonic() + PATIENCE
        while True:
            status, screen = at_a_terminal(computer, "rules", *arguments)
            if "Traceback" in screen or "hit a fault" in screen:
                self.wrongs.append(f"rules {arguments[0]}: {screen}")
            self.outcomes["refused changes" if status else "changes"] += 1
            if not status:
                break
            assert time.monotonic() < deadline, screen
        self.standings |= {command: Standing(computer, state, next(self._steps)) for command, state in states.items()}

    def everywhere_alike(self):
        """Once the computers have met, each enforces what the owner has last done on either."""
        for command, standing in list(self.standings.items())[-4:]:
            for computer in self.computers:
                if is_stopped(computer, command) != (standing.state == HOLDS):
                    yield f"On the {computer.home.name}, the guard of `{command}` is not as the owner left it."


def at_a_terminal(computer, *arguments):
    """Run the command with a y typed ahead, and return its status and what it printed."""
    keyboard, device = os.openpty()
    os.write(keyboard, b"y\n")
    streams = {"stdin": device, "stdout": device, "stderr": device}
    command = [*computer.command, *map(str, arguments)]
    with subprocess.Popen(command, env=computer.environment, cwd=computer.home, **streams) as process:
        os.close(device)
        screen = b""
        with suppress(OSError):  # Linux's way of saying that the other end has closed.
            while chunk := os.read(keyboard, 65_536):
                screen += chunk
    os.close(keyboard)
    return process.returncode, screen.decode()


def is_stopped(computer, command):
    event = json.dumps(tool_calls.running(computer.home / "atlas", command))
    answer = computer.run("hook", "--guards", "--app", "claude-code", stdin=event).stdout
    return bool(answer) and json.loads(answer)["hookSpecificOutput"]["permissionDecision"] == "deny"


def file_against_database(computer):
    rows = computer.sql("SELECT id, blocked_commands, lifted_until FROM memory_rule WHERE removed_at IS NULL")
    stored = {rule: (json.loads(commands), bool(lifted)) for rule, commands, lifted in rows}
    files = (computer.folder / "guards").glob("*.json")
    rules = [rule for file in files for rule in json.loads(file.read_text())[0]]
    published = {rule: (commands, bool(lifted)) for rule, _, _, commands, _, lifted in rules}
    if published != stored:
        yield f"The {computer.home.name}'s file has the guards {published}, and its database {stored}."
