"""Time FlowState beside other memory servers, with the same records and client: python -m tests.benchmarks.peers"""

import argparse
import os
import platform
import sqlite3
import statistics
import sys
import tempfile
from contextlib import ExitStack
from operator import methodcaller
from pathlib import Path

from tests.benchmarks.peers import notes, turns
from tests.benchmarks.peers.basic_memory import BasicMemory
from tests.benchmarks.peers.flowstate import FlowState, FlowStateAtRest
from tests.benchmarks.peers.installs import Installs
from tests.benchmarks.peers.memory_service import MemoryService
from tests.benchmarks.peers.official import Official
from tests.benchmarks.peers.table import Table
from tests.support.computer import temporary_computer

CALLS = {"Search by words": "time_search", "Write": "time_write", "Brief": "time_brief"}
"""Searches come first, while the seeded records are all that there is to find."""
MOST_GROWTH = {"Search by words": 5, "Write": 2, "Brief": 2}
"""With ten times the records."""
BLOCK = 10
COMMAND_RUNS = 15


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("--records", type=positive, default=10_000, help="default: %(default)s")
    add("--rounds", type=positive, default=100, help="timed calls of each kind; default: %(default)s")
    add("--starts", type=positive, default=9, help="timed new windows; default: %(default)s")
    add("--idle", type=positive, default=60, metavar="SECONDS", help="how long to watch the idle service")
    add("--installs", type=Path, metavar="DIR", help="keep the peers in this folder, and use them again")
    add("--python", help="for the peers: a Python 3.12 that can load SQLite extensions; default: by micromamba")
    add("--with-basic-memory", action="store_true", help="include it, though it is slow")
    return parser.parse_args()


def compare_calls(table, flowstate, peers, rounds):
    programs = [flowstate, *peers]
    for program in programs:
        program.attach()
        program.settle()
    for name, method in CALLS.items():
        times = turns.medians(programs, methodcaller(method), rounds=rounds, block=BLOCK, warm_up=BLOCK)
        table.times_as_fast(name, times[flowstate], times, 10)
    sizes = {peer: peer.window_megabytes() for peer in peers}
    table.under("Memory of a window", flowstate.window_megabytes(), 20, "MB", sizes)
    for peer in peers:
        peer.close()


def compare_starts(table, flowstate, at_rest, peers, rounds):
    times = turns.medians([flowstate, at_rest, *peers], methodcaller("time_start"), rounds=rounds, block=1, warm_up=1)
    table.times_as_fast("New window to first answer, service up", times[flowstate], times, 8)
    table.faster_than_python("New window to first answer, no service running", times[at_rest], times)


def measure_alone(table, flowstate, idle):
    for command in ("brief", "search", "status", "--help"):
        median = statistics.median(flowstate.time_command(command) for _ in range(COMMAND_RUNS))
        table.under(f"`flowstate {command}`, service up", median, 300, "ms")
    table.under("Memory of the service", flowstate.service_megabytes(), 130, "MB")
    table.under("CPU of the idle service", flowstate.idle_percent(idle), 0.5, "%")


def compare_sizes(table, flowstate, larger, rounds):
    print("Filling FlowState with ten times the records.", file=sys.stderr)
    larger.fill()
    os.sync()
    larger.attach()
    for program in (flowstate, larger):
        program.ask_about(flowstate.seeded)
        program.settle()
    for name, method in CALLS.items():
        times = turns.medians([flowstate, larger], methodcaller(method), rounds=rounds, block=BLOCK, warm_up=BLOCK)
        table.within(f"{name}, {len(larger.seeded):,} records", times[larger], times[flowstate], MOST_GROWTH[name])


def main():
    arguments = parse()
    seeded = notes.seeded(arguments.records)
    kinds = [Official, MemoryService, *([BasicMemory] if arguments.with_basic_memory else [])]

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installs = Installs(arguments.installs or scratch / "installs", scratch, arguments.python)
        flowstate, at_rest, *peers = (
            kind(stack.enter_context(temporary_computer()), seeded) for kind in [FlowState, FlowStateAtRest, *kinds]
        )
        for peer in peers:
            peer.install(installs)
        for program in [flowstate, *peers]:
            print(f"Filling {program.name}.", file=sys.stderr)
            program.fill()
        at_rest.copy(flowstate)
        os.sync()  # Or the first timed writes wait for the disk to take all of that.

        print(f"{arguments.records:,} records. Medians of {arguments.rounds} calls and {arguments.starts} new windows.")
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()},", end=" ")
        print(f"SQLite {sqlite3.sqlite_version}.\n")
        table = Table(peers)
        compare_calls(table, flowstate, peers, arguments.rounds)
        compare_starts(table, flowstate, at_rest, peers, arguments.starts)
        measure_alone(table, flowstate, arguments.idle)
        larger = FlowState(stack.enter_context(temporary_computer()), notes.seeded(10 * arguments.records))
        compare_sizes(table, flowstate, larger, arguments.rounds)
        print()
        for program in [flowstate, *peers]:
            refused = f" It refused {program.refusals} writes as near repeats, which are not counted."
            print(f"- {program.name}: {program.filled}.{refused if program.refusals else ''}")


if __name__ == "__main__":
    main()
