"""A made-up project with two weeks behind it, and two that are linked to it."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from identity.actor import Actor, IdentifiedBy
from identity.models import Activity, Author
from memory import journal
from memory.guards.guard import Guard
from memory.models import Category, Kind, LinkType, Priority, Project, Record, Source
from memory.text import evidence
from memory.work import claims, components, edits, handoffs, links, pins, problems, projects, records, rules, sessions
from memory.work.clutter import Flaw
from memory.work.records import Draft
from review import cleanup, intake, naming, safeguards, summaries
from review.demo import usage

OWNER = Actor(app="pages", identified_by=IdentifiedBy.OWNER, machine="desk", on_this_computer=True)
CLAUDE, CURSOR, CODEX = (
    Actor(app=app, identified_by=IdentifiedBy.SELF_REPORTED, machine=machine, window=app)
    for app, machine in [("claude-code", "desk"), ("cursor", "laptop"), ("codex", "desk")]
)

TILES = """\
Raster tiles for one national park came to **1.9 GB**, and vector tiles to 140 MB.

- They restyle for dark mode at no cost
- `maplibre-native` reads them offline"""


@transaction.atomic
def fill() -> None:
    app = projects.create("Trailhead", description="An offline hiking map for Android and iOS.", actor=OWNER).row
    _log_two_weeks(app)
    rules.add(app, "Never send a location anywhere without asking first", actor=OWNER)
    rules.add(app, "Never change a released database migration", Guard(paths=("migrations/000*",)), actor=OWNER)
    rules.add(projects.everywhere(), "Never force-push to main", Guard(commands=("git push --force",)), actor=OWNER)
    habit = Draft(kind=Kind.LEARNING, summary="Write commit messages in the imperative", source=Source.USER_STATED)
    records.log(projects.everywhere(), habit, actor=OWNER)
    on_device = _record(Kind.DECISION, 2)
    pins.pin(on_device, seen=pins.fingerprint(on_device), actor=OWNER)
    naming.rename("FlowState demo", actor=OWNER)
    _link_projects(app)
    _work_today(app)
    outdated = "Empty the raster cache before switching regions"  # Its file has since been deleted.
    _log(app, 13, CURSOR, "learning", outdated, category=Category.GOTCHA, files=("map/RasterCache.kt",))
    usage.fill(app, [CLAUDE, CURSOR, CODEX], OWNER)
    _leave_questions(app)
    for actor in (CLAUDE, CURSOR, CODEX):
        for tool, wrote in [("start_here", False), ("log_work", True)]:
            Activity.objects.create(author=Author.objects.for_actor(actor), window=actor.window, tool=tool, wrote=wrote)


def _record(kind: Kind, number: int) -> Record:
    return Record.objects.get(kind=kind, number=number)


def _log(app: Project, days_ago: int, actor: Actor, kind: str, summary: str, **fields: Any) -> None:
    with journal.change(actor, project=app, happened_at=timezone.now() - timedelta(days=days_ago)) as change:
        records.write(change, app, Draft(kind=Kind(kind), summary=summary, **fields), actor=actor)


def _log_two_weeks(app: Project) -> None:
    log = partial(_log, app)
    log(13, CLAUDE, "decision", "Ship raster tiles with the app", component="Maps")
    why = "It has to work with no signal."
    log(13, CLAUDE, "decision", "Keep hikes on the device in SQLite", details=why, component="Storage")
    log(12, CURSOR, "change", "Added GPX import and export", component="Storage")
    log(12, CLAUDE, "todo", "Draw the elevation profile")
    drift = "Barometric altitude drifts by 30 m in an afternoon"
    log(11, CODEX, "learning", drift, category=Category.GOTCHA, files=("tracking",))
    drain = "Recording drains the battery in four hours"
    log(9, CURSOR, "problem", drain, priority=Priority.URGENT, component="Tracking")
    log(9, CURSOR, "change", "Moved recording into a foreground service", component="Tracking")
    log(8, CLAUDE, "decision", "Download vector tiles for each region", details=TILES, component="Maps", replaces=1)
    log(8, CLAUDE, "change", "Replaced the map view with MapLibre", component="Maps")
    log(8, CLAUDE, "todo", "Resume a region download after a lost connection", priority=Priority.CRITICAL)
    log(6, CODEX, "problem", "The track jumps in deep valleys", component="Tracking")
    log(6, CODEX, "todo", "Smooth the recorded track", blocking_problem=2)
    log(5, CURSOR, "learning", "Test location code by replaying a GPX file", category=Category.BEST_PRACTICE)
    log(5, CLAUDE, "todo", "Show distances in miles or kilometres", priority=Priority.LOW)
    proof = tuple(evidence.parse(["sync/worker.kt:41 -- PERIOD = 15.minutes"]))
    log(4, CLAUDE, "decision", "Sync hikes in the background every 15 minutes", component="Sync", evidence=proof)
    yesterday = timezone.localdate() - timedelta(days=1)
    log(2, CURSOR, "todo", "Share a hike as a link", priority=Priority.URGENT, due_date=yesterday)
    log(2, CODEX, "todo", "Write the release notes")
    log(1, CLAUDE, "learning", "The store rejects builds that ask for location at launch", source=Source.AI_INFERRED)
    log(1, CURSOR, "todo", "Write the release notes now")


def _link_projects(app: Project) -> None:
    server = projects.create("Tile server", description="Cuts and serves the map regions.", actor=OWNER).row
    site = projects.create("Trailhead web", description="Shows a shared hike in the browser.", actor=OWNER).row
    links.add(app, app, LinkType.USES, components.add(server, "Region format", actor=CLAUDE).row, actor=CLAUDE)
    links.add(site, site, LinkType.DEPENDS_ON, components.find_by_name(app, "Sync"), actor=CURSOR)
    records.log(server, Draft(kind=Kind.DECISION, summary="Cut regions along park borders"), actor=CLAUDE)
    given_up = projects.create("Trailhead for watches", actor=OWNER).row
    intake.delete_now(given_up, project=given_up, actor=OWNER)


def _work_today(app: Project) -> None:
    claude, cursor, codex = (sessions.with_session(app, actor) for actor in (CLAUDE, CURSOR, CODEX))
    battery = _record(Kind.PROBLEM, 1)
    first = problems.add_attempt(battery, "Ask for a fix every 10 seconds instead of every second", actor=cursor).row
    problems.end_attempt(first, outcome="partial", notes="Six hours, but corners are cut.", actor=cursor)
    second = problems.add_attempt(battery, "Ask more often only while turning", parent_id=first.pk, actor=cursor).row
    problems.solve(battery, "Sample by change of heading: eleven hours", winning_attempt_id=second.pk, actor=cursor)
    tried = problems.add_attempt(_record(Kind.PROBLEM, 2), "Drop fixes that are worse than 25 m", actor=claude).row
    problems.end_attempt(tried, outcome="failure", notes="It leaves gaps of a kilometre.", actor=claude)

    edits.update(_record(Kind.TODO, 1), {"status": Record.Status.DONE}, actor=claude)
    edits.update(_record(Kind.TODO, 2), {"summary": "Resume a region download where it broke off"}, actor=claude)
    claims.claim(_record(Kind.TODO, 2), claims.MOST_MINUTES, actor=claude)
    # The second of these is a bad edit, for the owner to find and undo.
    edits.update(_record(Kind.LEARNING, 2), {"details": "There are tracks to replay in tests/hikes."}, actor=cursor)
    edits.update(_record(Kind.CHANGE, 1), {"summary": "Updated files"}, actor=cursor)
    handoffs.leave(app, "The share sheet opens, but the link has no preview.", "Add Open Graph tags.", actor=cursor)

    records.log(app, Draft(kind=Kind.CHANGE, summary="Cached the hillshade layer", component="Maps"), actor=codex)
    records.log(app, Draft(kind=Kind.LEARNING, summary="Simulators report a fixed altitude of zero"), actor=codex)
    sessions.close_window(codex.window)


def _leave_questions(app: Project) -> None:
    claude, cursor = (sessions.with_session(app, actor) for actor in (CLAUDE, CURSOR))
    proof = tuple(evidence.parse(["output: sync used 9% of the battery in 6 h"]))
    dispute = Draft(
        kind=Kind.DECISION,
        summary="Never sync hikes in the background",
        component="Sync",
        evidence=proof,
        conflicts_with=(Kind.DECISION, 4),
    )
    intake.log(app, dispute, actor=cursor)
    details = (
        "A lost phone should not mean lost hikes.\n\n1. Export every hike as **GPX**\n2. Keep the last `7` exports"
    )
    suggestion = Draft(
        kind=Kind.DECISION,
        summary="Back up to the owner's own cloud drive each night",
        details=details,
        component="Storage",
    )
    intake.log(app, suggestion, suggested=True, actor=claude)
    intake.log(
        app,
        replace(suggestion, kind=Kind.TODO, summary="Ask which drive to use", details=""),
        suggested=True,
        actor=claude,
    )
    summaries.queue_due()
    intake.add_rule(app, "Never log coordinates, even in debug builds", Guard(paths=("logging/",)), actor=claude)
    intake.ask_to_confirm(_record(Kind.LEARNING, 3), actor=cursor)
    cleanup.suggest(app, cleanup.look(app, list(Flaw), actor=cursor), actor=cursor)
    safeguards.set_approvals(app, True, actor=OWNER)
    intake.delete(_record(Kind.DECISION, 1), project=app, actor=cursor)
    intake.update(
        _record(Kind.LEARNING, 4),
        {"summary": "Write commit subjects in the imperative, without a full stop"},
        actor=CLAUDE,
    )
