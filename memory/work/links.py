"""Links between projects, components, records and URLs. A removed link is kept, marked as removed."""

from urllib.parse import urlsplit

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Component, Event, Kind, Link, LinkType, Project, Record
from memory.models.links import End, LinkQuerySet
from memory.models.records import short_name

ALLOWED_ENDS: dict[str, tuple[list[str], list[str]]] = {
    LinkType.SUPERSEDES: ([Kind.DECISION], [Kind.DECISION]),
    LinkType.SUBTASK_OF: ([Kind.TODO], [Kind.TODO]),
    LinkType.BLOCKS: ([Kind.TODO, Kind.PROBLEM], [Kind.TODO]),
    LinkType.ABOUT: (Kind.values, ["component"]),
}
"""These link types go only from and to the record types listed. The other link types take any."""


def add(
    project: Project, source: End, link_type: str, target: End | str, *, note: str = "", actor: Actor
) -> Saved[Link]:
    """Link to a row or a URL. If that link exists, it comes back without a receipt."""
    with journal.change(actor, project=project) as change:
        link = write(change, source, link_type, target, note=note)
        change.describe_as(link, Event.LINK_ADDED)
    return Saved(link, change.receipt)


def write(change: OpenChange, source: End, link_type: str, target: End | str, *, note: str = "") -> Link:
    locks.hold_projects(source.project_pk, None if isinstance(target, str) else target.project_pk)
    if existing := Link.objects.live().filter(key=key(source, link_type, target)).first():
        if note:
            change.update(existing, note=note)
        return existing
    link = Link(
        link_type=link_type,
        key=key(source, link_type, target),
        note=note,
        author=change.entry.author,
        project_id=source.project_pk,
        from_component=source if isinstance(source, Component) else None,
        from_record=source if isinstance(source, Record) else None,
    )
    if isinstance(target, str):
        link.url = _checked_url(target)
    else:
        link.to_project_id = target.project_pk
        link.to_component = target if isinstance(target, Component) else None
        link.to_record = target if isinstance(target, Record) else None
        _check_ends(link, source, target)
    if link.link_type == LinkType.SUPERSEDES and link.to_record:
        _make_room_for_successor(change, link.to_record)
        change.update(link.to_record, replaced_by=link.from_record)
    return change.create(link)


def remove(project: Project, link: Link, *, actor: Actor) -> Saved[Link]:
    with journal.change(actor, project=project) as change:
        retire(change, Link.objects.filter(pk=link.pk))
        link.refresh_from_db(fields=["removed_at"])
    return Saved(link, change.receipt)


def retire(change: OpenChange, chosen: LinkQuerySet) -> list[Link]:
    """Mark the chosen links that are live as removed, and return them."""
    live = list(chosen.live())
    if live:
        change.describe_as(live[0], Event.LINK_REMOVED)
    for link in live:
        end_effects(change, link)
        change.update(link, removed_at=change.entry.recorded_at)
    return live


def end_effects(change: OpenChange, link: Link) -> None:
    """Make a replaced decision current again, as the link that replaced it goes."""
    older = link.to_record if link.link_type == LinkType.SUPERSEDES and link.removed_at is None else None
    if older and older.replaced_by_id == link.from_record_id:
        change.update(older, replaced_by=None)


def find(source: End, link_type: str | None, target: End | str) -> Link:
    """Return the one live link between two ends, of any type if none is given."""
    keys = [key(source, candidate, target) for candidate in ([link_type] if link_type else LinkType.values)]
    found = list(Link.objects.live().filter(key__in=keys).order_by("pk"))
    if len(found) > 1:
        ids = [link.pk for link in found]
        raise Refusal("ambiguous", "Several links join these two.", "Give link_type or link_id.", link_ids=ids)
    if not found:
        raise Refusal("link_not_found", "There is no such link.", "See which there are with the list action.")
    return found[0]


def key(source: End, link_type: str, target: End | str) -> str:
    ends = [source.reference, target.strip() if isinstance(target, str) else target.reference]
    return " ".join([link_type, *(sorted(ends) if link_type == LinkType.SAME_AS else ends)])


def allows_ends(link_type: str, source_type: str, target_type: str) -> bool:
    sources, targets = ALLOWED_ENDS.get(link_type, ([source_type], [target_type]))
    return source_type in sources and target_type in targets


def url_kind(url: str) -> str:
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return {"github.com": "github", "linear.app": "linear"}.get(host, "other")


def is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc and parts.port != 0
    except ValueError:
        return False
    return bool(is_plain) and url.isprintable() and " " not in url


def _checked_url(url: str) -> str:
    url = url.strip()
    if not is_plain_url(url):
        raise Refusal("bad_url", "A link takes an http or https URL with no user name or password.", "Correct it.")
    return url


def _check_ends(link: Link, source: End, target: End) -> None:
    if source == target:
        raise Refusal("self_link", f"{source.reference} cannot be linked to itself.", "Name another.")
    if not allows_ends(link.link_type, source.record_type, target.record_type):
        sources, targets = ALLOWED_ENDS[link.link_type]
        message = f"A {link.link_type} link goes from a {' or '.join(sources)} to a {targets[0]}."
        raise Refusal("bad_link_type", message, "Name such ends, or use another link type.")
    if link.link_type in (LinkType.SUPERSEDES, LinkType.SUBTASK_OF) and link.project_id != link.to_project_id:
        message = f"{target.reference} is in another project, and a {link.link_type} link stays within one."
        raise Refusal("project_mismatch", message, "Check the id.")
    if link.closes_cycle() or _replaces_its_own_successor(link):
        message = f"{target.reference} already leads to {source.reference}, so this would close a cycle."
        raise Refusal("cycle", message, "Remove one of the links between them first.")
    parents = Link.objects.live().filter(link_type=LinkType.SUBTASK_OF, from_record=link.from_record)
    if link.link_type == LinkType.SUBTASK_OF and (parent := parents.first()):
        raise Refusal("bad_request", f"{source.reference} already has a parent.", f"Remove {parent.reference} first.")


def _replaces_its_own_successor(link: Link) -> bool:
    """Catch the cycle that links do not show: the loser of a disagreement has a successor but no link."""
    is_replacement = link.link_type == LinkType.SUPERSEDES
    return is_replacement and bool(Record(pk=link.to_record_id, replaced_by_id=link.from_record_id).obstacle())


def _make_room_for_successor(change: OpenChange, older: Record) -> None:
    older.refresh_from_db(fields=["replaced_by"])
    if newer := older.replaced_by:
        name = short_name(newer.kind, newer.number)
        raise Refusal(
            "already_replaced",
            f"D{older.number} was already replaced by {name}. Nothing was saved.",
            f'Read that with search(query="{name}"), and replace it instead if you still mean to.',
            replaced_by=newer.number,
        )
    # A partial undo can leave a link whose decision is current again.
    for leftover in older.links_in.live().filter(link_type=LinkType.SUPERSEDES):
        change.update(leftover, removed_at=change.entry.recorded_at)
