"""Fill the project Atlas or, given a kind, one that holds only that kind. Run by the benchmarks, in their home."""

import sys

from django.db import transaction

from flowstate_site.lib import django_setup
from tests.benchmarks.corpus import Corpus
from tests.support import environment

ONE_BY_ONE = 10_000
"""The rest is added in bulk."""
CHUNK = 1000


def fill(computer, count, *kind):
    command = [sys.executable, "-m", "tests.benchmarks.seed"]
    computer.run(str(count), *kind, command=command, cwd=environment.ROOT, timeout=None)


def main(count, kind=None):
    django_setup.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.db import database
    from memory.work import projects, records
    from tests.benchmarks import in_bulk

    database.prepare()
    actor, corpus = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED), Corpus()
    only = {"kind": kind} if kind else {}
    project = projects.create(f"{kind.capitalize()}s" if kind else "Atlas", actor=actor).row
    singly = count if kind else min(count, ONE_BY_ONE)
    for start in range(0, singly, CHUNK):
        with transaction.atomic():
            for _ in range(min(CHUNK, singly - start)):
                records.log(project, records.Draft(**corpus.record() | only), actor=actor)
    in_bulk.add(corpus, count - singly, [project])


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
