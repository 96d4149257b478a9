"""Time a large import in a temporary home, while an app writes: python -m tests.benchmarks.importing [--records N]"""

import argparse
import json
import statistics
import sys
import threading
import time
from contextlib import suppress

import psutil

from tests.benchmarks.corpus import Corpus
from tests.support import older
from tests.support.computer import temporary_computer
from tests.support.environment import FLOWSTATE

AT_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"


def write_beads(path, count):
    """Every fifth issue is a subtask."""
    corpus = Corpus()
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            issue = {
                "id": f"b-{number}",
                "title": corpus.words(10),
                "description": corpus.words(24),
                "priority": number % 5,
            }
            issue |= {"issue_type": ("task", "bug", "decision")[number % 3], "created_at": "2026-01-05T10:00:00Z"}
            issue["dependencies"] = [{"depends_on_id": f"b-{number - 3}", "type": "parent-child"}] * (number % 5 == 4)
            print(json.dumps(issue), file=file)


def write_older(path, count):
    corpus = Corpus()
    rows = [{"project_id": 1, "insight": corpus.words(10), "context": corpus.words(24)} for _ in range(count)]
    older.build(path, {"projects": [{"name": "Older"}], "learnings": rows})


def measure(computer, name, window, *arguments):
    """The command runs in a pseudo-terminal, and is answered with a y."""
    process = computer.start(*arguments, command=[sys.executable, "-c", AT_A_TERMINAL, *FLOWSTATE])
    process.stdin.write(b"y\n")
    process.stdin.flush()
    said = []
    threading.Thread(target=lambda: said.append(process.stdout.read()), daemon=True).start()
    started, peak, waits = time.perf_counter(), 0, [0]
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max([peak, *(child.memory_info().rss for child in psutil.Process(process.pid).children())])
        before = time.perf_counter()
        if window:
            window.log("change", f"Meanwhile {before}", "Borealis")
            waits.append(time.perf_counter() - before)
        time.sleep(0.25)
    assert process.returncode == 0, said
    waited = f"{statistics.median(waits) * 1000:.0f} ms, {max(waits) * 1000:.0f} ms" if window else ""
    print(f"| {name} | {time.perf_counter() - started:.1f} s | {peak / 1e6:.0f} MB | {waited} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with temporary_computer() as computer:
        write_beads(computer.home / "issues.jsonl", count)
        write_older(computer.home / "older.db", count)
        window = computer.window()
        for name in ("Atlas", "Borealis"):
            window.create_project(name)
        print(f"| {count:,} records | Time | Peak memory | An app's write meanwhile: median, longest |")
        print("|---|---|---|---|")
        measure(computer, "`import`", window, "import", "issues.jsonl", "--project", "Atlas")
        measure(computer, "`approve`", window, "approve", "1")
        assert window.ok("search", project="Atlas")["total"] == count
        measure(computer, "`export`", window, "export", "all.jsonl")
        measure(computer, "`import --undo`", window, "import", "--undo", "1")
        assert window.ok("search", project="Atlas")["total"] == 0
        measure(
            computer, "`import` of that export, into an empty home", None, "import", "all.jsonl", "--home", "second"
        )
        measure(computer, "`import` of an older database", window, "import", "older.db")
        assert window.ok("search", project="Older")["total"] == count


if __name__ == "__main__":
    main()
