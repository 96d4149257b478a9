"""Time what an app waits for, over stdio, in a temporary home: python -m tests.benchmarks.speed [--records N]"""

import argparse
import os
import platform
import sqlite3
import statistics
import time

import psutil

from tests.benchmarks import meaning, seed
from tests.benchmarks.corpus import Corpus
from tests.support.computer import eventually, temporary_computer


def report(name, work, rounds, between=lambda: None):
    times = []
    for _ in range(rounds):
        between()
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"| {name} | {statistics.median(times):.1f} ms | {p95:.1f} ms |", flush=True)


def megabytes(pid):
    return f"{psutil.Process(pid).memory_info().rss / 1e6:.0f} MB"


def time_calls(window, rounds):
    def write():
        window.ok("log_work", project="Atlas", **corpus.record())

    corpus = Corpus(seed=2)
    window.suggest("learning", corpus.words(10))
    # So that the brief has something in each of its optional parts.
    window.links("add", target_project=window.create_project("Borealis"))
    window.ok("manage_handoffs", action="leave", project="Atlas", where_i_was=corpus.words(30))
    window.todos("claim", window.todos("add", title="Pressing", priority="critical", blocked_by=[1])["id"])
    for _ in range(20):  # Until each of the service's threads has its connection.
        window.brief()
    report("Write", write, rounds)
    report("Search, 3 words", lambda: window.ok("search", project="Atlas", query=corpus.words(3)), rounds)
    report("Search, 8 words", lambda: window.ok("search", project="Atlas", query=corpus.words(8)), rounds)
    report("Brief", window.brief, rounds, between=write)
    report("Brief, deep", lambda: window.brief(size="deep"), rounds, between=write)
    report("Brief with a focus of 8 words", lambda: window.brief(focus=corpus.words(8)), rounds, between=write)
    report("Next todos", lambda: window.todos("next"), rounds)
    report("List of todos", lambda: window.todos("list"), rounds)
    report("Who did what", lambda: window.history("who"), rounds)


def time_decisions(window, rounds):
    def decide(summary):
        return window.ok("log_work", project="Decisions", kind="decision", summary=summary, details=corpus.words(24))

    def clash():
        assert decide(f"Use Kafka for {summaries.pop()}")["possible_conflicts"]

    corpus = Corpus(seed=3)
    summaries = [f"{corpus.words(8)} first{number} second{number}" for number in range(rounds)]
    fresh = iter(summaries)
    report("Decision with its conflict check", lambda: decide(f"Use Redis for {next(fresh)}"), rounds)
    report("Decision that is flagged and queued", clash, rounds)


def time_meaning(computer, window, model, rounds):
    def search(words):
        return window.ok("search", project="Atlas", query=corpus.words(words))

    corpus, start = Corpus(seed=4), time.perf_counter()
    meaning.enable(computer, model)
    print(f"| Indexing for meaning, once | {time.perf_counter() - start:.0f} s | |", flush=True)
    eventually(lambda: search(3)["mode"] != "keywords", "the model to load")
    report("Search with meaning, 8 words", lambda: search(8), rounds)
    report("Write, with meaning on", lambda: window.ok("log_work", project="Atlas", **corpus.record()), rounds)
    print(f"| Memory of the service with the model | {megabytes(computer.status()['pid'])} | |")
    computer.run("meaning", "disable")


def time_starts(computer, window):
    def first_answer(**variables):
        opened = computer.window(**variables)
        opened.brief()
        opened.process.stdin.close()

    report("New window to its first brief, service up", first_answer, 30)
    report("`flowstate brief`, service up", lambda: computer.run("brief", "Atlas"), 30)
    print(f"| Memory of a window | {megabytes(window.process.pid)} | |")
    print(f"| Memory of the service | {megabytes(computer.status()['pid'])} | |")
    report("New window to its first brief, service off", lambda: first_answer(FLOWSTATE_SERVICE="off"), 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--calls-only", action="store_true", help="stop after the everyday calls")
    meaning.add_argument(parser)
    arguments = parser.parse_args()

    with temporary_computer() as computer:
        seed.fill(computer, arguments.records)
        print(f"{arguments.records:,} records in one project. {os.cpu_count()} cores, {platform.machine()},")
        print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}.\n")
        print("| | Median | 95th percentile |\n|---|---|---|")
        window = computer.window()
        time_calls(window, arguments.rounds)
        if arguments.calls_only:
            return
        time_starts(computer, window)
        if arguments.meaning:
            time_meaning(computer, window, arguments.meaning, arguments.rounds)
        seed.fill(computer, arguments.records, "decision")
        time_decisions(window, arguments.rounds)


if __name__ == "__main__":
    main()
