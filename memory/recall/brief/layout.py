"""What goes into a brief, and into what stands in for one when there is no project."""

from collections.abc import Callable, Sequence
from datetime import datetime

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import Project
from memory.models.projects import EVERYWHERE
from memory.recall.brief import choice, commits, queries, records, sections, status
from memory.recall.brief.choice import Choice
from memory.recall.brief.fitting import ROOM_BESIDE_RULES, Brief, fit
from memory.recall.brief.parts import Conflicts, Parts
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sizes import SIZES, Size
from memory.recall.brief.status import Visit
from memory.recall.brief.trimming import Item, Section
from memory.recall.instructions.lines import NOTHING, Loaded
from memory.recall.muted import Muted
from memory.recall.past import Past
from memory.text import limits, times
from memory.text.limits import one_line
from memory.text.quoting import Line, fenced, flat

# Leaves room for a notice that travels in the same answer.
MAX_BYTES = limits.ANSWER_BYTES - 1_000


def fits_an_answer(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def write(
    project: Project,
    size_name: str,
    *,
    actor: Actor,
    focus: str = "",
    visit: Visit | None = None,
    status_lines: Sequence[str] = (),
    queue_lines: Sequence[str] = (),
    last_session: str = "",
    captured: Sequence[Section] = (),
    notices: Sequence[str] = (),
    loaded: Loaded = NOTHING,
    fits: Callable[[str], bool] = fits_an_answer,
) -> Brief:
    """Write the brief. The project must come from `visible_to(actor)`. Hard rules stay whole even if nothing `fits`.

    `notices`, `status_lines` and `queue_lines`, which tell of the review queue, stand outside the fence. So they may
    hold no text that an app chose. The `loaded` records are counted, and get no line.
    """
    size = SIZES[size_name]
    visit = visit or Visit()
    everywhere = everywhere_beside(project)
    disputes = list(map(Dispute._make, queries.newest_disputes(project.pk, status.CONFLICTS_SHOWN + 1)))
    muted = Muted.in_project(project.pk)
    for_focus, focus_notes = _for_focus(project, focus, size, actor, None, loaded, muted)
    rules = status.rules(project.pk, everywhere)
    listed = records.list_today(
        project, _if_readable(everywhere, actor), size, for_focus, disputes, actor, loaded, muted
    )
    top = [*([f"Session #{visit.session}"] if visit.session else []), *status_lines]
    if listed.is_empty:
        top += status.first_steps(project, actor)
    conflicts = Conflicts(listed.flags, [], [sections.disagreement(disputes)], listed.other_sides)
    if disputes:
        # A conflict waits in the queue, so the queue's lines may be there only because of it.
        conflicts.top = [*queue_lines, *status.conflicts(project, disputes)]
    else:
        top += queue_lines
    parts = Parts(
        head=[*notices, _header(project, size_name), *rules.owners],
        top=[*top, *(status.stale_facts(project) if size.is_thorough else [])],
        name=name_line(project),
        apps_rules=rules.apps,
        about=_about(project),
        news=[*visit.news, *focus_notes, *status.deletes(project, most=2 if size.is_thorough else 1)],
        pins=listed.pins,
        handoffs=sections.handoffs(project, size.handoffs),
        notes=[sections.last_session(last_session if size.is_thorough else "")],
        focus=listed.focus,
        work=[sections.alerts(project, visit.last_brief, actor, muted.keys), *listed.work],
        knowledge=listed.knowledge,
        shared=listed.shared,
        changes=listed.changes,
        conflicts=conflicts,
        attempts=size.attempts,
        captured=list(captured),
        linked=[sections.linked_projects(project, size.linked, actor)],
        commits=[commits.latest(project.pk, size, muted.keys)],
        loaded=listed.loaded,
    )
    return fit(parts, size.characters, fits)


def write_as_of(
    project: Project,
    size_name: str,
    moment: datetime,
    *,
    actor: Actor,
    focus: str = "",
    notices: Sequence[str] = (),
    find_loaded: Callable[[Past], Loaded] | None = None,
) -> Brief:
    """Write what was known and current then. Today's hard rules still stand first: they bind whoever reads this."""
    size = SIZES[size_name]
    past = Past(moment, [project.pk])
    everywhere = everywhere_beside(project)
    loaded = find_loaded(past) if find_loaded else NOTHING
    for_focus, news = _for_focus(project, focus, size, actor, past, loaded, Muted())
    listed = records.list_past(project, _if_readable(everywhere, actor), past, size, for_focus, loaded)
    rules = status.rules(project.pk, everywhere)
    then = status.rules(project.pk, everywhere, moment)
    top = ["The records below are as they were then, and may no longer be true."]
    if rules.numbered != then.numbered:
        top += then.owners if then.numbered else ["There were no hard rules at that time."]
        news.append(Item(*then.apps))
    parts = Parts(
        head=[*notices, f"{_header(project, size_name)}, as of {times.last_second(moment)}", *rules.owners],
        top=top,
        name=name_line(project),
        apps_rules=rules.apps,
        about=_about(past.one(Project, project.pk) or Project()),
        news=news,
        pins=listed.pins,
        handoffs=sections.handoffs_then(project, past, size.handoffs),
        focus=listed.focus,
        work=listed.work,
        knowledge=listed.knowledge,
        changes=listed.changes,
        conflicts=Conflicts(listed.flags, other_sides=listed.other_sides),
        attempts=size.attempts,
        loaded=listed.loaded,
    )
    return fit(parts, size.characters, fits_an_answer)


def name_line(project: Project) -> Line:
    return Line("Project", project.name)


def without_project(notices: Sequence[str]) -> str:
    """Write what holds wherever the reader works: the notices and Everywhere's hard rules. It may be empty."""
    rules = status.rules(None, everywhere_beside(None))
    introduction = "FlowState found no project here. These rules of the user's hold in all their work."
    lines = [*notices, introduction, *rules.owners] if rules.numbered else notices
    return "\n".join([*map(flat, lines), *(fenced(rules.apps) if rules.apps else [])])


def project_list(
    refusal: Refusal, size_name: str, *, actor: Actor, notices: Sequence[str] = (), advice: Sequence[str] = ()
) -> str:
    """Write the answer for when no project was found: why, Everywhere's rules, and the names to choose from."""
    names = refusal.extras["candidates"]
    rules = status.rules(None, everywhere_beside(None))
    assert isinstance(names, list)
    header = "No project was named." if refusal.code == "project_required" else "No project was found."
    head = list(map(flat, [*notices, header, *rules.owners]))
    # A refusal may repeat what it was given, and name projects.
    stored = [] if refusal.message == header else [Line("Why", one_line(refusal.message, 300))]
    if refusal.code == "ambiguous":
        stored.append(Line("Next", one_line(refusal.next_step, 400)))
    stored += [*rules.apps, *(line for item in status.deleted_projects(actor) for line in item.lines)]
    end = [*map(flat, advice), 'For a new project, call manage_projects(action="create", name=..., folder=...).']
    if not names:
        return "\n".join([*head, *(fenced(stored) if stored else []), "There are no projects.", *end])
    end[-1] = f"Use one of the listed names, and ask the user if unsure. {end[-1]}"
    rest = "\n".join([*head, *fenced(stored), *end])
    room = min(max(SIZES[size_name].characters - len(rest), ROOM_BESIDE_RULES), MAX_BYTES - len(rest.encode())) - 100
    # Counting bytes keeps to both caps at once.
    lines = limits.take_within((Line("-", name) for name in names), room, lambda line: len(str(line).encode()) + 1)
    total = Project.objects.visible_to(actor).count()
    if total > len(lines):
        end.insert(0, f'These are {len(lines)} of {total}; manage_projects(action="list") has all.')
    return "\n".join([*head, *fenced([*stored, Line("Projects:"), *lines]), *end])


def _header(project: Project, size_name: str) -> str:
    tag = "" if size_name == "standard" else f" [{size_name}]"
    return f"FlowState brief: project #{project.pk} ({project.status}){tag}"


def _about(project: Project) -> list[Item]:
    return [Item(Line("About", one_line(project.description, 200)))] if project.description else []


def everywhere_beside(project: Project | None) -> int | None:
    """Return Everywhere's key, unless there is no Everywhere yet or it is this project."""
    return next((pk for (pk,) in queries.everywhere() if not project or pk != project.pk), None)


def _if_readable(everywhere: int | None, actor: Actor) -> int | None:
    """Everywhere's rules bind every reader, but its learnings and pins are only for those who may see it."""
    return everywhere if actor.may_see(EVERYWHERE) else None


def _for_focus(
    project: Project, focus: str, size: Size, actor: Actor, past: Past | None, loaded: Loaded, muted: Muted
) -> tuple[Choice, list[Item]]:
    if not focus:
        return {}, []
    chosen, note = choice.choose_for_focus(project, focus, size.focus.items, actor, past, loaded, muted)
    apart = ", apart from any in your instruction files" if loaded.keys else ""
    if muted.keys:
        apart += " or kept out of briefs by the user" if apart else ", apart from any that the user keeps out of briefs"
    notes = [] if chosen else [Line(f"No decision, learning or solved problem was found for your focus{apart}.")]
    if note:
        notes.append(Line("Search", note))
    return chosen, list(map(Item, notes))
