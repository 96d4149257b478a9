"""Give a seeded Atlas what years of use leave besides records: calls, sessions, edits, deletes and a full queue."""

import random
import sys
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from flowstate_site.lib import django_setup
from tests.benchmarks.corpus import Corpus


@transaction.atomic
def fill(count):
    from identity.actor import Actor, IdentifiedBy
    from identity.models import Activity, Author
    from memory import journal
    from memory.models import Project, Session
    from memory.work import edits, records
    from review import intake

    atlas, corpus, chance, now = Project.objects.get(), Corpus(seed=4), random.Random(4), timezone.now()
    actors = [Actor(app=f"app {n}", identified_by=IdentifiedBy.SELF_REPORTED, window=str(n)) for n in range(5)]
    authors = [Author.objects.for_actor(actor) for actor in actors]
    Activity.objects.bulk_create(
        Activity(author=chance.choice(authors), window="w", tool="log_work", wrote=n % 2) for n in range(count)
    )
    times = [now - timedelta(hours=n) for n in range(count // 20)]
    ended = {"project": atlas, "ending": "quit", "heard_up_to": 0, "offered": True}
    Session.objects.bulk_create(
        Session(author=chance.choice(authors), opened_at=at, idle_at=at, closed_at=at, **ended) for at in times
    )
    for todo in atlas.records.filter(kind="todo")[: count // 20]:
        edits.update(todo, {"status": "done", "details": corpus.words(24)}, actor=chance.choice(actors))
    for todo in atlas.records.filter(kind="todo").open()[: count // 500]:
        with journal.change(actors[0], project=atlas) as change:
            change.describe_as(todo, "deleted")
            change.delete(todo)
    for _ in range(count // 100):
        intake.log(atlas, records.Draft(**corpus.record()), suggested=True, actor=chance.choice(actors))


if __name__ == "__main__":
    django_setup.set_up_django()
    fill(int(sys.argv[1]))
