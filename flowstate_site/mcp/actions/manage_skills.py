from collections.abc import Sequence
from typing import Annotated

from django.db.models import Q

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.actions import common, specialist
from flowstate_site.mcp.actions.common import Details
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, rows
from memory.models import Note, Project, Skill
from memory.models.projects import EVERYWHERE
from memory.recall import lookup
from memory.text import limits
from memory.work import knowhow

METRICS = (
    *("checkpoint_timing", "tool_choice", "response_quality", "prediction_accuracy", "user_satisfaction"),
    *("skill_application", "promotion"),
)

Text = Annotated[str, Arg(limit=limits.NOTE)]
Metric = Annotated[str, Arg(choices=list(METRICS))]

manage_skills = Tool(
    "manage_skills",
    "The AI's skills and state",
    "Your own working notes, which are in no brief. What the project should know goes to log_work.",
    Profile.FULL,
)


@manage_skills.action("list", effect=Effect.READ)
def list_skills(
    call: Call,
    project: Project | None = None,
    skill_type: Skill.Type | None = None,
    tool_name: str = "",
    promoted_only: bool = False,
    offset: int = 0,
) -> Reply:
    """List skills, surest first. A project's list includes those of the project Everywhere."""
    chosen = Skill.objects.visible_to(call.actor).filter(**common.given(skill_type=skill_type, tool_name=tool_name))
    if project:
        chosen = chosen.filter(Q(project=project) | Q(project__uuid=EVERYWHERE))
    if promoted_only:
        chosen = chosen.promoted()
    return specialist.listing(call, chosen.order_by("-confidence", "-pk"), offset)


@manage_skills.action("learn", effect=Effect.ADDITIVE)
def learn(
    call: Call,
    project: Project,
    skill: Annotated[str, Arg(limit=limits.SUMMARY)],
    skill_type: Skill.Type,
    context: Text = "",
    tool_name: str = "",
) -> Reply:
    """Save something that you found to work."""
    row = Skill(project=project, text=skill, skill_type=skill_type, context=context, tool_name=tool_name)
    return common.saved(call, knowhow.add(row, actor=call.actor))


@manage_skills.action("confirm", effect=Effect.ADDITIVE)
def confirm(call: Call, project: Project, skill_id: int) -> Reply:
    """Say that a skill worked again. Three confirmations promote it."""
    skill = lookup.one(Skill, None, skill_id, call.actor)
    # A skill of Everywhere gets past this look-up, so that the journal refuses the write with the true reason.
    skill = skill if skill.project.is_everywhere else lookup.one(Skill, project, skill_id, call.actor)
    return common.saved(call, knowhow.confirm(skill, actor=call.actor))


@manage_skills.action("save_state", effect=Effect.ADDITIVE)
def save_state(
    call: Call,
    project: Project,
    focus_summary: Details = "",
    key_facts: Annotated[Sequence[str], specialist.sharing_room("pending_decisions", limits.NOTE)] = (),
    pending_decisions: Annotated[Sequence[str], specialist.sharing_room("key_facts", limits.NOTE)] = (),
    active_problem_ids: Sequence[int] = (),
    active_component_ids: Sequence[int] = (),
) -> Reply:
    """Save a checkpoint for yourself. For another agent, use manage_handoffs."""
    specialist.check_room(key_facts=key_facts, pending_decisions=pending_decisions)
    data = answers.non_empty(key_facts=list(key_facts), pending_decisions=list(pending_decisions))
    data |= answers.non_empty(
        active_problem_ids=list(active_problem_ids), active_component_ids=list(active_component_ids)
    )
    if not (focus_summary or data):
        raise Refusal("bad_request", "There is no state to save.", "Give focus_summary, or any of the lists.")
    note = Note(project=project, note_type=Note.Type.STATE, text=focus_summary, data=data)
    return common.saved(call, knowhow.add(note, actor=call.actor))


@manage_skills.action("get_state", effect=Effect.READ)
def get_state(call: Call, project: Project) -> Reply:
    """Read the newest checkpoint."""
    note = project.notes.filter(note_type=Note.Type.STATE).order_by("created_at", "pk").last()
    if note is None:
        return Reply({"state": None, "note": "No state has been saved."})
    row, more = rows.in_full(note, call.actor)
    return Reply({"records_are": answers.RECORDS_ARE, **row, **more}, read=[note.reference])


@manage_skills.action("log_metric", effect=Effect.ADDITIVE)
def log_metric(
    call: Call,
    project: Project,
    metric_type: Metric,
    effectiveness_score: Annotated[float | None, Arg("How well it went, from 0 to 1.")] = None,
    context: Text = "",
    action_taken: Text = "",
    outcome: Text = "",
) -> Reply:
    """Record how well something that you did went."""
    data = answers.non_empty(
        metric_type=metric_type, effectiveness_score=effectiveness_score, action_taken=action_taken, outcome=outcome
    )
    note = Note(project=project, note_type=Note.Type.METRIC, text=context, data=data)
    return common.saved(call, knowhow.add(note, actor=call.actor))


@manage_skills.action("list_metrics", effect=Effect.READ)
def list_metrics(call: Call, project: Project | None = None, metric_type: Metric = "", offset: int = 0) -> Reply:
    """List the logged metrics, newest first."""
    filters = common.given(project=project, note_type=Note.Type.METRIC, data__metric_type=metric_type)
    return specialist.listing(call, Note.objects.visible_to(call.actor).filter(**filters).order_by("-pk"), offset)
