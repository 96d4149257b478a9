"""How a hook's own process reaches the memory: by the team's server, by a service that it may start, or by itself."""

import time
from typing import Any

from flowstate_site.client import service_requests
from flowstate_site.client.hooks.marks import Mark
from flowstate_site.client.hooks.memories import Ask, LocalMemory, Memory, Outlet
from flowstate_site.lib import control, launch, options

START_SECONDS = 4.5
"""How long a hook waits for the service to start. The brief then has as long again to be written without it."""


def for_this_process(answer_here: Ask, outlet: Outlet) -> Memory | None:
    """`answer_here` answers a request in this process, which loads Django."""
    if options.SERVER.get():
        from flowstate_site.client.team.hook_memory import TeamMemory  # Few computers have joined a team.

        return TeamMemory()
    # A database that has gone missing counts as a memory, since the user has to be told of the loss.
    if options.may_have_a_database() or options.has_had_a_database():
        return _Outside(answer_here, outlet)
    return None


class _Outside(LocalMemory):
    """This computer's memory, for a process that is not its service."""

    def __init__(self, answer_here: Ask, outlet: Outlet) -> None:
        super().__init__(self._ask_service, outlet)
        self._answer_here = answer_here
        self._starting = Mark("starting", options.database_name())

    def get_ready(self) -> None:
        control.this_build()

    def _ask_service(self, name: str, /, **arguments: object) -> Any:
        if name == "brief":
            # A prompt's hook has no time to start the service, so it is started now, whoever has tried before.
            self._starting.clear()
        starts_service = name != "reminder" and options.RECALL.get()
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
