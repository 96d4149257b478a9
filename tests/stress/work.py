"""Apps at their mixed work, and the ledger of what they were told."""

import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from tests.benchmarks.corpus import Corpus
from tests.stress import checks

PROJECTS = ["Atlas", "Borealis"]
SHARED_TODOS = 5
IN_DOUBT = {"flowstate_unavailable", "still_saving"}
NOT_SAVED = {"flowstate_timeout", "tool_failed", "safety_copy_failed"}
CALL_SECONDS = 5
RESEND_SECONDS = 60
"""Well within the two minutes for which a repeat is recognised."""


@dataclass
class Ledger:
    """Each record has a word of its own, its mark, as the first of its summary."""

    receipts: dict = field(default_factory=dict)
    """From the mark to the kind and number."""
    refused: set = field(default_factory=set)
    details: dict = field(default_factory=dict)
    """From the mark to each text that the record may now have: several, after an edit that was left in doubt."""
    outcomes: Counter = field(default_factory=Counter)
    wrongs: list = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, outcome):
        with self._lock:
            self.outcomes[outcome] += 1


class NotSavedError(Exception):
    pass


class InDoubtError(Exception):
    pass


class Worker:
    """One app. If its window is killed, it opens another."""

    def __init__(self, computer, ledger, number, seed):
        self.computer, self.ledger, self.number = computer, ledger, number
        self.chance, self.corpus = random.Random(f"{seed} {number}"), Corpus(f"{seed} {number}")
        self.project = PROJECTS[number % len(PROJECTS)]
        self.window, self._marks, self._saved = None, 0, []

    def run(self, stop):
        weights = {self.log: 8, self.search: 4, self.brief: 3, self.edit: 2, self.claim: 2, self.delete_and_restore: 1}
        weights[self.edit_a_shared_todo] = 0.2
        while not stop.is_set():
            (step,) = self.chance.choices(list(weights), list(weights.values()))
            try:
                (step if self._saved else self.log)()
            except (NotSavedError, InDoubtError):
                stop.wait(0.2)
            stop.wait(self.chance.uniform(0, 0.2))

    def log(self):
        self._marks += 1
        mark, record = f"w{self.number}n{self._marks}x", self.corpus.record()
        record["summary"] = f"{mark} {record['summary']}"
        self.ledger.details[mark] = {record["details"]}
        try:
            reply = self._write("log_work", **record)
        except NotSavedError:
            self.ledger.refused.add(mark)
            raise
        kind, number = reply["receipt"]["saved"][0].split(" #")
        self.ledger.receipts[mark] = kind, int(number)
        self._saved.append(mark)

    def edit(self):
        mark, details = self.chance.choice(self._saved), self.corpus.words(24)
        kind, number = self.ledger.receipts[mark]
        try:
            self._write("manage_memory", action="update", record_type=kind, record_id=number, details=details)
        except InDoubtError:
            self.ledger.details[mark].add(details)
            raise
        self.ledger.details[mark] = {details}

    def search(self):
        mark = self.chance.choice(self._saved)
        found = [(row["kind"], row["id"]) for row in self._call("search", query=mark)["results"]]
        if found != [self.ledger.receipts[mark]]:
            self.ledger.wrongs.append(f"A search for {mark}, {self.ledger.receipts[mark]}, found {found}.")

    def brief(self):
        self._call("start_here")

    def edit_a_shared_todo(self):
        """Both computers do, so that sync has edits to merge."""
        self._call("manage_todos", action="update", todo_id=self._shared_todo(), description=self.corpus.words(12))

    def claim(self):
        todo = self._shared_todo()
        self._call("manage_todos", action="claim", todo_id=todo, may_meet=["claimed_by_other"])
        self._call("manage_todos", action="release", todo_id=todo, may_meet=["claimed_by_other", "not_claimed"])

    def delete_and_restore(self):
        """Of a record that the ledger leaves out, since an undo must not be sent twice."""
        reply = self._call("log_work", kind="learning", summary=f"Scrap {self.corpus.words(10)}")
        scrap = {"record_type": "learning", "record_id": reply["record"]["id"]}
        self._call("manage_memory", action="delete", **scrap)
        self._call("manage_history", action="undo", **scrap)

    def _shared_todo(self):
        return PROJECTS.index(self.project) * SHARED_TODOS + self.chance.randint(1, SHARED_TODOS)

    def _write(self, tool, **arguments):
        """As the refusals advise: what is in doubt is sent again, unless the window that sent it has gone."""
        deadline, is_in_doubt = time.monotonic() + RESEND_SECONDS, False
        while time.monotonic() < deadline:
            try:
                return self._call(tool, **arguments)
            except InDoubtError:
                is_in_doubt = True
                if self.window is None:
                    break
            except NotSavedError:
                if not is_in_doubt:
                    raise
            time.sleep(0.2)
        raise InDoubtError

    def _call(self, tool, may_meet=(), **arguments):
        try:
            if self.window is None:
                self.window = self.computer.window(f"app-{self.number}", FLOWSTATE_CALL_TIMEOUT=str(CALL_SECONDS))
            reply = self.window.call(tool, project=self.project, **arguments)
        except (EOFError, BrokenPipeError):
            self.ledger.count("window died")
            self.window = None
            raise InDoubtError from None
        is_repeat = not reply.is_error and '"already_saved"' in reply.text
        self.ledger.count(reply.code or ("already_saved" if is_repeat else "answered"))
        if not reply.is_error:
            return reply
        if reply.code not in {*IN_DOUBT, *NOT_SAVED, *may_meet} or "hit a fault" in reply.text:
            self.ledger.wrongs.append(f"{tool} {arguments.get('action', '')}: {reply.text}")
            # By the end of the run the log may have rotated past it.
            self.ledger.wrongs += checks.faults_in_the_log(self.computer)
        raise InDoubtError if reply.code in IN_DOUBT else NotSavedError
