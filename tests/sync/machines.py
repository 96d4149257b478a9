"""A person's computers, each a real process with a home of its own, and synced only when a test says so."""

import json
import select
from functools import partial
from types import SimpleNamespace

from flowstate_site.lib.refusal import Refusal
from tests.support import apps, environment
from tests.support.computer import PATIENCE, Computer

START = f"import sys; sys.path.insert(0, {str(environment.ROOT)!r}); from tests.sync import inside; inside.main()"


class KilledError(Exception):
    pass


class App(apps.Tools):
    def __init__(self, machine, name):
        self.machine, self.name = machine, name

    def call(self, tool, /, **arguments):
        return apps.Reply.of(self.machine.do("call", self.name, tool, arguments))


class Machine:
    def __init__(self, home):
        self.computer = Computer(home)
        self.name = home.name
        self.skew = 0
        """How many seconds its clock is ahead."""
        self.claude, self.cursor = App(self, "claude-code"), App(self, "cursor")
        verbs = ("approve", "reject", "log", "edit", "pin", "mute", "add_rule", "delete_project", "set_mode")
        self.owner = SimpleNamespace(**{verb: partial(self.do, f"tests.support.owner.{verb}") for verb in verbs})
        for verb in ("delete", "undo", "erase", "move", "clear", "undo_import"):
            setattr(self.owner, verb, partial(self.do, verb))
        self._process = None

    def __repr__(self):
        return self.name

    def do(self, function, *arguments, **keywords):
        """Call a function of `inside`, or any by its dotted path, in the computer's process."""
        self._process = self._process or self.computer.start("shell", "--no-imports", "-c", START)
        request = {"function": function, "arguments": arguments, "keywords": keywords, "skew": self.skew}
        self._process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
        self._process.stdin.flush()
        assert select.select([self._process.stdout], [], [], PATIENCE)[0], f"{self} hangs in {function}."
        if not (line := self._process.stdout.readline()):
            self._process = None
            raise KilledError
        answer = json.loads(line)
        assert "fault" not in answer, f"{self}: {answer['fault']}"
        if "refusal" in answer:
            raise Refusal(*answer["refusal"])
        return answer["result"]

    def stop(self):
        if self._process:
            self._process.stdin.close()
            self._process.wait(PATIENCE)
            self._process = None

    def sync(self, *arguments):
        return self.do("command", "sync", *arguments)

    def code(self):
        return self.do("relay.sync.group.code")

    def join(self, place, code):
        return self.do("join", place, code)

    def memory(self):
        return self.do("tests.sync.looking.memory")

    def row(self, reference):
        """The fields of a row such as "todo #1", or None if it does not exist."""
        return self.memory()["rows"].get(reference)

    def waiting(self):
        """The items that wait for the owner, as they read them."""
        return self.do("tests.sync.looking.waiting")


def exchange(*machines):
    """Sync until nobody has anything more to send."""
    for _ in range(8):
        if all([machine.sync().startswith("Sent 0 changes, and took in 0.") for machine in machines]):  # noqa: C419
            return
    raise AssertionError("They go on sending.")


def meet(*machines):
    exchange(*machines)
    assert_alike(*machines)


def edit(machine, reference, **values):
    """Edit as an app, and return the change's code."""
    reply = machine.claude.memory("update", reference, **values)
    assert not reply.is_error, reply.text
    return reply["receipt"]["change"]


def assert_alike(first, *others):
    expected = first.memory()
    assert expected["faults"] == []
    for other in others:
        found = other.memory()
        for part, rows in expected.items():
            if isinstance(rows, dict):
                keys = rows.keys() | found[part].keys()
                differing = {key: (rows.get(key), found[part].get(key)) for key in keys}
                differing = {key: pair for key, pair in differing.items() if pair[0] != pair[1]}
                assert not differing, f"{first} and {other} differ in {part}: {sorted(differing.items())[:2]}"
            else:
                assert found[part] == rows, f"{first} and {other} differ in {part}."
