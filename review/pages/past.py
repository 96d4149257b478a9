"""A project as it was at the end of an earlier day."""

from collections import Counter
from datetime import date, datetime

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from identity.actor import Actor
from memory.models import Kind, Project, Record, Rule
from memory.models.projects import EVERYWHERE
from memory.recall.brief import write_as_of
from memory.recall.past import Past
from memory.text import times
from review.pages.forms import Day, Filter

SHOWN = 5
PAST_SHOWN = 20
PAST_HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.DECISION: "Decisions",
    Kind.LEARNING: "Learnings",
    Kind.CHANGE: "Changes",
}
DAY_IN_VIEW = "day in view"
"""The session's key for the project and the day that were last looked at, while that day is not today."""


class AsOfFilter(Filter):
    as_of = Day(label="As it was on")

    @property
    def day(self) -> date | None:
        day: date | None = self.value("as_of")
        return day

    @property
    def moment(self) -> datetime | None:
        """Return the end of the day."""
        return times.as_of(self.day.isoformat()) if self.day else None


def chosen(request: HttpRequest, project: Project) -> AsOfFilter:
    """Read the day for a tab that can show the past. It is noted for the other tabs, whose own links drop it."""
    then = AsOfFilter(request.GET)
    noted = [project.pk, then.day.isoformat()] if then.day else None
    if request.session.get(DAY_IN_VIEW) != noted:
        request.session[DAY_IN_VIEW] = noted
    return then


def day_in_view(request: HttpRequest, project: Project) -> date | None:
    """Return the day that a project's tabs lead to, or None for today."""
    noted_project, noted_day = request.session.get(DAY_IN_VIEW) or (None, "")
    return AsOfFilter(request.GET).day or (date.fromisoformat(noted_day) if noted_project == project.pk else None)


def overview(request: HttpRequest, project: Project, then: AsOfFilter) -> HttpResponse:
    """Show what was current at the end of the day."""
    assert then.moment
    past = Past(then.moment, [project.pk])
    with_everywhere = past.of([project.pk, *Project.objects.filter(uuid=EVERYWHERE).values_list("pk", flat=True)])
    sections = [
        (kind, heading, past.current(kind, PAST_SHOWN), past.count(kind)) for kind, heading in PAST_HEADINGS.items()
    ]
    context = {
        "project": project,
        "then": then,
        "rules": [rule for rule in with_everywhere.every(Rule) if not rule.removed_at],
        "handoffs": past.waiting_handoffs()[-SHOWN:],
        "sections": sections,
    }
    return render(request, "projects/past.html", context)


def brief(project: Project, size: str, then: AsOfFilter, actor: Actor) -> str:
    assert then.moment
    return write_as_of(project, size, then.moment, actor=actor).text


def counts_by_kind(past: Past) -> Counter[str]:
    """Count all the records that there were, closed and replaced ones too."""
    unchanged = Counter(dict(past.unchanged(Record).values_list("kind").annotate(Count("kind"))))
    return unchanged + Counter(record.kind for record in past.changed(Record))
