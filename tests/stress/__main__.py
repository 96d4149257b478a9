"""Apps at work while processes are killed, the database is locked and the disk fills: python -m tests.stress"""

import argparse
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.stress import checks, faults, work
from tests.support.computer import Computer, eventually

MOST_GROWTH_MB = 15


def prepare(computer):
    computer.configure(service_idle_seconds=5)
    window = computer.window()
    for project in work.PROJECTS:
        window.create_project(project)
        for number in range(work.SHARED_TODOS):
            window.log("todo", f"Shared todo {number}", project)
    window.close()


def strike(computer, trouble, seconds):
    """Returns by how much one service has grown. So it is spared in the second half, and warms up first."""

    def megabytes():
        return service.memory_info().rss / 1e6

    trouble.strike(trouble.all, seconds * 0.5)
    computer.window().brief()
    service = psutil.Process(eventually(lambda: computer.status()["pid"], "a service"))
    trouble.strike(trouble.sparing_the_service, seconds * 0.15)
    before = megabytes()
    trouble.strike(trouble.sparing_the_service, seconds * 0.35)
    print(f"The service: {before:.0f} MB once warm, {megabytes():.0f} MB at the end.")
    return megabytes() - before


def stress(computer, arguments):
    """Yields each promise that was broken."""
    prepare(computer)
    ledger, stop = work.Ledger(), threading.Event()
    workers = [work.Worker(computer, ledger, number, arguments.seed) for number in range(arguments.windows)]
    trouble = faults.Faults(computer, workers, arguments.seed)
    with ThreadPoolExecutor(len(workers)) as pool:
        running = [pool.submit(worker.run, stop) for worker in workers]
        try:
            eventually(lambda: len(ledger.receipts) >= len(workers), "the first writes")
            growth = strike(computer, trouble, arguments.minutes * 60)
        finally:
            stop.set()
    for each in running:
        each.result()
    print(f"Faults: {listed(trouble.done)}.\nCalls: {listed(ledger.outcomes)}.")
    print(f"Records: {len(ledger.receipts):,} with a receipt, {len(ledger.refused):,} refused.")

    yield from ledger.wrongs
    if growth > MOST_GROWTH_MB:
        yield f"The service grew by {growth:.0f} MB."
    if ledger.outcomes["window died"] > trouble.killed_windows:
        yield f"{ledger.outcomes['window died']} windows died, of which {trouble.killed_windows} were killed."
    computer.close_windows()
    yield from checks.processes_left(computer)
    yield from checks.records_against_receipts(computer, ledger)
    yield from checks.database_against_itself(computer)


def listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="it finishes the round of faults that it is in")
    parser.add_argument("--windows", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1, help="fixes each app's work and the faults, not their timing")
    parser.add_argument("--apart", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.apart:
        if not faults.can_have_a_disk():
            return "The disk that it fills needs Linux, and `unshare --mount` to be allowed."
        return subprocess.call([*faults.APART, sys.executable, "-u", "-m", "tests.stress", "--apart", *sys.argv[1:]])

    with tempfile.TemporaryDirectory() as home, faults.small_disk(home):
        computer = Computer(Path(home).resolve())
        try:
            broken = list(stress(computer, arguments))
        finally:
            computer.shut_down()
    print("\n".join(broken[:50]) or "Every promise held.")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
