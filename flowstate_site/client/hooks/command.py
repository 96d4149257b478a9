"""Answer one hook event. Standard library only, since an app waits for every run."""

import json
import mmap
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from flowstate_site.client.hooks import events, marks
from flowstate_site.client.hooks.events import Event, Message, Moment
from flowstate_site.client.hooks.marks import Mark
from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal

GIVE_UP_SECONDS = 9
"""The hook gives up just inside the time that set-up tells the apps to allow."""
INPUT_BYTES = 20_000_000
DUPLICATE_SECONDS = 20
SUMMARY_TAG = b"<state_snapshot>"

Ask = Callable[..., str]
"""Takes the name of a request and its arguments, and returns what this computer's memory answers."""


def run(installed_for: str, ask: Ask) -> None:
    watchdog = threading.Timer(GIVE_UP_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    event = events.read(sys.stdin.buffer.read(INPUT_BYTES), installed_for)
    # A database that has gone missing counts as a memory, since the user has to be told of the loss.
    has_memory = options.SERVER.get() or options.may_have_a_database() or options.has_had_a_database()
    answer = _answer(event, ask) if event and has_memory else None
    if answer:
        # A pipe through PowerShell mangles all but ASCII.
        sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=sys.platform == "win32").encode() + b"\n")
        sys.stdout.flush()


def _answer(event: Event, ask: Ask) -> Message | None:
    match event.moment:
        case Moment.START:
            return _start(event, ask)
        case Moment.TURN_END if event.ends_normally and options.REMIND.get() and not options.SERVER.get():
            return _reminder(event, ask)
        case Moment.COMPACTING:
            # Gemini CLI sends "auto" before every request, whether or not it goes on to compact.
            if event.cause != "auto" or not Path(event.transcript).is_file():
                Mark("compacted", event.session).set()
        case Moment.PROMPT if _was_compacted(event):
            return _brief(event, "BeforeAgent", ask)
    return None


def _start(event: Event, ask: Ask) -> Message | None:
    marks.prune()
    if event.session and event.cause != "compact":
        Mark("started", event.session).set()
    if event.dialect is events.DIALECTS["gemini"]:
        _was_compacted(event)  # Forget earlier compactions: this brief makes up for them.
    answer = _brief(event, "SessionStart", ask)
    if answer and event.session and event.cause not in ("compact", "clear"):
        # Cursor runs its own hook and Claude Code's. The two briefs differ only in the review link.
        without_link = re.sub(r"http://127\S+", "", json.dumps(answer))
        if not Mark("told", event.session, event.cause, without_link).take(lasting=DUPLICATE_SECONDS):
            return None
    return answer


def _brief(event: Event, name: str, ask: Ask) -> Message | None:
    if event.dialect.context is None:
        return None
    if options.SERVER.get():
        text = _team_brief(app=event.dialect.app, folders=event.folders)
    else:
        text = _local_brief(ask, app=event.dialect.app, folders=event.folders)
    return event.dialect.context(name, text) if text else None


def _local_brief(ask: Ask, *, app: str, folders: list[str]) -> str:
    try:
        return ask("brief", app=app, folders=folders)
    except Refusal as refusal:  # The database is damaged or half gone. Silence would look like an empty memory.
        return home.in_this_profile(f"PROBLEM with FlowState, tell the user now: {refusal}")


def _team_brief(*, app: str, folders: list[str]) -> str:
    from flowstate_site.client.team import server  # Imported late: it loads keyring and the HTTP client.

    team = server.Server.joined()
    for folder in folders or [""]:
        answer = team.ask("brief", server.checkout_header(folder), app=app, folder=folder, server=home.server_name())
        if answer.get("brief"):
            return str(answer["brief"])
    return str(answer.get("for_any_folder", ""))


def _reminder(event: Event, ask: Ask) -> Message | None:
    """Return a reminder of unlogged commits, at most once in a session and once for any commit."""
    in_session = Mark("reminded", event.session)
    in_folder = Mark("reminded-in", event.folders)
    if event.session and in_session.time():
        return None
    since = max(Mark("started", event.session).time(), in_folder.time())
    text = ask("reminder", folders=event.folders, since=since)
    if not text or (event.session and not in_session.take()):
        return None
    in_folder.set()
    return event.dialect.continue_with(text)


def _was_compacted(event: Event) -> bool:
    """Return whether the chat has been compacted since the last call.

    Gemini CLI has no event for that, but adds its summary to the transcript.
    """
    announced = Mark("compacted", event.session)
    read_up_to = Mark("read", event.transcript)
    found = bool(announced.time())
    announced.clear()
    if Path(event.transcript).is_file():
        with (
            suppress(OSError, ValueError),  # The transcript is empty, or not ours to read.
            Path(event.transcript).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if content.find(SUMMARY_TAG, int(read_up_to.text() or 0)) >= 0:
                found = True
            read_up_to.set(str(len(content)))
    return found
