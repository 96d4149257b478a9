"""What has to hold once it is over. Each yields what does not."""

import re
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.support import environment
from tests.support.computer import PATIENCE

RAISED = re.compile(r'^  File "(.*)\n(?:    .*\n)*([a-z_][\w.]*\.[A-Z]\w*(?:: .*)?)$', re.M)
INJECTED = re.compile(
    r"No space left|disk is full|disk I/O error|database is locked|^django\.db\.utils|\.Refusal$|\.ExceptionGroup$"
)


def records_against_receipts(computer, ledger):
    rows = computer.sql("SELECT summary, kind, number, details FROM memory_record WHERE summary GLOB 'w[0-9]*'")
    copies = Counter(summary.split()[0] for summary, *_ in rows)
    stored = {summary.split()[0]: rest for summary, *rest in rows}
    yield from (f"{mark} was saved {count} times." for mark, count in copies.items() if count > 1)
    yield from (f"{mark} was saved, though its app was told that it was not." for mark in ledger.refused & {*stored})
    for mark, receipt in ledger.receipts.items():
        if tuple(stored.get(mark, ())[:2]) != receipt:
            yield f"{mark} has a receipt for {receipt}, and no such record."
    for mark, (*_, details) in stored.items():
        if details not in ledger.details[mark]:
            yield f"{mark} has lost an edit, or kept one that was refused."


def database_against_itself(computer):
    audit = computer.run(command=[sys.executable, "-m", "tests.stress.audit"], cwd=environment.ROOT, timeout=None)
    yield from audit.stdout.splitlines()


def faults_in_the_log(computer):
    """Sync and the reading of chats have no caller to tell of a fault, so it shows only here.

    Django's database errors, refusals and groups are logged without a cause. The error that each wraps has it.
    """
    log = ""
    for file in (computer.folder / "logs").glob("flowstate.log*"):
        with suppress(FileNotFoundError):  # It is being rotated.
            log += file.read_text(errors="replace")
    errors = Counter(RAISED.findall(log))
    for (place, error), count in errors.items():
        if not INJECTED.search(error):
            yield f"The log has {error}, from {place} ({count})."


def processes_left(computer):
    """The service is not told to stop. It has to notice that it is no longer needed."""
    deadline = time.monotonic() + PATIENCE
    while (left := list(_processes_in(computer.home))) and time.monotonic() < deadline:
        time.sleep(0.5)
    yield from (f"Still running: {command}" for command in left)


def _processes_in(home):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(home):
                yield " ".join(process.cmdline())
