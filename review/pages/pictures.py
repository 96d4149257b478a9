"""Where things go in the overview's two small drawings."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Count, F

from identity.actor import Actor
from memory.models import Link, LinkType, Project
from memory.models.links import SHARING
from memory.recall import overview

BAR_STEP, BAR_HEIGHT = 10, 28
NODE_STEP, MOST_NODES = 56, 6


@dataclass(frozen=True)
class Bar:
    day: date
    count: int
    x: int
    height: int

    @property
    def y(self) -> int:
        return BAR_HEIGHT - self.height


@dataclass(frozen=True)
class Neighbour:
    pk: int
    name: str
    relation: str
    is_target: bool
    y: int


def activity(project: Project) -> list[tuple[overview.AppActivity, list[Bar]]]:
    """Return each app's bars, all on one scale. A day with nothing keeps a sliver, to show that it is a day."""
    apps = overview.activity(project)
    peak = max((count for busy in apps for count in busy.days.values()), default=1)

    def bar(place: int, day: date, count: int) -> Bar:
        return Bar(day, count, place * BAR_STEP, max(3, round(BAR_HEIGHT * count / peak)) if count else 1)

    return [(busy, [bar(place, *pair) for place, pair in enumerate(busy.days.items())]) for busy in apps]


def neighbours(project: Project, actor: Actor) -> dict[str, object]:
    links = Link.objects.visible_to(actor).live().touching(project).filter(link_type__in=SHARING)
    columns = ("project", "project__name", "to_project", "to_project__name", "link_type")
    pairs = list(
        links.exclude(project=F("to_project"))
        .values_list(*columns)
        .annotate(count=Count("pk"))
        .order_by("-count", *columns)
    )
    nodes = []
    for place, (source, source_name, target, target_name, link_type, _) in enumerate(pairs[:MOST_NODES]):
        verb = LinkType(link_type).label.lower()
        y = place * NODE_STEP + NODE_STEP // 2
        if source == project.pk:
            nodes.append(Neighbour(target, target_name, f"this {verb} it", is_target=True, y=y))
        else:
            nodes.append(Neighbour(source, source_name, f"{verb} this", is_target=False, y=y))
    height = len(nodes) * NODE_STEP
    return {"nodes": nodes, "height": height, "middle": height // 2, "more": len(pairs) - len(nodes)}
