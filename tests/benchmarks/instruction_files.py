"""What the lines of an imported AGENTS.md add to a brief. It runs in a temporary home, and times in one process."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from flowstate_site.lib import django_setup
from tests.support import environment

ROUNDS = 60
APPS = ("claude-ai", "cursor-vscode")
"""The first loads no file, and the second all of an AGENTS.md."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--lines", type=int, default=2_000)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        measure(flags.inside, flags.lines)
        return
    with tempfile.TemporaryDirectory() as home:
        for arguments in (
            ["tests.benchmarks.seed", flags.records - flags.lines],
            [__spec__.name, "--lines", flags.lines, "--inside", Path(home, "atlas")],
        ):
            command = [sys.executable, "-m", *map(str, arguments)]
            subprocess.run(command, env=environment.isolated(Path(home)), cwd=environment.ROOT, check=True)


def measure(folder, count):
    django_setup.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.db import database
    from memory.models import Project, Record
    from memory.work import folders, records
    from tests.benchmarks.corpus import Corpus

    database.prepare()
    project = Project.objects.get(name="Atlas")
    actor = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED, on_this_computer=True)
    folder.mkdir()
    folders.bind(project, str(folder), actor=actor)
    report("No such lines", project, folder)

    corpus, first = Corpus(), Record.objects.latest("pk").pk + 1
    for number in range(count):
        draft = records.Draft(kind="learning", summary=f"{corpus.record()['summary']} {number}")
        records.log(project, draft, actor=actor)
    imported = Record.objects.filter(pk__gte=first)
    imported.update(instruction_files=["AGENTS.md"])
    (folder / "AGENTS.md").write_text("".join(f"- {record.summary}\n" for record in imported))
    report(f"{count:,} lines", project, folder)


def report(title, project, folder):
    from identity.actor import Actor, IdentifiedBy
    from review import briefing
    from tests.benchmarks.corpus import Corpus

    for focus in ("", " ".join(Corpus().record()["summary"].split()[:8])):
        taken = {app: [] for app in APPS}
        for _ in range(ROUNDS):
            for app in APPS:
                actor = Actor(
                    app=app, identified_by=IdentifiedBy.SELF_REPORTED, on_this_computer=True, folder=str(folder)
                )
                start = time.process_time()
                briefing.render(project, "standard", actor=actor, focus=focus)
                taken[app].append(1000 * (time.process_time() - start))
        for app, times in taken.items():
            sort = "with a focus" if focus else "plain"
            print(f"{title}, {sort}, {app}: median {statistics.median(times):.1f} ms, first {times[0]:.0f} ms")


if __name__ == "__main__":
    main()
