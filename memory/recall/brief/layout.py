"""Putting the brief's parts in order, and making them fit."""

from collections.abc import Callable, Sequence

from identity.actor import Actor
from memory.models import Project
from memory.recall.brief import queries, sections, status
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sizes import SIZES
from memory.recall.brief.status import Visit
from memory.text import limits
from memory.text.limits import one_line
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN, neutralise

FOOTER = 'Read a record whole with search(query="decision:12"). Save what you decide or learn with log_work.'
# Leaves room for a notice that travels in the same answer.
MAX_BYTES = limits.ANSWER_BYTES - 1_000
ROOM_BESIDE_RULES = 600


def fits_an_answer(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def write(
    project: Project,
    size_name: str,
    *,
    actor: Actor,
    visit: Visit | None = None,
    status_lines: Sequence[str] = (),
    last_session: str = "",
    fits: Callable[[str], bool] = fits_an_answer,
) -> str:
    """The project must have come from `visible_to(actor)`.

    `status_lines` and `last_session` are what a higher layer has to say. Hard rules stay whole even if nothing `fits`.
    """
    size, visit = SIZES[size_name], visit or Visit()
    everywhere = next((pk for (pk,) in queries.everywhere() if pk != project.pk), None)
    disputes = list(map(Dispute._make, queries.newest_disputes(project.pk, status.CONFLICTS_SHOWN + 1)))

    tag = "" if size_name == "standard" else f" [{size_name}]"
    header = neutralise(f"FlowState brief: {project.name} (project #{project.pk}, {project.status}){tag}")
    rules = [neutralise(line) for line in status.rules(project, everywhere)]
    own_words = [
        *visit.lines(),
        *status_lines,
        *status.conflicts(project, disputes),
        *status.deletes(project, most=2 if size.is_thorough else 1),
        *(status.stale_facts(project) if size.is_thorough else []),
    ]
    top = [neutralise(" ".join(line.split())) for line in own_words]
    about = [neutralise(f"About: {one_line(project.description, 200)}")] if project.description else []
    notes = [sections.disagreement(disputes), sections.last_session(last_session if size.is_thorough else "")]
    handoffs = sections.handoffs(project, size.handoffs)
    rest = [
        sections.alerts(project, visit.last_brief, actor),
        *sections.records(project, size.records, actor),
        *([sections.shared_learnings(everywhere, size.shared_learnings, actor)] if everywhere else []),
    ]
    linked = [sections.linked_projects(project, actor)] if size.is_thorough else []
    cap = max(size.characters, len("\n".join(rules)) + ROOM_BESIDE_RULES)

    def render() -> str:
        stored = about + [line for section in [handoffs, *notes, *rest, *linked] for line in section.render()]
        fenced = [FENCE_OPEN, *stored, FENCE_CLOSE] if stored else ["No records to show."]
        return "\n".join([header, *rules, *top, *fenced, FOOTER])

    def too_long() -> bool:
        text = render()
        return len(text) > cap or not fits(text)

    # The sections' own rooms add up to more than the whole. Links give way first, then the fullest section down to
    # one line, then the notes and the description, then the sections' only lines from the bottom up, and last of all
    # our own lines. Rules never do.
    parts = [handoffs, *rest]
    while linked and linked[0].lines and too_long():
        linked[0].lines.pop()
    while (longer := [section for section in parts if len(section.lines) > 1]) and too_long():
        max(longer, key=lambda section: section.fullness).lines.pop()
    for lines in [*(note.lines for note in reversed(notes)), about, *(section.lines for section in reversed(parts))]:
        if not too_long():
            return render()
        lines.clear()
    while top and too_long():
        top.pop()
    return render()


def project_list(reason: str, names: Sequence[str], advice: str, size_name: str, *, actor: Actor) -> str:
    """What stands in for a brief when no project was found: why, and the names to choose from."""
    top, advice = [neutralise(line) for line in (reason, *status.deleted_projects(actor))], neutralise(advice)
    room = SIZES[size_name].characters - len("".join(top) + advice) - 250
    # Counting bytes keeps to both caps at once.
    lines = limits.take_within((neutralise(f"- {name}") for name in names), room, lambda line: len(line.encode()) + 1)
    if not names:
        return "\n".join([*top, "There are no projects.", advice])
    total = Project.objects.visible_to(actor).count()
    more = [f'These are {len(lines)} of {total}; manage_projects(action="list") has all.'] * (total > len(lines))
    return "\n".join([*top, FENCE_OPEN, "Projects:", *lines, FENCE_CLOSE, *more, advice])
