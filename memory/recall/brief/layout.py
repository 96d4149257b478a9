"""Putting the brief's parts in order, and making them fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from identity.actor import Actor
from memory.models import Conflict, Project, Record
from memory.models.projects import EVERYWHERE
from memory.recall.brief import choice, queries, sections, status
from memory.recall.brief.choice import Choice
from memory.recall.brief.queries import Dispute
from memory.recall.brief.sections import Section
from memory.recall.brief.sizes import SIZES, Size
from memory.recall.brief.status import Visit
from memory.recall.past import Past
from memory.text import limits, times
from memory.text.limits import one_line
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN, neutralise

FOOTER = 'Read a record whole with search(query="decision:12"). Save what you decide or learn with log_work.'
# Leaves room for a notice that travels in the same answer.
MAX_BYTES = limits.ANSWER_BYTES - 1_000
ROOM_BESIDE_RULES = 600


def fits_an_answer(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


@dataclass
class Parts:
    header: str
    rules: list[str]
    top: list[str]
    """Our own lines."""
    about: list[str]
    handoffs: Section
    focus: list[Section]
    records: list[Section]
    notes: list[Section] = field(default_factory=list)
    linked: list[Section] = field(default_factory=list)

    def render(self) -> str:
        in_order = [self.handoffs, *self.notes, *self.focus, *self.records, *self.linked]
        stored = self.about + [line for section in in_order for line in section.render()]
        fenced = [FENCE_OPEN, *stored, FENCE_CLOSE] if stored else ["No records to show."]
        return "\n".join([self.header, *self.rules, *self.top, *fenced, FOOTER])

    def fitted(self, size: Size, fits: Callable[[str], bool]) -> str:
        """The sections' own rooms add up to more than the whole.

        Links give way first, then the fullest section down to one line, those for a focus last. Then the notes and the
        description, then the sections' only lines from the bottom up, and last of all our own lines. Rules never do.
        """
        self.header, self.rules = neutralise(self.header), list(map(neutralise, self.rules))
        self.top, self.about = (
            [neutralise(" ".join(line.split())) for line in self.top],
            list(map(neutralise, self.about)),
        )
        cap = max(size.characters, len("\n".join(self.rules)) + ROOM_BESIDE_RULES)

        def too_long() -> bool:
            text = self.render()
            return len(text) > cap or not fits(text)

        while self.linked and self.linked[0].lines and too_long():
            self.linked[0].lines.pop()
        for group in ([self.handoffs, *self.records], self.focus):
            while (longer := [section for section in group if len(section.lines) > 1]) and too_long():
                max(longer, key=lambda section: section.fullness).lines.pop()
        last = [section.lines for section in reversed([self.handoffs, *self.focus, *self.records])]
        for lines in [*(note.lines for note in reversed(self.notes)), self.about, *last]:
            if not too_long():
                return self.render()
            lines.clear()
        while self.top and too_long():
            self.top.pop()
        return self.render()


def write(
    project: Project,
    size_name: str,
    *,
    actor: Actor,
    focus: str = "",
    visit: Visit | None = None,
    status_lines: Sequence[str] = (),
    last_session: str = "",
    notices: Sequence[str] = (),
    fits: Callable[[str], bool] = fits_an_answer,
) -> str:
    """The project must have come from `visible_to(actor)`.

    `notices`, `status_lines` and `last_session` are a higher layer's. Hard rules stay whole even if nothing `fits`.
    """
    size, visit, everywhere = SIZES[size_name], visit or Visit(), _everywhere(project)
    disputes = list(map(Dispute._make, queries.newest_disputes(project.pk, status.CONFLICTS_SHOWN + 1)))
    for_focus, focus_notes = _for_focus(project, focus, size, actor, None)
    shared = everywhere if actor.may_see(EVERYWHERE) else None  # Its rules bind every reader all the same.
    return Parts(
        header="\n".join([*notices, _header(project, size_name)]),
        rules=status.rules(project, everywhere),
        top=[
            *visit.lines(),
            *focus_notes,
            *status_lines,
            *status.conflicts(project, disputes),
            *status.deletes(project, most=2 if size.is_thorough else 1),
            *(status.stale_facts(project) if size.is_thorough else []),
        ],
        about=_about(project),
        handoffs=sections.handoffs(project, size.handoffs),
        notes=[sections.disagreement(disputes), sections.last_session(last_session if size.is_thorough else "")],
        focus=sections.focused(project, for_focus, size.focus, actor) if for_focus else [],
        records=[
            sections.alerts(project, visit.last_brief, actor),
            *sections.records(project, size.records, actor, for_focus),
            *([sections.shared_learnings(shared, size.shared_learnings, actor)] if shared else []),
        ],
        linked=[sections.linked_projects(project, actor)] if size.is_thorough else [],
    ).fitted(size, fits)


def write_as_of(project: Project, size_name: str, moment: datetime, *, actor: Actor, focus: str = "") -> str:
    """What was known and current then. Today's hard rules still stand first: they bind whoever reads this."""
    size, past, everywhere = SIZES[size_name], Past(moment, [project.pk]), _everywhere(project)
    for_focus, focus_notes = _for_focus(project, focus, size, actor, past)
    disputes = []
    for conflict in past.every(Conflict):
        newer, older = past.one(Record, conflict.newer_id), past.one(Record, conflict.older_id)
        if conflict.status == Conflict.Status.OPEN and newer and older:
            disputes.append(
                Dispute(newer.pk, newer.kind, newer.number, older.pk, older.kind, older.number, conflict.topic)
            )
    rules, rules_then = status.rules(project, everywhere), status.rules(project, everywhere, moment)
    differing = [] if rules[1:] == rules_then[1:] else rules_then or ["There were no hard rules at that time."]
    return Parts(
        header=f"{_header(project, size_name)}, as of {times.last_second(moment)}",
        rules=rules,
        top=["The records below are as they were then, and may no longer be true.", *focus_notes, *differing],
        about=_about(past.one(Project, project.pk) or Project()),
        handoffs=sections.handoffs_then(past, size.handoffs),
        focus=sections.focused(project, for_focus, size.focus, actor, disputes) if for_focus else [],
        records=sections.records_then(project, past, size.records, actor, for_focus, disputes),
    ).fitted(size, fits_an_answer)


def _header(project: Project, size_name: str) -> str:
    tag = "" if size_name == "standard" else f" [{size_name}]"
    return f"FlowState brief: {project.name} (project #{project.pk}, {project.status}){tag}"


def _about(project: Project) -> list[str]:
    return [f"About: {one_line(project.description, 200)}"] if project.description else []


def _everywhere(project: Project) -> int | None:
    return next((pk for (pk,) in queries.everywhere() if pk != project.pk), None)


def _for_focus(project: Project, focus: str, size: Size, actor: Actor, past: Past | None) -> tuple[Choice, list[str]]:
    if not focus:
        return {}, []
    chosen, note = choice.for_focus(project, focus, size.focus.items, actor, past)
    return chosen, [
        line
        for line in ("" if chosen else "No decision, learning or solved problem bears on your focus.", note)
        if line
    ]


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
