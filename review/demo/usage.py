"""Two weeks of use for the demo's project. The texts that are counted are real briefs and real answers of the hooks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from identity.actor import Actor
from memory.guards.stops import Stop, digest
from memory.models import Kind, Project, Reason, Record, Rule
from memory.recall import unasked
from memory.work import mutes, stopped_calls, usage_log
from memory.work.usage_log import Given
from review import briefing

DAYS = 13
FILES = ("tracking/Altimeter.kt", "tracking/Notification.kt")
FAILURE = "Error: recording drains the battery in four hours"


def fill(project: Project, apps: Sequence[Actor], owner: Actor) -> None:
    texts = list(_texts(project, apps[0]))
    created = {record.reference: record.created_at for record in Record.objects.all()}
    given = []
    for day in range(DAYS):
        at = timezone.now() - timedelta(days=day)
        for place, app in enumerate(apps, start=1):
            # The first app is at work every day, and the others less often. A brief comes more often than the rest.
            for text in (text for rank, text in enumerate(texts, start=1) if day % (place * rank) == 0):
                known = [reference for reference in text.references if created[reference] <= at]
                given.append(replace(text, actor=app, at=at, references=known))
    usage_log.count(given)
    stopped_calls.save(list(_stops(project, apps)))
    mutes.mute(project.records.get(kind=Kind.LEARNING, number=1), project, FILES[1], actor=owner)


def _stops(project: Project, apps: Sequence[Actor]) -> Iterator[Stop]:
    for hours, (app, rule) in enumerate(zip(apps, Rule.objects.guarded().order_by("pk"), strict=False), start=1):
        pattern = (rule.guard.commands + rule.guard.paths)[0]
        yield Stop((timezone.now() - timedelta(hours=hours)).timestamp(), app.app, rule.pk, project.pk, digest(pattern))


def _texts(project: Project, app: Actor) -> Iterator[Given]:
    def given(reason: Reason, text: str, keys: list[int], file: str = "") -> Given:
        references = [record.reference for record in Record.objects.filter(pk__in=keys)]
        return Given(app, project, reason, len(text.encode()), references, dict.fromkeys(references, file))

    brief = briefing.render(project, "standard", actor=app)
    yield Given(app, project, Reason.BRIEF, len(brief.text.encode()), brief.quoted)
    for file in FILES:
        found = unasked.for_files(project, [file], actor=app, told=())
        yield given(Reason.FILE, found.text, found.records, file)
    yield given(Reason.ERROR, *unasked.for_failure(project, "./gradlew test", FAILURE, actor=app, told=()))
