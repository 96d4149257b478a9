from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import popups
from flowstate_site.mcp.actions import common
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, review_rows, rows
from memory.models import Component, Kind, Link, LinkType, Project, Record
from memory.models.links import End
from memory.recall import lookup
from memory.text import evidence as snippets
from memory.text import limits
from memory.work import components, links
from review import conflicts, intake
from review.queue import Queued

Type = Annotated[LinkType | None, Arg(notes="Default: uses, or url.", invalid="bad_link_type")]
EndType = Annotated[str, Arg(choices=("project", "component", *Kind.values), invalid="bad_type")]
RecordKind = Annotated[Kind, Arg(invalid="bad_type")]
Url = Annotated[str, Arg(notes="An issue or any page.", limit=limits.URL)]

manage_links = Tool(
    "manage_links",
    "Links",
    "Link from a project, its `component` or a record (item_type, item_id) to a target or url. A change logged "
    "on a component alerts every linked project.",
)


class Endpoint(NamedTuple):
    """One end of a link, as the caller described it."""

    project: Project | None
    component: str
    record_type: str
    record_id: int | None


@manage_links.action("list", effect=Effect.READ, self_evident=True)
def list_links(
    call: Call,
    project: Project,
    link_type: Type = None,
    component: str = "",
    item_type: EndType = "",
    item_id: int | None = None,
    include_removed: bool = False,
    offset: int = 0,
) -> Reply:
    """Links in and out."""
    end = _source(call, Endpoint(project, component, item_type, item_id))
    chosen = Link.objects.visible_to(call.actor).touching(end)
    chosen = chosen if include_removed else chosen.live()
    chosen = chosen.filter(**common.given(link_type=link_type)).for_display().order_by("-pk")
    return Reply({**answers.paginate(call, chosen, rows.link, offset=offset, key="links"), "project": project.name})


@manage_links.action("add", effect=Effect.ADDITIVE)
def add(
    call: Call,
    project: Project,
    link_type: Type = None,
    component: str = "",
    item_type: EndType = "",
    item_id: int | None = None,
    target_project: Project | None = None,
    target_component: str = "",
    target_type: EndType = "",
    target_id: int | None = None,
    url: Url = "",
    note: Annotated[str, Arg(limit=limits.NOTE)] = "",
) -> Reply:
    """supersedes goes from new to old, blocks from the blocker."""
    if item_id:
        call.refuse_unused("component", because="The link starts at `item_id`")
    if url:
        call.refuse_unused("target_id", "target_component", "target_project", because="The link leads to `url`")
    elif target_id:
        call.refuse_unused("target_component", because="The link leads to `target_id`")
    link_type = link_type or (LinkType.URL if url else LinkType.USES)
    source = _source(call, Endpoint(project, component, item_type, item_id), link_type)
    target = _target(call, project, Endpoint(target_project, target_component, target_type, target_id), url, link_type)
    result = intake.link(project, source, link_type, target, note=note, actor=call.actor)
    if isinstance(result, Queued):
        return common.held(result)
    saved, reconciled = result
    is_new = saved.receipt is not None and saved.row.created_at == saved.receipt.change.happened_at
    body = {"link": rows.link(saved.row), **({} if is_new else {"existing": True})}
    return Reply(body | review_rows.reconciled(reconciled), saved.receipt)


@manage_links.action("remove", effect=Effect.ADDITIVE)
def remove(
    call: Call,
    project: Project,
    link_id: int | None = None,
    link_type: Type = None,
    component: str = "",
    item_type: EndType = "",
    item_id: int | None = None,
    target_project: Project | None = None,
    target_component: str = "",
    target_type: EndType = "",
    target_id: int | None = None,
    url: Url = "",
) -> Reply:
    """Name a link_id, or both ends."""
    if link_id:
        link = lookup.one(Link, project, link_id, call.actor)
    else:
        source = _source(call, Endpoint(project, component, item_type, item_id), link_type)
        target = Endpoint(target_project, target_component, target_type, target_id)
        link = links.find(source, link_type, _target(call, project, target, url, link_type))
    result = intake.unlink(project, link, actor=call.actor)
    if isinstance(result, Queued):
        return popups.request(call, result)
    saved, reconciled = result
    outcome = {"link": rows.link(saved.row)} if saved.receipt else {"already_removed": True}
    return Reply({"removed": link.pk, **outcome, **review_rows.reconciled(reconciled)}, saved.receipt)


