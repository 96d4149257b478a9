from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.actions import common, specialist
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, rows, specialist_rows
from memory.models import Kind, Note, Project, Record, RowChange, Session
from memory.recall import lookup
from memory.text import limits
from memory.work import knowhow, sessions
from review import summaries

manage_sessions = Tool(
    "manage_sessions", "Sessions", "Sessions open and close by themselves, so you seldom need this.", Profile.FULL
)


@manage_sessions.action("current", effect=Effect.READ)
def current(call: Call, project: Project | None = None) -> Reply:
    """Show this window's session."""
    own = Session.objects.among(call.actor.projects).open().filter(window=call.actor.window)
    session = own.filter(**common.given(project=project)).order_by("idle_at").last()
    if session is None or session.is_over:
        return Reply({"session": None, "note": "This window has none open. start_here or any write opens one."})
    last_call = session.idle_at - timedelta(minutes=call.actor.idle_minutes)
    return Reply({**specialist_rows.session(session), "automatic": True, "last_activity": last_call})


@manage_sessions.action("list", effect=Effect.READ)
def list_sessions(call: Call, project: Project, limit: common.Limit = 20, offset: int = 0) -> Reply:
    """List a project's sessions, newest first."""
    found = project.sessions.select_related("author").prefetch_related("notes").order_by("-opened_at", "-pk")
    return Reply(answers.paginate(call, found, specialist_rows.session, offset=offset, limit=limit))


@manage_sessions.action("conversations", effect=Effect.READ)
def conversations(
    call: Call, project: Project, session_id: int | None = None, limit: common.Limit = 20, offset: int = 0
) -> Reply:
    """List the decisions that were logged, and an older FlowState's chat notes."""
    decisions = project.records.filter(kind=Kind.DECISION)
    chats = project.notes.filter(note_type=Note.Type.CHAT)
    if session_id:
        made = RowChange.objects.filter(change__session=session_id, record_type=Kind.DECISION, before__isnull=True)
        decisions = decisions.filter(pk__in=made.values("key"))
        chats = chats.filter(session=session_id)
    most = offset + limit
    both: list[Record | Note] = [*decisions.for_display().newest_first()[:most], *chats.order_by("-created_at")[:most]]
    shown = [
        rows.record_in_list(row) if isinstance(row, Record) else specialist_rows.in_list(row, call.actor)
        for row in sorted(both, key=lambda row: row.created_at, reverse=True)[offset:most]
    ]
    page = answers.page(call, shown, total=decisions.count() + chats.count(), offset=offset)
    return Reply({"records_are": answers.RECORDS_ARE, **page}, read=answers.references(Note.type_name(), page["items"]))


@manage_sessions.action("start", effect=Effect.ADDITIVE, repeatable=True)
def start(
    call: Call, project: Project, focus_component_id: int | None = None, focus_problem_id: int | None = None
) -> Reply:
    """Open this window's session, or give it a focus."""
    session = sessions.touch(project, call.actor)
    specialist.component(call, project, focus_component_id)
    if focus_problem_id:
        lookup.record(project, Kind.PROBLEM, focus_problem_id, call.actor)
    focus = answers.non_empty(focus_component_id=focus_component_id, focus_problem_id=focus_problem_id)
    receipt = knowhow.note_session(session, "", focus, actor=call.actor).receipt if focus else None
    note = "This is your window's session. It closes by itself."
    return Reply({"session_id": session.pk, "project_id": project.pk, "automatic": True, "note": note}, receipt)


@manage_sessions.action("end", effect=Effect.DESTRUCTIVE)
def end(
    call: Call,
    project: Project,
    session_id: int,
    summary: Annotated[str, specialist.sharing_room("outcomes", limits.SUMMARY)] = "",
    outcomes: Annotated[Sequence[str], specialist.sharing_room("summary", limits.NOTE)] = (),
) -> Reply:
    """Close your own session, which frees your claims."""
    specialist.check_room(summary=summary, outcomes=outcomes)
    session = project.sessions.filter(pk=session_id).select_related("author").first()
    if session is None:
        raise Refusal("session_missing", f"{project.name} has no session #{session_id}.", "`current` shows yours.")
    if session.window != call.actor.window:
        raise Refusal("not_your_record", f"Session #{session_id} is another window's.", "`current` shows yours.")
    data = answers.non_empty(outcomes=list(outcomes))
    receipt = knowhow.note_session(session, summary, data, actor=call.actor).receipt if summary or data else None
    sessions.close(session, Session.Ending.ENDED)
    summaries.queue_due()
    session.refresh_from_db()
    return Reply(specialist_rows.session(session), receipt)
