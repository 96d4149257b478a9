"""What the hook needs of a memory and of its own process, and the requests to the memory on this computer."""

from collections.abc import Callable
from typing import Any, Protocol

from flowstate_site.client.hooks.events import Event
from flowstate_site.client.hooks.messages import Occasion, Said
from flowstate_site.lib import home
from flowstate_site.lib.refusal import Refusal

Ask = Callable[..., Any]
"""Takes the name of one of the service's requests and its arguments, and returns the result."""


class Outlet(Protocol):
    """The hook's process: its `Watchdog`, or the service's connection to it."""

    ends_at: float

    def allow(self, seconds: float) -> None: ...

    def answer(self, line: str, note_as_told: Callable[[], object] = ...) -> None: ...


class Memory(Protocol):
    def get_ready(self) -> None:
        """Do what is slow before the chat is locked, so that hooks which run at once do not wait for each other's."""

    def brief(self, event: Event) -> Said: ...

    def recall(self, event: Event, occasion: Occasion) -> Said: ...

    def reminder(self, event: Event, since: float, *, with_edits: bool) -> str: ...


class LocalMemory:
    def __init__(self, ask: Ask, outlet: Outlet) -> None:
        self._ask = ask
        self._outlet = outlet

    def get_ready(self) -> None:
        pass

    def brief(self, event: Event) -> Said:
        try:
            text, records = self._ask("brief", app=event.dialect.app, folders=event.folders, session=event.session)
        except Refusal as refusal:  # The database is damaged or half gone. Silence would look like an empty memory.
            return Said(home.in_this_profile(f"PROBLEM with FlowState, tell the user now: {refusal}"))
        return Said(text, records)

    def recall(self, event: Event, occasion: Occasion) -> Said:
        about = {"app": event.dialect.app, "folders": event.folders, "until": self._outlet.ends_at}
        return Said(*self._ask("recall", **about, **occasion._asdict()))

    def reminder(self, event: Event, since: float, *, with_edits: bool) -> str:
        return str(self._ask("reminder", folders=event.folders, since=since, with_edits=with_edits))
