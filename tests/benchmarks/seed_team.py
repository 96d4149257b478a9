"""Fill many projects in turn, so that their rows lie mixed as a team's do. Each record has its change in the journal.

In bulk, since a million writes one by one would take hours.
"""

import sys
from uuid import uuid4

from django.db import connection, transaction

from flowstate_site.runtime import management
from tests.benchmarks.corpus import Corpus

CHUNK = 5_000


def main(count, how_many):
    management.set_up_django()
    from identity.actor import Actor, IdentifiedBy
    from memory.models import Component, Record, RowChange, snapshots
    from memory.recall import index
    from memory.safekeeping import bulk, database, numbers
    from memory.work import projects, records

    database.prepare()
    actor, corpus = Actor(app="seed", identified_by=IdentifiedBy.SELF_REPORTED), Corpus()
    homes = [projects.create(f"Project {number}", actor=actor).row for number in range(how_many)]
    with transaction.atomic():
        first = [
            records.log(home, records.Draft(**corpus.record() | {"component": f"Part {n}"}), actor=actor)
            for home in homes
            for n in range(12)
        ]
    patterns, change = {saved.row.kind: saved.row for saved in first}, first[0].receipt.change
    parts = {(each.project_id, each.name): each for each in Component.objects.all()}
    entry = RowChange.objects.filter(model="memory.record").first()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_get_indexdef('memory_search_words'::regclass)")
        (making_the_index,) = cursor.fetchone()
        cursor.execute("DROP INDEX memory_search_words")
    for start in range(len(first), count, CHUNK):
        drafts = [corpus.record() for _ in range(min(CHUNK, count - start))]
        with transaction.atomic():
            free = {kind: numbers.take(kind, sum(each["kind"] == kind for each in drafts))[::-1] for kind in patterns}
            rows = []
            for place, draft in enumerate(drafts, start):
                part = parts[homes[place % how_many].pk, draft.pop("component")]
                own = {"id": None, "uuid": uuid4(), "number": free[draft["kind"]].pop(), "project_id": part.project_id}
                rows.append(bulk.like(patterns[draft["kind"]], component_id=part.pk, **own | draft))
                Record.component.field.set_cached_value(rows[-1], part)
            bulk.insert(rows)
            index.follow_new(rows)
            about = [{"record_type": row.kind, "record_id": row.number, "project_id": row.project_id} for row in rows]
            bulk.insert(changes := [bulk.like(change, id=None, code=uuid4().hex[:12], **each) for each in about])
            bulk.insert(
                [
                    bulk.like(
                        entry,
                        id=None,
                        change_id=made.pk,
                        key=row.pk,
                        subject=row.uuid,
                        after=snapshots.take(row),
                        **each,
                    )
                    for row, made, each in zip(rows, changes, about, strict=True)
                ]
            )
    with connection.cursor() as cursor:
        cursor.execute("SET maintenance_work_mem = '1GB'")
        cursor.execute(making_the_index)
        cursor.execute("VACUUM ANALYZE")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
