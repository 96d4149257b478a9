"""What is asked of each program, and how its answers are checked."""

import time
from abc import ABC, abstractmethod
from contextlib import suppress

import psutil

from tests.benchmarks.peers import notes

NOWHERE = "http://127.0.0.1:0"
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "HTTP_PROXY": NOWHERE,
    "HTTPS_PROXY": NOWHERE,
}
LONGEST_WAIT_FOR_QUIET = 10


class RefusedError(Exception):
    """The program declined a write for a reason of its own. That call is not counted."""


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return (time.perf_counter() - start) * 1000, result


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system
    return total


class Program(ABC):
    """A memory in a home of its own. Each `time_` method returns milliseconds, and checks the answer off the clock."""

    name: str
    filled: str
    """How the records got there, for the report."""

    def __init__(self, computer, seeded):
        self.computer, self.seeded = computer, seeded
        self.window, self.refusals = None, 0
        self._saved, self._new, self._queries = list(seeded), notes.following(seeded), notes.queries(seeded)

    @abstractmethod
    def fill(self): ...

    @abstractmethod
    def open(self):
        """A new window, past its handshake."""

    @abstractmethod
    def write(self, window, note):
        """Returns whether the answer says that the note was saved."""

    @abstractmethod
    def search(self, window, word):
        """Returns the answer's text."""

    @abstractmethod
    def brief(self, window):
        """Returns the answer's text."""

    def mark(self, note):
        """What stands for the note in an answer."""
        return note.summary

    def ask_about(self, seeded):
        """Begin the queries anew, with the words of these notes."""
        self._queries = notes.queries(seeded)

    def attach(self):
        """Open the window that the calls go through."""
        self.window = self.open()
        self._expect(self.seeded, self.brief(self.window), "first answer")

    def time_write(self):
        for _ in range(5):
            note = next(self._new)
            try:
                took, saved = timed(self.write, self.window, note)
            except RefusedError:
                self.refusals += 1
                continue
            assert saved, f"{self.name} did not save {note.title}."
            self._saved.append(note)
            return took
        raise AssertionError(f"{self.name} refused five writes in a row.")

    def time_search(self):
        word = next(self._queries)
        took, text = timed(self.search, self.window, word)
        self._expect([note for note in self.seeded if word in note.text], text, f"search for {word}")
        return took

    def time_brief(self):
        self.time_write()  # So that the last brief cannot be served again.
        took, text = timed(self.brief, self.window)
        self._expect(self._saved, text, "brief")
        return took

    def time_start(self):
        opening, window = timed(self.open)
        answering, text = timed(self.brief, window)
        self._expect(self._saved, text, "first answer")
        window.close()
        return opening + answering

    def processes(self):
        if self.window is None:
            return []
        process = psutil.Process(self.window.process.pid)
        return [process, *process.children(recursive=True)]

    def window_megabytes(self):
        return sum(process.memory_info().rss for process in self.processes()) / 1e6

    def settle(self):
        """Let work that the program put off end before another's turn."""
        if self.window:
            self.window.lines.clear()  # The client keeps every answer, and one peer's are megabytes long.
        processes, deadline = self.processes(), time.monotonic() + LONGEST_WAIT_FOR_QUIET
        while time.monotonic() < deadline:
            before = cpu_seconds(processes)
            time.sleep(0.1)
            if cpu_seconds(processes) - before < 0.015:
                return
        raise AssertionError(f"{self.name} stays busy between calls, which would slow the others.")

    def close(self):
        self.window.close()
        self.window = None

    def _expect(self, candidates, text, what):
        found = any(self.mark(note) in text for note in reversed(candidates))
        assert found, f"{self.name}'s {what} holds none of the expected records: {text[:500]}"


class Peer(Program):
    """Known only by its tools and by the files that it writes."""

    command: list
    in_python = True

    def open(self):
        with (self.computer.home / "stderr.log").open("ab") as log:
            return self.computer.window(command=self.command, arguments=(), stderr=log, **OFFLINE, **self.settings())

    @abstractmethod
    def settings(self):
        """The peer's own environment variables."""

    def save_first(self):
        """Through the tool, so that the peer makes its storage and shows the shape of a record."""
        window = self.open()
        assert self.write(window, self.seeded[0]), f"{self.name} did not save the first record."
        return window
