"""A user's computer: a temporary home in which FlowState runs as real processes."""

import json
import queue
import re
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import apps, environment, preloaded

PATIENCE = 90
"""How long a test waits before it calls something hung. No test measures speed."""


def eventually(check, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := check()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.02)
    return result


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        # Its files and ports stay open until the last thread has gone.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def working_process(pid):
    """The process to kill, freeze or measure. A stand-in cannot pass SIGKILL or SIGSTOP on to its fork."""
    process = psutil.Process(pid)
    return preloaded.fork_behind(process) or process


def kill(pid):
    victim = working_process(pid)
    victim.kill()
    eventually(lambda: has_ended(victim.pid) and has_ended(pid), "a killed process to end")


class Computer:
    def __init__(self, home, command=None):
        self.home = home
        self.command = command or preloaded.command()
        self.folder = home / ".flowstate"
        self.database = self.folder / "memory.sqlite3"
        self.environment = environment.isolated(home)
        self.folder.mkdir(mode=0o700, parents=True)
        self.configure()
        self.opened = ExitStack()
        """What is closed with its windows."""

    def configure(self, **options):
        # Any free port, so that no test meets a FlowState that really runs on this machine.
        (self.folder / "config.json").write_text(json.dumps({"port": 0, "review_port": 0, **options}))

    def run(self, *arguments, command=None, check=True, stdin="", cwd=None, timeout=PATIENCE, **variables):
        done = subprocess.run(
            [*(command or self.command), *arguments],
            env=self.environment | variables,
            cwd=cwd or self.home,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, *arguments, command=None, stderr=None, **variables):
        process = subprocess.Popen(
            [*(command or self.command), *arguments],
            env=self.environment | variables,
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        self.opened.callback(process.wait)
        self.opened.callback(process.kill)
        return process

    def status(self, **variables):
        return json.loads(self.run("status", "--json", **variables).stdout)

    def serve(self, *arguments, **more):
        return Served(self, self.start("serve", *arguments, **more))

    def app(self, name, *arguments, era=apps.HANDSHAKE, command=None, cwd=None, user=None, cards=False, **variables):
        transport = apps.over_stdio(
            [*(command or self.command), "mcp", *arguments], self.environment | variables, cwd or self.home
        )
        return self.connect(transport, name, era, user, cards)

    def connect(self, transport, name, era, user=None, cards=False):
        return self.opened.enter_context(closing(apps.App(transport, name, era, user, cards)))

    def window(self, name="claude-code", *, arguments=("mcp",), handshake=True, **more):
        window = Window(self.start(*arguments, **more))
        return window.shake_hands(name) if handshake else window

    def owners_link(self, served):
        """As `review-page` prints it at a terminal."""
        make = "from identity import signin; print(signin.make_link(for_terminal=True))"
        return served.pages + self.run("shell", "--no-imports", "-c", make).stdout.strip()

    def add_rules(self, project, texts, commands=(), paths=()):
        project, guard = f"projects.find({project!r}, actor=me)", f"rules.Guard({commands!r}, {paths!r})"
        self.as_owner(f"for text in {texts!r}: rules.add({project}, text, {guard}, actor=me)")

    def as_owner(self, code):
        start = (
            "from memory.work import projects, rules; from identity.actor import Actor\n"
            "me = Actor(app='me', identified_by='owner')\n"
        )
        self.run("shell", "--no-imports", "-c", start + code)

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.database, timeout=PATIENCE, isolation_level=None)) as database:
            return database.execute(statement, parameters).fetchall()

    def log(self):
        path = self.folder / "logs" / "flowstate.log"
        return path.read_text() if path.exists() else ""

    def close_windows(self):
        self.opened.close()

    def shut_down(self):
        self.close_windows()
        for card in self.home.rglob("run/service-*.json"):
            with suppress(psutil.NoSuchProcess, FileNotFoundError):
                service = psutil.Process(json.loads(card.read_text())["pid"])
                if not has_ended(service.pid) and self._has_started(service):
                    kill(service.pid)

    def _has_started(self, process):
        """Pids are reused, so the one on a service's card may be a stranger's by now."""
        if preloaded.is_a_fork(process):
            return Path(process.cwd()).is_relative_to(self.home)
        return process.environ().get("HOME") == str(self.home)


@contextmanager
def temporary_computer():
    """For use without the `computer` fixture. It starts the real program, even under pytest."""
    with tempfile.TemporaryDirectory() as home:
        computer = Computer(Path(home).resolve(), environment.FLOWSTATE)
        try:
            yield computer
        finally:
            computer.shut_down()


class Served:
    """A running `flowstate serve`."""

    def __init__(self, computer, process):
        self.computer, self.process, self.banner = computer, process, ""
        while "Data folder" not in self.banner:
            line = process.stdout.readline().decode()
            assert line, f"serve ended after printing: {self.banner}"
            self.banner += line
        self.address = re.search(r"(https?://\S+)/mcp", self.banner)[1]
        signing_in = re.search(r"((http://\S+?)/sign-in/\S+)", self.banner)
        self.link, self.pages = signing_in.groups() if signing_in else (None, None)
        self._token = None

    @property
    def token(self):
        self._token = self._token or self.computer.run("token", "show").stdout.strip()
        return self._token

    def app(self, name, era=apps.HANDSHAKE, headers=None, user=None):
        return self.computer.connect(apps.over_http(f"{self.address}/mcp", self.token, headers), name, era, user)


class Window(apps.Tools):
    """A shim spoken to line by line, for what no well-behaved client would do."""

    def __init__(self, process):
        self.process = process
        self.lines = []
        self._unread = queue.Queue()
        self._last_id = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.append(line)
            self._unread.put(line)
        self._unread.put(b"")

    def shake_hands(self, name):
        client = {"name": name, "version": "1"}
        self.send("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        assert "result" in self.receive()
        self.notify("notifications/initialized")
        self.send("ping")  # The shim answers `initialize` by itself, and this waits until it is connected.
        assert "result" in self.receive()
        return self

    def write(self, raw):
        self.process.stdin.write(raw)
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n")

    def send(self, method, /, **params):
        self._last_id += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}).encode())
        self.write(b"\n")
        return self._last_id

    def receive(self):
        line = self._unread.get(timeout=PATIENCE)
        if not line:
            raise EOFError
        return json.loads(line)

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def finish(self, request_id):
        while (message := self.receive())["id"] != request_id:
            pass
        return apps.Reply.of(message["result"])

    def call(self, tool, /, **arguments):
        return self.finish(self.begin(tool, **arguments))

    def close(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


@contextmanager
def write_lock(database):
    """Hold the write lock, as another program might."""
    with closing(sqlite3.connect(database, timeout=PATIENCE, isolation_level=None, check_same_thread=False)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield holder


def is_being_written(database):
    with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as probe:
        try:
            probe.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def slow_trigger(table, rows=8_000_000):
    """SQL that makes each insert into the table take seconds, as a struggling disk would."""
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) SELECT count(*) FROM n"
    return f"CREATE TRIGGER injected AFTER INSERT ON {table} BEGIN SELECT ({numbers}); END"
