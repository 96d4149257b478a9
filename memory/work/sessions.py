"""Sessions: one for each window and project, opened by its first call and closed when it quits, dies or falls idle."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, OuterRef, QuerySet
from django.utils import timezone

from flowstate_site.lib import presence, private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity import activity, hosts
from identity.actor import Actor, flowstate
from identity.models import Activity, Author
from memory import journal
from memory.models import Change, Claim, Event, Project, Session
from memory.models.journal import CLAIM_EVENTS, CONFLICT_EVENTS, HOUSEKEEPING
from memory.text import limits

SUMMARY_IDS = 8
SUMMARY_LIMIT = 600


@prepared_objects
def _open_session(project: int, window: str, /) -> QuerySet[Session]:
    return Session.objects.open().filter(window=window, project=project).order_by("pk")[:1]


def touch(project: Project, actor: Actor, *, at: datetime | None = None) -> Session:
    """Return the window's open session, kept alive by a call made `at` this time. Call this inside a transaction."""
    locks.hold_projects(project.pk)
    at = at or timezone.now()
    idle_at = at + timedelta(minutes=actor.idle_minutes)
    session = next(iter(_open_session(project.pk, actor.window)), None)
    if session and session.idle_at > at:
        session.idle_at = max(session.idle_at, idle_at)
        Session.objects.filter(pk=session.pk).update(idle_at=session.idle_at)
        return session
    if session:
        close(session, Session.Ending.IDLE)
    return _open(project, actor, at, idle_at)


def touch_late(project: Project, actor: Actor, *, at: datetime) -> None:
    """Note a call after its time. If its session has been ended since, do not open another."""
    ended = Session.objects.filter(window=actor.window, project=project, ending=Session.Ending.ENDED)
    if not ended.filter(closed_at__gt=at).exists():
        touch(project, actor, at=at)


def with_session(project: Project, actor: Actor) -> Actor:
    """Return the actor with its session in this project."""
    return replace(actor, session=touch(project, actor).pk)


@transaction.atomic
def close(session: Session, ending: Session.Ending) -> None:
    """End the session, free its claims and sum it up. If two processes try at once, only one does it."""
    locks.hold_projects(session.project_id)
    if not Session.objects.open().filter(pk=session.pk).update(closed_at=timezone.now(), ending=ending):
        return
    for claim in Claim.objects.filter(session=session).select_related("project", "todo"):
        free(claim)
    done = list(session.changes.filter(undone_by=None).order_by("pk").values_list("event", "record_type", "record_id"))
    session.refresh_from_db()
    session.summary = _summary(done)
    session.housekeeping = all(event in HOUSEKEEPING for event, _, _ in done)
    session.save(update_fields=["summary", "housekeeping"])
    Activity.objects.create(
        author=session.author,
        window=session.window,
        tool=activity.SESSION_CLOSE,
        project=Project.objects.filter(pk=session.project_id).values_list("uuid", flat=True).first(),
        records=f"Session #{session.pk} ended: {ending.label}. {session.summary}",
    )


def free(claim: Claim) -> None:
    """End a claim that has run out, or whose session has ended. One that ran out is dated to when it did."""
    ran_out = claim.expires_at if claim.expires_at <= timezone.now() else None
    with journal.change(flowstate("claims"), project=claim.project, happened_at=ran_out) as change:
        change.describe_as(claim.todo, Event.TODO_EXPIRED if ran_out else Event.TODO_CLEARED)
        change.delete(claim)


def close_window(window: str) -> None:
    for session in Session.objects.open().filter(window=window):
        close(session, Session.Ending.QUIT)


def close_if_over(session: Session) -> bool:
    """Close the session if it has run out or its process has gone, and return whether it is closed."""
    if not session.is_over:
        return False
    close(session, Session.Ending.GONE if session.has_lost_its_process else Session.Ending.IDLE)
    return True


def sweep() -> int:
    """Close every session that is over, and return how many. Free the claims that have run out."""
    closed = close_expired()
    run_out = Claim.objects.filter(expires_at__lte=timezone.now())
    with locks.one_commit():
        for claim in run_out.select_related("project", "todo"):
            with journal.lock(claim.project):
                if run_out.all().contains(claim):  # The claim may just have been renewed.
                    free(claim)
    return closed


def close_expired() -> int:
    """Close the sessions that are over, and return how many. Only a window's own machine can tell that it died."""
    closed = 0
    for session in Session.objects.open():
        if not session.is_over:
            continue
        with transaction.atomic():
            locks.hold_projects(session.project_id)
            # Read again under the lock: a call may just have kept it alive.
            closed += sum(map(close_if_over, Session.objects.open().filter(pk=session.pk)))
    for path in settings.PRESENCE_FOLDER.glob("[!.]*"):
        if not presence.is_held(path):
            private_files.remove(path)
    return closed


def prune() -> int:
    """Drop old sessions that wrote nothing. The others belong to the history."""
    old = Session.objects.filter(closed_at__lt=activity.oldest_kept())
    # Whatever refers to one keeps it. That includes the review queue, which cannot be imported here.
    for relation in Session._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            referring = relation.field.model._default_manager.filter(**{relation.field.name: OuterRef("pk")})
            old = old.exclude(Exists(referring))
    return old.delete()[0]


@prepared
def _newest_change() -> Query:
    return Change.objects.order_by("-pk").values_list("pk")[:1]


def newest_change() -> int:
    return next((int(pk) for (pk,) in _newest_change()), 0)


@prepared
def latest_changes() -> Query:
    """Return rows that differ after every write. On PostgreSQL an older key may be committed after the newest."""
    return Change.objects.order_by("-pk").values_list("pk")[: 500 if is_postgres() else 1]


def _open(project: Project, actor: Actor, at: datetime, idle_at: datetime) -> Session:
    """Open a session, which hears of what happened since this window, or else this app, last had the brief."""
    of_app = Session.objects.filter(
        project=project, author__app=actor.app, author__machine=actor.machine, author__sign_in=actor.sign_in
    ).order_by("-heard_up_to", "-pk")
    last = of_app.filter(window=actor.window).first() or of_app.first()
    return Session.objects.create(
        window=actor.window,
        project=project,
        author=Author.objects.for_actor(actor),
        presence=hosts.stored_name(actor.presence),
        opened_at=at,
        idle_at=idle_at,
        briefed_at=last.briefed_at if last else None,
        heard_up_to=last.heard_up_to if last else newest_change(),
        follows_window=last.window if last and close_if_over(last) else "",
    )


def _summary(done: list[tuple[str, str, int]]) -> str:
    groups: dict[str, dict[str, dict[int, None]]] = defaultdict(lambda: defaultdict(dict))
    for event, record_type, record_id in done:
        if event not in (*CLAIM_EVENTS, *CONFLICT_EVENTS):
            groups[Event(event).label][record_type][record_id] = None

    def list_ids(record_type: str, ids: list[int]) -> str:
        more = f" and {len(ids) - SUMMARY_IDS} more" if len(ids) > SUMMARY_IDS else ""
        noun = f"{record_type}s" if len(ids) > 1 else record_type
        return f"{noun} {', '.join(f'#{number}' for number in ids[:SUMMARY_IDS])}{more}"

    sentences = [
        f"{verb.capitalize()} {'; '.join(list_ids(name, list(ids)) for name, ids in types.items())}."
        for verb, types in groups.items()
    ]
    return limits.shorten(" ".join(sentences), SUMMARY_LIMIT) or "Saved nothing."
