"""Asking the memory on this computer, through its service wherever there can be one."""

import time
from collections.abc import Callable
from typing import Any, Protocol

from flowstate_site.client import service_requests
from flowstate_site.client.hooks.events import Event
from flowstate_site.client.hooks.marks import Mark
from flowstate_site.client.hooks.messages import Occasion, Said
from flowstate_site.client.hooks.watchdog import Watchdog
from flowstate_site.lib import control, home, launch, options
from flowstate_site.lib.refusal import Refusal

START_SECONDS = 4.5
"""How long a hook waits for the service to start. The brief then has as long again to be written without it."""

AnswerHere = Callable[..., Any]
"""Takes the name of a request and its arguments, and answers it in this process, which loads Django."""


class Memory(Protocol):
    def get_ready(self) -> None:
        """Do what is slow before the chat is locked, so that hooks which run at once do not wait for each other's."""

    def brief(self, event: Event) -> Said: ...

    def recall(self, event: Event, occasion: Occasion) -> Said: ...

    def reminder(self, event: Event, since: float, *, with_edits: bool) -> str: ...


class LocalMemory:
    def __init__(self, answer_here: AnswerHere, watchdog: Watchdog) -> None:
        self._answer_here = answer_here
        self._watchdog = watchdog
        self._starting = Mark("starting", options.database_name())

    def get_ready(self) -> None:
        control.this_build()

    def brief(self, event: Event) -> Said:
        # A prompt's hook has no time to start the service, so it is started now, whoever has tried before.
        self._starting.clear()
        try:
            about = {"app": event.dialect.app, "folders": event.folders, "session": event.session}
            text, records = self._ask("brief", options.RECALL.get(), **about)
        except Refusal as refusal:  # The database is damaged or half gone. Silence would look like an empty memory.
            return Said(home.in_this_profile(f"PROBLEM with FlowState, tell the user now: {refusal}"))
        return Said(text, records)

    def recall(self, event: Event, occasion: Occasion) -> Said:
        about = {"app": event.dialect.app, "folders": event.folders, "until": self._watchdog.ends_at}
        return Said(*self._ask("recall", True, **about, **occasion._asdict()))

    def reminder(self, event: Event, since: float, *, with_edits: bool) -> str:
        return str(self._ask("reminder", False, folders=event.folders, since=since, with_edits=with_edits))

    def _ask(self, name: str, starts_service: bool, /, **arguments: object) -> Any:
        deadline, before = time.monotonic() + START_SECONDS, control.published()
        answer = service_requests.send(name, **arguments)
        if answer is None and starts_service and self._gets_new_service(before, deadline):
            answer = service_requests.send(name, **arguments)
        if answer is None:
            return self._answer_here(name, **arguments)
        self._starting.clear()
        return answer

    def _gets_new_service(self, before: control.Message, deadline: float) -> bool:
        """Start a service, unless another hook has just done so, and return whether one has come in time."""
        if not options.SERVICE.get() or _is_another_build_staying(before):
            return False
        try:
            has_ended = launch.start_service() if self._starting.take(lasting=launch.START_SECONDS) else lambda: False
        except control.NotRunningError:
            return False
        while control.published() in (before, {}) and not has_ended() and time.monotonic() < deadline:
            time.sleep(0.02)
        return control.published() != before


def _is_another_build_staying(card: control.Message) -> bool:
    """Whether a service runs that this hook may neither ask nor replace, such as an older `flowstate serve`."""
    if not card or card.get("build") == control.this_build() or control.is_outdated(card):
        return False
    try:
        return control.status() is not None
    except control.NotAnsweringError:
        return True
