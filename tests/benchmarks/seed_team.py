"""Fill many projects in turn, so that their rows lie mixed as a team's do."""

import sys

from django.db import connection, transaction

from flowstate_site.lib import django_setup
from tests.benchmarks.corpus import Corpus


def main(count, how_many):
    django_setup.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.db import database
    from memory.work import projects, records
    from tests.benchmarks import in_bulk

    database.prepare()
    actor, corpus = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED), Corpus()
    homes = [projects.create(f"Project {number}", actor=actor).row for number in range(how_many)]
    with transaction.atomic():
        first = [
            records.log(home, records.Draft(**corpus.record() | {"component": f"Part {n}"}), actor=actor)
            for home in homes
            for n in range(12)
        ]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_get_indexdef('memory_search_words'::regclass)")
        (making_the_index,) = cursor.fetchone()
        cursor.execute("DROP INDEX memory_search_words")
    in_bulk.add(corpus, count - len(first), homes)
    with connection.cursor() as cursor:
        cursor.execute("SET maintenance_work_mem = '1GB'")
        cursor.execute(making_the_index)
        cursor.execute("VACUUM ANALYZE")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
