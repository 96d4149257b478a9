"""Fill the project Atlas, through the same function that log_work calls. Run by the benchmarks, in their home."""

import sys

from django.db import transaction

from flowstate_site.runtime import management
from tests.benchmarks.corpus import Corpus

CHUNK = 1000


def main(count):
    management.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.safekeeping import database
    from memory.work import projects, records

    database.prepare()
    actor, corpus = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED), Corpus()
    atlas = projects.create("Atlas", actor=actor).row
    for start in range(0, count, CHUNK):
        with transaction.atomic():
            for _ in range(min(CHUNK, count - start)):
                records.log(atlas, records.Draft(**corpus.record()), actor=actor)


if __name__ == "__main__":
    main(int(sys.argv[1]))
