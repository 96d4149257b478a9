"""Time `flowstate learn` in a temporary home, and what its commits cost a brief, a search and the hooks afterwards."""

import argparse
import statistics
import subprocess
import sys
import time

from flowstate_site.lib import django_setup
from tests.benchmarks.corpus import Corpus
from tests.benchmarks.importing import measure
from tests.support import environment, git
from tests.support.computer import temporary_computer

ROUNDS = 100
FILES = 2_000


def write_history(folder, count):
    """Each commit has a subject, a body of 60 words and three files. One file is in every tenth."""
    corpus = Corpus(seed=2)

    def files(number):
        others = (f"src/part{at % 40}/file{at}.py" for at in corpus.chance.sample(range(FILES), 3))
        return ("src/core.py", *others)[bool(number % 10) :][:3]

    messages = (f"{corpus.words(8)} {number}\n\n{corpus.words(60)}" for number in range(count))
    commits = [git.Made(text, files(at), days_ago=(count - at) / 10) for at, text in enumerate(messages)]
    git.add_history(git.empty_repository(folder), commits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--records", type=int, default=10_000, help="how many the project has logged before")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        time_reads()
        return
    with temporary_computer() as computer:

        def run(*arguments):
            command = [sys.executable, "-m", *map(str, arguments)]
            subprocess.run(command, env=computer.environment, cwd=environment.ROOT, check=True)

        write_history(computer.home / "atlas", flags.commits)
        run("tests.benchmarks.seed", flags.records)
        computer.run("projects", "bind", "Atlas", computer.home / "atlas")
        print("Before:", flush=True)
        run(__spec__.name, "--inside")
        window = computer.window()
        window.create_project("Borealis")
        print(f"| {flags.commits:,} commits | Time | Peak memory | An app's write meanwhile: median, longest |")
        measure(computer, "`learn`", window, "learn", "--project", "Atlas")
        assert window.ok("search", project="Atlas")["total"] == flags.records + flags.commits
        measure(computer, "`learn` again", window, "learn", "--project", "Atlas")
        print("After:", flush=True)
        run(__spec__.name, "--inside")


def time_reads():
    """Time the reads within this process, by its CPU time."""
    django_setup.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.db import database
    from memory.models import Project
    from memory.recall import search
    from memory.recall.unasked import occasions
    from review import briefing

    database.prepare()
    project = Project.objects.get(name="Atlas")
    actor = Actor(app="claude-code", identified_by=IdentifiedBy.SELF_REPORTED, on_this_computer=True)
    reads = {
        "Brief": lambda words: briefing.render(project, "standard", actor=actor),
        "Brief with a focus": lambda words: briefing.render(project, "standard", actor=actor, focus=words),
        "Search": lambda words: search.by_query(search.Scope(actor, project), words, limit=10),
        "Prompt hook": lambda words: occasions.for_prompt(project, words, actor=actor, told=(), is_first_task=True),
        "File hook": lambda words: occasions.for_files(project, ["src/core.py"], actor=actor, told=()),
    }
    for name, read in reads.items():
        corpus, taken = Corpus(seed=3), []
        for _ in range(ROUNDS):
            words, start = corpus.words(8), time.process_time()
            read(words)
            taken.append(1000 * (time.process_time() - start))
        print(f"| {name} | {statistics.median(taken):.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
