"""Connecting to the service, and starting it first if need be."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from flowstate_site.lib import control, home, options, private_files
from flowstate_site.lib.control import Connection, Message, NotAnsweringError, NotRunningError
from flowstate_site.lib.refusal import Refusal

if TYPE_CHECKING:
    import subprocess

START_SECONDS = 20
"""How long to wait for a service that shows no sign of starting."""
SLOW_START_SECONDS = 120
"""How long to wait for one that does. A window that gave up would only do the same slow work again, from the start."""

# All that a service takes from the window that happens to start it: what Python and the system need to work.
PASSED_ON = (
    *("HOME", "PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "PYTHON_KEYRING_BACKEND"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "USERNAME", "PATHEXT", "COMSPEC"),
    *("SYSTEMDRIVE", "HOMEDRIVE", "HOMEPATH", "PROGRAMDATA"),  # Without the last, Windows' ssh ends without a word.
    # For the off-site copy: the credential store, the user's git login, and the way out.
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "SSL_CERT_FILE"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
    *("PGPASSWORD", "PGPASSFILE", "PGSSLMODE", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY"),
    options.UPDATE_CHECK.variable,  # Switching the check off in one app must stop the service's request too.
    *(options.BACKUPS.variable, options.BACKUP_DIR.variable, options.GITHUB_API.variable),
)


def connect_to_service(want: str, **details: object) -> Connection:
    """Connect to the service, starting it if there is none or it is outdated."""
    try:
        if not control.is_outdated(control.published()):
            connection = control.connect(want, **details)
            if want == "mcp" and connection.status.get("tied_to"):
                with suppress(NotRunningError):
                    _start()  # It takes over if it is in no job itself, and otherwise ends at once.
            return connection
    except NotAnsweringError:
        # The service is hung, or another program has its port. Start a new one for the next window, and fail.
        _start()
        raise
    except NotRunningError:
        pass

    # Several windows may get here at once. Each starts a process, and those settle which one stays.
    before, process = control.published(), _start()
    began = last_sign = time.monotonic()
    pulse = _pulse()
    while process.returncode is None and time.monotonic() < min(last_sign + START_SECONDS, began + SLOW_START_SECONDS):
        if (card := control.published()) != before and not control.is_outdated(card):
            with suppress(NotRunningError):
                return control.connect(want, **details)
        if pulse != (pulse := _pulse()):
            last_sign = time.monotonic()
        time.sleep(0.02)
    return control.connect(want, **details)


def _pulse() -> int:
    try:
        return control.pulse_file().stat().st_mtime_ns
    except OSError:
        return 0


def stop_tied_service() -> None:
    """Stop a service that would be killed along with this process, so that other windows' calls can finish first."""
    if control.published().get("tied_to") == os.getpid():
        with suppress(Refusal):  # A service that hangs has no calls to finish.
            control.stop()


def start_service() -> Callable[[], bool]:
    """Start a service without waiting for it. Return a function that says whether its process has ended."""
    process = _start()
    return lambda: process.returncode is not None


def running_service() -> Message:
    """Return the service's status, starting it if need be."""
    try:
        service = connect_to_service("status")
    except NotRunningError as error:
        next_step = "Run `flowstate serve` to see why."
        raise Refusal("flowstate_unavailable", "The service did not start.", next_step) from error
    service.close()
    return service.status


def _start() -> "subprocess.Popen[bytes]":
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment |= {"FLOWSTATE_HOME": str(home.data_folder()), **options.database_variable()}
    # Otherwise glibc gives each thread a heap of its own, and each keeps what its largest call has once needed.
    environment["MALLOC_ARENA_MAX"] = "1"
    if os.environ.get(options.RELAY_DIR.variable):
        environment[options.RELAY_DIR.variable] = str(options.relay_folder())
    if (control.SOURCE_ROOT / "manage.py").exists():
        environment["PYTHONPATH"] = str(control.SOURCE_ROOT)  # This checkout's code, whatever else is installed.
    try:
        process = _detach(environment)
    except (OSError, Refusal) as error:
        raise NotRunningError from error
    threading.Thread(target=process.wait, daemon=True).start()  # Sets returncode, and leaves no zombie.
    return process


def _detach(environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    """Start the service's process so that it outlives this one."""
    import subprocess  # Few windows ever start a service, and each would pay for the import.

    def start(python: str, flags: int = 0) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [python, "-P", "-m", "flowstate_site.service.startup"],  # -P keeps the working folder off the import path.
            cwd=private_files.make_folder(home.data_folder()),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform != "win32":
        return start(sys.executable)
    # A virtual environment's python.exe runs the real one in a job of its own, which would hide whether the service
    # has left the app's. multiprocessing goes round it in the same way.
    python, environment["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
    flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    try:
        return start(python, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # The app's job lets no process leave.
        return start(python, flags)