@manage_links.action("flag_conflict", effect=Effect.ADDITIVE)
def flag_conflict(
    call: Call,
    project: Project,
    item_id: Annotated[int, Arg(missing="id_required")],
    target_id: Annotated[int, Arg(missing="target_required")],
    topic: Annotated[str, Arg(limit=limits.TOPIC, missing="topic_required")],
    item_type: RecordKind = Kind.DECISION,
    target_type: RecordKind = Kind.DECISION,
    evidence: common.Evidence = (),
    target_evidence: Annotated[
        Sequence[str], replace(common.EVIDENCE, about="", notes="Written like `evidence`, for the other record.")
    ] = (),
) -> Reply:
    """Two records disagree: the user settles it."""
    first = lookup.record(project, item_type, item_id, call.actor), snippets.parse(evidence)
    second = (
        lookup.record(project, target_type, target_id, call.actor),
        snippets.parse(target_evidence, "target_evidence"),
    )
    queued = conflicts.flag([first, second], topic, actor=call.actor)
    conflicts.reconcile(project)  # The flagged pair may be one that the user is being asked whether to reopen.
    body = {"flagged": queued.item.pk, **review_rows.cards([queued.item], call.actor)}
    note = "Show the user the card. Until they choose, neither side is settled, and their own words stay in force."
    return Reply({**body, "note": note, **review_rows.guidance(queued.item)}, queued.receipt)


def _source(call: Call, endpoint: Endpoint, link_type: LinkType | None = None) -> End:
    assert endpoint.project
    allowed, _ = links.ALLOWED_ENDS.get(link_type or "", ([], []))
    return _end(call, endpoint, endpoint.project, "item", allowed) or endpoint.project


def _target(call: Call, project: Project, endpoint: Endpoint, url: str, link_type: LinkType | None) -> End | str:
    if url and link_type not in (None, LinkType.URL):
        raise Refusal("bad_link_type", f"A {link_type} link cannot lead to a URL.", "Leave link_type out.")
    if link_type == LinkType.URL and not url:
        raise Refusal("url_required", "A url link needs `url`.", "Call again with it.")
    _, allowed = links.ALLOWED_ENDS.get(link_type or "", ([], []))
    if target := url or _end(call, endpoint, project, "target", allowed) or endpoint.project:
        return target
    next_step = "Give target_project, target_component, target_id or url."
    raise Refusal("target_required", "Nothing was named to link to.", next_step)


def _end(call: Call, endpoint: Endpoint, home: Project, argument: str, allowed_types: list[str]) -> End | None:
    """Return the record or component that was named, if any. Its type may be left out if the link type implies it."""
    if endpoint.record_id:
        record_type = endpoint.record_type or (allowed_types[0] if 0 < len(allowed_types) <= 2 else "")
        if not record_type:
            raise Refusal("record_required", f"{argument}_id needs {argument}_type.", "Say what it is the id of.")
        found = lookup.find(endpoint.project, record_type, endpoint.record_id, call.actor)
        assert isinstance(found, Project | Component | Record)
        return found
    if endpoint.component:
        return components.find_by_name(endpoint.project or home, endpoint.component)
    if endpoint.record_type not in ("", "project"):
        raise Refusal("id_required", f"{argument}_type needs {argument}_id.", f"Say which {endpoint.record_type}.")
    return None
