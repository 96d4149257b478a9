"""Fill the project Atlas or, given a kind, one that holds only that kind. Run by the benchmarks, in their home."""

import sys

from django.db import transaction

from flowstate_site.runtime import management
from tests.benchmarks.corpus import Corpus

CHUNK = 1000


def main(count, kind=None):
    management.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.safekeeping import database
    from memory.work import projects, records

    database.prepare()
    actor, corpus = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED), Corpus()
    only = {"kind": kind} if kind else {}
    project = projects.create(f"{kind.capitalize()}s" if kind else "Atlas", actor=actor).row
    for start in range(0, count, CHUNK):
        with transaction.atomic():
            for _ in range(min(CHUNK, count - start)):
                records.log(project, records.Draft(**corpus.record() | only), actor=actor)


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
