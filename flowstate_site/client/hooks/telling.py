"""What the hook tells a chat: the brief, the records that bear on its work, and the reminder."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from flowstate_site.client.hooks import chats, events, marks, recall, receipts
from flowstate_site.client.hooks.chats import HAD_THE_BRIEF, Chat
from flowstate_site.client.hooks.events import Event, Moment
from flowstate_site.client.hooks.marks import Mark
from flowstate_site.client.hooks.memories import Memory, Outlet
from flowstate_site.client.hooks.messages import Occasion
from flowstate_site.lib import home, options

DUPLICATE_SECONDS = 20
NO_GUARDS = (
    "Tell the user: this app does not enforce the guards of their hard rules until they run `flowstate setup` again."
)
SUMMARY_TAG = b"<state_snapshot>"


def answer(event: Event, memory: Memory, outlet: Outlet) -> None:
    if event.moment is Moment.TURN_END:
        # Copilot CLI also ends a subagent's turn with this event, and drops the answer.
        may_remind = event.ends_normally and not event.subagent and options.REMIND.get(event.variables)
        if may_remind and (text := _reminder(event, memory)):
            outlet.answer(events.as_line(event.dialect.continue_with(text)))
    elif event.moment is Moment.COMPACTING:
        _note_compaction(event)
    elif change := receipts.change_in(event):
        _note_save(event, change, outlet)
    else:
        _add_context(event, memory, outlet)


def _add_context(event: Event, memory: Memory, outlet: Outlet) -> None:
    starts = event.moment is Moment.START
    if starts:
        _note_start(event)
    is_late = not starts and _is_owed_the_brief(event)
    if not event.takes_context:
        return
    was_compacted = event.is_from("gemini") and event.moment is Moment.PROMPT and _was_compacted(event)
    needs_brief = starts or was_compacted or is_late
    if not needs_brief:
        outlet.allow(options.RECALL_SECONDS.get(event.variables))
    occasion = recall.occasion_of(event) if not starts and options.RECALL.get(event.variables) else Occasion()
    if not (needs_brief or _is_news(event, occasion)):
        return
    memory.get_ready()
    with chats.opened(event) as chat:
        if was_compacted or (starts and event.cause in ("compact", "clear")):
            chat.forget(is_new_chat=event.cause == "clear")
        if is_late:  # A hook for a call that ran beside this one may have been first.
            needs_brief = HAD_THE_BRIEF not in chat
        brief, given = _brief(event, chat, memory) if needs_brief else ("", None)
        text = "\n\n".join(filter(None, [brief, recall.text_for(event, occasion, chat, memory)]))
        chat.note_passages_in(text)
        line = events.as_line(event.dialect.context(event.name, text)) if text and event.dialect.context else ""

        def note_as_told() -> None:
            chat.save()
            if given:
                given.set()
            if was_compacted:
                Mark("compacted", event.session).clear()

        outlet.answer(line, note_as_told)


def _is_owed_the_brief(event: Event) -> bool:
    if not (event.dialect.briefs_late and event.takes_context and event.session) or event.subagent:
        return False
    with chats.opened(event) as chat:
        if HAD_THE_BRIEF in chat:
            return False
        if not Mark("started", event.session).time():
            _note_start(event)
        if event.tool.endswith("start_here"):  # The model has just fetched it.
            chat.note(HAD_THE_BRIEF)
            chat.save()
            return False
    return True


def _is_news(event: Event, occasion: Occasion) -> bool:
    if occasion.is_empty:
        return False
    with chats.opened(event) as chat:
        return not recall.new_to(chat, occasion).is_empty


def _note_start(event: Event) -> None:
    marks.prune()
    if event.session and event.cause != "compact":
        Mark("started", event.session).set()
    if event.is_from("gemini") and _was_compacted(event):  # This brief makes up for an earlier compaction.
        _forget(event)
        Mark("compacted", event.session).clear()


def _note_compaction(event: Event) -> None:
    if not event.is_from("gemini"):
        _forget(event)
    # Gemini CLI sends "auto" before every request, whether or not it goes on to compact.
    elif event.cause != "auto" or not Path(event.transcript).is_file():
        Mark("compacted", event.session).set()


def _note_save(event: Event, change: str, outlet: Outlet) -> None:
    outlet.allow(options.RECALL_SECONDS.get(event.variables))
    with chats.opened(event) as chat:
        chat.note(chats.SAVED + change)
        chat.save()


def _forget(event: Event) -> None:
    with chats.opened(event) as chat:
        chat.forget(is_new_chat=False)
        chat.save()


def _brief(event: Event, chat: Chat, memory: Memory) -> tuple[str, Mark | None]:
    """Return the brief, and the mark to set once it is given. The chat's lock keeps other hooks out until then."""
    said = memory.brief(event)
    chat.note(HAD_THE_BRIEF)
    given = _mark_of_brief(event, said.text) if said.text and event.moment is Moment.START else None
    if given and given.time() > time.time() - DUPLICATE_SECONDS:
        return "", None
    chat.note(*said.records)
    if said.text and _lacks_guards(event):
        return f"{home.in_this_profile(NO_GUARDS)}\n{said.text}", given
    return said.text, given


def _lacks_guards(event: Event) -> bool:
    """Return whether there are guards, and the app's hooks are from a set-up that knew of none."""
    from memory.guards import published  # Only the brief needs it.

    app = event.installed_for
    if app not in ("claude-code", "codex", "cursor", "gemini"):  # No other app had hooks before there were guards.
        return False
    return app not in published.hooked_apps() and published.file_in_use().exists()


def _mark_of_brief(event: Event, brief: str) -> Mark | None:
    """Return the mark which says that a hook has just given the chat this brief, as when Cursor runs Claude Code's too.

    The second brief has another review link, and in Cursor's case the first may have used up the news.
    """
    if not event.session or event.cause in ("compact", "clear"):
        return None
    content = "" if event.is_from("cursor") else re.sub(r"http://127\S+", "", brief)
    return Mark("told", event.session, event.cause, content)


def _reminder(event: Event, memory: Memory) -> str:
    """Return a reminder of unlogged work, at most once in a session and once for any commit or edit."""
    in_session = Mark("reminded", event.session)
    in_folder = Mark("reminded-in", event.folders)
    if event.session and in_session.time():
        return ""
    started = Mark("started", event.session).time()
    # Only the time of the chat's start tells its edits from those that were lying about.
    text = memory.reminder(event, since=max(started, in_folder.time()), with_edits=bool(started))
    if not text or (event.session and not in_session.take()):
        return ""
    in_folder.set()
    return text


def _was_compacted(event: Event) -> bool:
    """Return whether the chat has been compacted. That stays so until the mark "compacted" is cleared.

    Gemini CLI has no event for it, but adds its summary to the transcript.
    """
    compacted, read_up_to = Mark("compacted", event.session), Mark("read", event.transcript)
    if Path(event.transcript).is_file():
        with suppress(OSError, ValueError), Path(event.transcript).open("rb") as file:  # It may not be ours to read.
            file.seek(min(int(read_up_to.text() or 0), file.seek(0, os.SEEK_END)))
            if any(SUMMARY_TAG in line for line in file):
                compacted.set()
            read_up_to.set(str(file.seek(0, os.SEEK_END)))
    return bool(compacted.time())
