"""Apps, chats, guards and sync at work under kills, locked databases and a full disk: python -m tests.stress"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.stress import chats, checks, faults, guards, syncing, work
from tests.support import tool_calls
from tests.support.computer import eventually
from tests.support.git import repository
from tests.sync.machines import Machine

MOST_GROWTH_MB = 15
WINDOWS_ON_THE_LAPTOP = 2
CHATS = 3


def prepare(desk, laptop, place):
    """Both have Atlas's repository and a guard. Only the desk has chats."""
    for project in work.PROJECTS:
        desk.claude.create_project(project)
        for number in range(work.SHARED_TODOS):
            desk.claude.log("todo", f"Shared todo {number}", project)
    desk.owner.add_rule(tool_calls.NO_FORCE, commands=[tool_calls.FORCE_PUSH])
    desk.do("command", "chats", "on", "--yes")
    syncing.pair(desk, laptop, place)
    for machine in (desk, laptop):
        folder = repository(machine.computer.home / "atlas")
        machine.claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
        machine.stop()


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


def stress(desk, laptop, place, arguments):
    """Yields each promise that was broken."""
    computers = [desk.computer, laptop.computer]
    for computer in computers:
        computer.configure(service_idle_seconds=5)
    prepare(desk, laptop, place)
    ledger, stop = work.Ledger(), threading.Event()
    seats = [desk.computer] * arguments.windows + [laptop.computer] * WINDOWS_ON_THE_LAPTOP
    workers = [work.Worker(computer, ledger, number, arguments.seed) for number, computer in enumerate(seats)]
    talkers = [chats.Talker(desk.computer, number, arguments.seed) for number in range(CHATS)]
    guarding = guards.Guards(computers, arguments.seed)
    trouble = faults.Faults(computers, workers, arguments.seed)
    jobs = [*(each.run for each in workers + talkers), guarding.change, guarding.ask]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job, stop) for job in jobs]
        try:
            eventually(lambda: len(ledger.receipts) >= len(workers), "the first writes")
            growth = strike(desk.computer, trouble, arguments.minutes * 60)
            synced = len(syncing.marks_on(desk.computer) & syncing.marks_on(laptop.computer))
            read = chats.kept_marks(desk.computer).total()
        finally:
            stop.set()
    for each in running:
        each.result()
    print(f"Faults: {listed(trouble.done)}.\nCalls: {listed(ledger.outcomes)}.")
    print(f"Records: {len(ledger.receipts):,} with a receipt, {len(ledger.refused):,} refused.")
    print(f"Sync: {synced:,} of them were on both computers when the faults ended.")
    said, secrets = (sum(len(getattr(talker, what)) for talker in talkers) for what in ("said", "secrets"))
    print(f"Chats: {said:,} messages with {secrets:,} secrets. {read:,} had been read when the faults ended.")
    print(f"Guards: {listed(guarding.outcomes)}.")

    yield from ledger.wrongs + guarding.wrongs
    if growth > MOST_GROWTH_MB:
        yield f"The service grew by {growth:.0f} MB."
    if ledger.outcomes["window died"] > trouble.killed_windows:
        yield f"{ledger.outcomes['window died']} windows died, of which {trouble.killed_windows} were killed."
    chats.wait_until_read(desk.computer, talkers)
    yield from syncing.wait_until_met(computers)
    yield from afterwards(computers, ledger, talkers, guarding)
    yield from syncing.differences(desk, laptop)


def afterwards(computers, ledger, talkers, guarding):
    desk, laptop = computers
    for computer in computers:
        computer.close_windows()
    for computer in computers:
        yield from checks.processes_left(computer)
        found = [*checks.records_against_receipts(computer, ledger), *checks.database_against_itself(computer)]
        yield from (f"On the {computer.home.name}: {each}" for each in [*found, *checks.faults_in_the_log(computer)])
        yield from guards.file_against_database(computer)
    yield from guarding.everywhere_alike()
    yield from chats.messages_against_passages(desk, talkers)
    yield from chats.secrets_on_disk(computers, talkers)
    yield from chats.chats_elsewhere(laptop, talkers)


def listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def a_few_of_each_kind(broken):
    """One fault can break a promise thousands of times, which would bury the others."""
    kinds = defaultdict(list)
    for line in broken:
        kinds[re.sub(r"[0-9]+|\('.*\)", "", line)].append(line)
    for lines in kinds.values():
        yield from lines[:3]
        if lines[3:]:
            yield f"And {len(lines) - 3:,} more like those."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="it finishes the round of faults that it is in")
    parser.add_argument("--windows", type=int, default=16, help="on the desk; the laptop has two more")
    parser.add_argument("--seed", type=int, default=1, help="fixes each app's work and the faults, not their timing")
    parser.add_argument("--apart", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.apart:
        if not faults.can_have_a_disk():
            return "The disk that it fills needs Linux, and `unshare --mount` to be allowed."
        return subprocess.call([*faults.APART, sys.executable, "-u", "-m", "tests.stress", "--apart", *sys.argv[1:]])

    with tempfile.TemporaryDirectory() as folder, faults.small_disk(folder):
        disk = Path(folder).resolve()
        desk, laptop = Machine(disk / "desk"), Machine(disk / "laptop")
        try:
            broken = list(stress(desk, laptop, disk / "Dropbox", arguments))
        finally:
            desk.computer.shut_down()
            laptop.computer.shut_down()
    print("\n".join(a_few_of_each_kind(broken)) or "Every promise held.")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
