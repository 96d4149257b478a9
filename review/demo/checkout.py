"""The demo project's repository and its last chat, and what FlowState learns from them."""

import json
import os
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from memory.chats import consent, following, readers
from memory.models import Project
from memory.work import code_check, folders
from memory.work.clutter import Flaw
from review import cleanup, decisions
from review.demo.projects import CURSOR, OWNER
from review.imports import learning
from review.imports.report import Report
from review.models import Route
from review.policy import Decider

DECISION_RECORD = """\
# 1. Write the shared code in Kotlin Multiplatform

## Status

Accepted

## Context

Recording and GPX handling must behave alike on Android and iOS.

## Decision

We will keep all but the screens in one Kotlin Multiplatform module.
"""
INSTRUCTIONS = """\
# Working on Trailhead

- Run `./gradlew test` before every commit
- Distances are stored in metres, and converted only for display
- Don't add a dependency that needs Google Play services
"""
CODE = "// A stand-in for real code.\n"
COMMITS: list[tuple[int, str, dict[str, str | None]]] = [
    (20, "Start the app with a map and a recorder", {"map/MapView.kt": CODE, "map/RasterCache.kt": CODE}),
    (19, "Record why the shared code is Kotlin", {"docs/adr/0001-kotlin-multiplatform.md": DECISION_RECORD}),
    (
        12,
        "Read the barometer while recording\n\nGPS altitude is off by 50 m in forest.",
        {"tracking/Altimeter.kt": CODE},
    ),
    (9, "Show a notification while recording", {"tracking/Notification.kt": CODE}),
    (8, "Draw vector tiles, and drop the raster cache", {"map/MapView.kt": CODE * 2, "map/RasterCache.kt": None}),
    (4, "Sync hikes in a periodic worker", {"sync/worker.kt": CODE, "migrations/0001_hikes.sql": "-- Hikes.\n"}),
    (3, "Calibrate the altimeter at each known summit", {"tracking/Altimeter.kt": CODE * 2}),
]
"""Each commit's age in days, its message, and the files that it writes or, with None, deletes."""
CHAT = [
    ("user", "The elevation profile is jagged on the flat stretch by the lake. Can you smooth it?"),
    ("assistant", "The barometer's noise is about 2 m. I will use a median of five readings, which keeps real steps."),
    ("user", "Good. Do not smooth the stored track, though, only what is drawn."),
    ("assistant", "Understood: the stored readings stay raw, and the median is applied when the profile is drawn."),
]
CHAT_SECONDS = 10


def fill_from_checkout(root: Path) -> None:
    """Make a repository in a new folder, and tie the demo's project to it. Without git, the demo goes without.

    This switches chats on, so the process must have a home folder of its own.
    """
    if not shutil.which("git"):
        return
    project = Project.objects.get(name="Trailhead")
    root.mkdir(parents=True)
    _git(root, "init", "--initial-branch=main")
    for days_ago, message, files in COMMITS:
        _commit(root, days_ago, message, files)
    folders.bind(project, str(root), actor=OWNER)
    with learning.read(project, Report()) as findings:
        decisions.approve(findings.queue(OWNER), Decider(OWNER, Route.TERMINAL))
    # What is learnt later is left waiting, so that there is an import to correct.
    _commit(root, 1, "Tell AI apps how to work here", {"AGENTS.md": INSTRUCTIONS})
    with learning.read(project, Report()) as findings:
        findings.queue(OWNER)
    checker = code_check.Checker()
    checker.read_projects()
    checker.check()
    cleanup.suggest(project, cleanup.look(project, [Flaw.STALE], actor=CURSOR), actor=CURSOR)
    _have_chatted(root)


def _commit(root: Path, days_ago: int, message: str, files: dict[str, str | None]) -> None:
    for name, text in files.items():
        if text is None:
            (root / name).unlink()
        else:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
    moment = (timezone.now() - timedelta(days=days_ago)).isoformat(timespec="seconds")
    _git(root, "add", "--all")
    _git(root, "commit", "--message", message, GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment)


def _git(root: Path, *arguments: str, **variables: str) -> None:
    command = ["git", "-c", "user.name=Trailhead", "-c", "user.email=trailhead@example.com", *arguments]
    environment = {**os.environ, "GIT_CONFIG_NOSYSTEM": "1", **variables}
    subprocess.run(command, cwd=root, env=environment, capture_output=True, check=True)


def _have_chatted(root: Path) -> None:
    """Leave a transcript as Claude Code would, and have it read."""
    began = timezone.now() - timedelta(hours=3)
    lines = [
        {
            "type": role,
            "uuid": f"message-{place}",
            "cwd": str(root),
            "timestamp": (began + timedelta(minutes=place)).isoformat(),
            "message": {"role": role, "content": text},
        }
        for place, (role, text) in enumerate(CHAT)
    ]
    transcript = readers.ALL["claude-code"].home() / "projects/trailhead/profile.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    consent.switch_on()
    following.Follower().catch_up(CHAT_SECONDS)
