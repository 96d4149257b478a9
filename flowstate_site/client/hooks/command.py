"""Answer one hook event in this process. Standard library only, since an app waits for every run."""

import sys
from typing import TYPE_CHECKING

from flowstate_site.client.hooks import events, invocation, watchdog
from flowstate_site.client.hooks.events import Event

if TYPE_CHECKING:
    from flowstate_site.client.hooks.memories import Ask

REFUSED = 2
"""The exit status that refuses a call, in an app that reads no answer."""


def run(installed_for: str, answer_here: "Ask", *, only_guards: bool) -> int:
    """Return the exit status. Each half is imported only for the events that need it."""
    dog = watchdog.of_this_process()
    event = events.read(invocation.of_this_process(), installed_for)
    if event and event.asks_permission:
        from flowstate_site.client.hooks import guards

        if reason := guards.reason_to_refuse(event):
            return _refuse(event, reason)
    if event and not only_guards:
        from flowstate_site.client.hooks import finding_memory, telling

        if memory := finding_memory.for_this_process(answer_here, dog):
            telling.answer(event, memory, dog)
    return 0


def _refuse(event: Event, reason: str) -> int:
    if event.dialect.refusal is None:
        print(reason, file=sys.stderr)
        return REFUSED
    watchdog.of_this_process().answer(events.as_line(event.dialect.refusal(reason)))
    return 0
