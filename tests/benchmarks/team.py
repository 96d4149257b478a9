"""Time calls on PostgreSQL, with many projects: python -m tests.benchmarks.team [--records N] [--projects N]"""

import argparse
import random
import sys
import time
from contextlib import closing

from tests.benchmarks.corpus import Corpus
from tests.benchmarks.speed import report
from tests.support import environment
from tests.support.computer import temporary_computer
from tests.support.postgres import Postgres, sql


def time_calls(window, projects, rounds):
    def project():
        return f"Project {chance.randrange(projects)}"

    def write(name):
        window.ok("log_work", project=name, **corpus.record())

    def write_somewhere():
        last.append(project())
        write(last[-1])

    print("| | Median | 95th percentile |\n|---|---|---|")
    corpus, chance, last = Corpus(seed=2), random.Random(2), []
    names = iter(f"Project {number}" for number in range(projects))
    report("First write to a project, which opens a session", lambda: write(next(names)), projects)
    for _ in range(20):  # Until each of the service's threads has its connection.
        window.brief(project())
    report("Write", write_somewhere, rounds)
    for words in (3, 8):
        report(
            f"Search, {words} words",
            lambda n=words: window.ok("search", project=project(), query=corpus.words(n)),
            rounds,
        )
    report("Brief", lambda: window.brief(last[-1]), rounds, between=write_somewhere)
    report("Search of all projects, 3 words", lambda: window.ok("search", query=corpus.words(3)), rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--projects", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--url", help="of a database that tests.benchmarks.seed_team has filled, to use it again")
    arguments = parser.parse_args()

    if arguments.url:
        with temporary_computer() as computer:
            computer.environment["FLOWSTATE_DATABASE_URL"] = arguments.url
            time_calls(computer.window(FLOWSTATE_CALL_TIMEOUT="600"), arguments.projects, arguments.rounds)
        return
    with closing(Postgres(shared_buffers="2GB", max_wal_size="4GB")) as server, temporary_computer() as computer:
        computer.environment["FLOWSTATE_DATABASE_URL"] = url = server.new_database()
        seed = [sys.executable, "-m", "tests.benchmarks.seed_team"]
        computer.run(str(arguments.records), str(arguments.projects), command=seed, cwd=environment.ROOT, timeout=None)
        server.sql("CHECKPOINT")
        ((version, size),) = sql(
            url, "SELECT current_setting('server_version'), pg_size_pretty(pg_database_size(current_database()))"
        )
        print(f"{arguments.records:,} records in {arguments.projects} projects: {size} on PostgreSQL {version}.\n")
        time_calls(window := computer.window(FLOWSTATE_CALL_TIMEOUT="600"), arguments.projects, arguments.rounds)
        start = time.perf_counter()
        window.ok("manage_projects", action="delete", project="Project 0")
        print(f"| Deleting a project with its safety copy, once | {time.perf_counter() - start:.1f} s | |")


if __name__ == "__main__":
    main()
