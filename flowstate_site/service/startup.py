"""Become the one service of this database, or find that there is no need to.

Two file locks settle it, and the system frees both when their process dies. One is held while starting, so that
candidates take turns. The other is held for as long as the service lives.
"""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from flowstate_site.lib import control, folder_care, job_objects, private_files
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal

logger = logging.getLogger("flowstate_site.service.startup")

TURN_SECONDS = 120
HANDOVER_SECONDS = 10
PULSE_SECONDS = 0.25


def run(*, automatic: bool, on_ready: Callable[[control.Message], None] = lambda status: None) -> None:
    """Serve until stopped. `automatic` is for a service that an app started: it gives way, and exits when idle."""
    private_files.make_folder(control.service_file("lock").parent)
    with ExitStack() as life, ExitStack() as turn:
        _hold(turn, "turn", TURN_SECONDS)
        try:
            running = control.status()
        except control.NotAnsweringError:
            running = None  # Another program may be on a dead service's port. The lock will tell.
        if running and automatic and not _is_better_than(running):
            return
        if running and not running["automatic"]:
            raise Refusal(
                "flowstate_unavailable",
                f"FlowState is already being served at {running['address']} (pid {running['pid']}).",
                "Open its pages with `flowstate review-page`, or end it with `flowstate stop`.",
            )
        turn.enter_context(_showing_a_pulse())
        _take_over(life, turn, running, automatic, on_ready)


def _is_better_than(running: control.Message) -> bool:
    if control.is_outdated(running):
        return True
    return bool(running.get("tied_to")) and running["build"] == control.this_build() and not job_objects.tied_to()


@contextmanager
def _showing_a_pulse() -> Iterator[None]:
    """Let the waiting windows tell a slow start, as on a busy computer just after an install, from a frozen one."""
    path, has_started = control.pulse_file(), threading.Event()

    def beat() -> None:
        with suppress(OSError):  # The windows then wait only for their usual time.
            while not has_started.wait(PULSE_SECONDS):
                path.touch(mode=0o600)
            private_files.remove(path)

    beating = threading.Thread(target=beat, daemon=True)
    beating.start()
    try:
        yield
    finally:
        has_started.set()
        beating.join()


def _take_over(
    life: ExitStack,
    turn: ExitStack,
    running: control.Message | None,
    automatic: bool,
    on_ready: Callable[[control.Message], None],
) -> None:
    # The slow imports come only now, when most candidates have left. The old service is not stopped until they have
    # worked, and until we know that we can have the port.
    from flowstate_site.lib import django_setup

    with django_setup.importing():
        from flowstate_site.service import sdk

        django_setup.set_up_django()
        sdk.load()
        from django.db import connection

        from flowstate_site.service import lifecycle, ports
        from identity import credentials
        from memory.db import database

    opener = ports.PortOpener(automatic=automatic)
    for_apps = None if running and opener.is_held_by(running["address"]) else opener.open_for_apps(life)
    public = opener.open_public(life)
    if running:
        control.stop()
    _hold(life, "lock", HANDOVER_SECONDS)
    opened = ports.Ports(for_apps or opener.open_for_apps(life), opener.open_pages(life), public)
    database.prepare()
    if is_postgres():
        credentials.signing_key()  # Load it now: the event loop may not query the database when a cookie comes.
    for warning in folder_care.repair():
        logger.warning(warning)
        print(f"flowstate: {warning}", file=sys.stderr)
    connection.close()  # This thread is done with its connection, which would keep the log from being folded in.

    def ready(status: control.Message) -> None:
        turn.close()
        on_ready(status)

    lifecycle.run(opened, automatic=automatic, on_ready=ready, on_stopped=life.close)


def _hold(stack: ExitStack, name: str, seconds: float) -> None:
    try:
        stack.enter_context(FileLock(control.service_file(name), timeout=seconds, mode=0o600, thread_local=False))
    except Timeout as error:
        raise control.not_answering() from error


if __name__ == "__main__":
    try:
        run(automatic=True)
    except Refusal as refusal:
        logger.error("The service could not run: %s", refusal)
        sys.exit(1)
    except Exception:
        logger.exception("The service could not run.")
        sys.exit(1)
