"""Time each list page, over HTTP, in a temporary home: python -m tests.benchmarks.pages [--records N]"""

import argparse
import sys
import tempfile
from pathlib import Path

import httpx2

from tests.benchmarks.corpus import Corpus
from tests.benchmarks.speed import report
from tests.support import environment
from tests.support.computer import Computer

PAGES = {
    "Inbox": "/",
    "Projects": "/projects/",
    "Overview": "/projects/1/",
    "Records": "/projects/1/records/",
    "Search, 3 words": "/search/?q={words}",
    "History": "/projects/1/history/",
    "History, one app's edits": "/projects/1/history/?app=app+1&type=records&order=oldest",
    "History, no match": "/projects/1/history/?type=links",
    "History, by a word": "/projects/1/history/?q={word}",
    "Todos": "/projects/1/todos/",
    "A record": "/records/todo/1/",
    "Who did what": "/who/",
    "Who did what, filtered": "/who/?app=seed&project=1&since=2020-01-01",
    "Apps": "/apps/",
    "Admin, records": "/admin/memory/record/",
    "Admin, journal": "/admin/memory/change/",
}


def time_pages(computer, rounds):
    served, corpus = computer.serve(), Corpus(seed=5)
    with httpx2.Client(base_url=served.pages, follow_redirects=True, timeout=60) as browser:
        browser.get(computer.owners_link(served))
        print("| | Median | 95th percentile |\n|---|---|---|")
        for name, path in PAGES.items():

            def load(path=path):
                browser.get(path.format(words=corpus.words(3), word=corpus.words(1))).raise_for_status()

            load()
            report(name, load, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        computer = Computer(Path(home).resolve())
        try:
            for seed in ("seed", "seed_traffic"):
                command = [sys.executable, "-m", f"tests.benchmarks.{seed}"]
                computer.run(str(arguments.records), command=command, cwd=environment.ROOT, timeout=None)
            time_pages(computer, arguments.rounds)
        finally:
            computer.shut_down()


if __name__ == "__main__":
    main()
