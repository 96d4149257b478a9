"""Imports what every `flowstate` process would, and then forks one for each stand-in that connects."""

import atexit
import gc
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

from django.conf import settings
from django.db import connections
from django.utils import timezone
from django.utils.functional import empty

from flowstate_site.lib import config, django_setup, launch, options
from flowstate_site.service import sdk

# Not flowstate_site's own rooms, some of which read options as they are imported.
OURS = ("identity", "memory", "review", "relay")
OTHERS = (
    "flowstate_site.management.command_line",
    "mcp.server.streamable_http_manager",
    "uvicorn.protocols.http.h11_impl",
    "keyring",
)
# Forking after their threads have started is not safe, and migrations are seldom needed.
LEFT_OUT = ("memory.recall.meaning.", ".migrations.")


def preload():
    django_setup.set_up_django()
    sdk.load()
    # A module that kept an option's value would give every fork this process's.
    with mock.patch.object(options.Option, "as_set", side_effect=AssertionError("An option is read on import.")):
        for package in OURS:
            for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
                if not any(part in module.name for part in LEFT_OUT):
                    import_module(module.name)
        for name in OTHERS:
            import_module(name)
    gc.freeze()


def forget_settings():
    oauth2 = sys.modules["oauth2_provider.settings"].oauth2_settings
    oauth2.reload()
    del oauth2._user_settings
    del sys.modules["flowstate_site.settings"], sys.modules["flowstate_site"].settings
    settings._wrapped = empty
    del connections["default"], connections.settings
    connections._settings = None
    for cached in (timezone.get_default_timezone, config.read, config.read_dotenv):
        cached.cache_clear()
    tempfile.tempdir = None


class Fork(NamedTuple):
    stand_in: socket.socket
    pid: int
    pidfd: int

    def tell(self, number):
        with suppress(OSError):  # The stand-in has been killed.
            self.stand_in.send(b"%d" % number)

    def end(self):
        os.kill(self.pid, signal.SIGKILL)  # It does nothing to one that has already exited.
        self.tell(os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]))
        self.close()

    def close(self):
        self.stand_in.close()
        os.close(self.pidfd)


def serve(listener):
    """Return only in a fork, with its request."""
    forks = []
    while True:
        ready, _, _ = select.select([0, listener, *(f.stand_in for f in forks), *(f.pidfd for f in forks)], [], [])
        # A stand-in says nothing after its request, so one that is readable has been killed. Its fork has to be gone
        # before the next one starts.
        for fork in [fork for fork in forks if {0, fork.stand_in, fork.pidfd} & set(ready)]:
            forks.remove(fork)
            fork.end()
        if 0 in ready:
            os._exit(0)
        if listener not in ready:
            continue
        stand_in, _ = listener.accept()
        request, descriptors, _, _ = socket.recv_fds(stand_in, 1 << 20, 4)
        if not request:
            continue
        if (pid := os.fork()) == 0:
            for inherited in (listener, stand_in, *forks):
                inherited.close()
            return *marshal.loads(request), descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        forks.append(Fork(stand_in, pid, os.pidfd_open(pid)))
        forks[-1].tell(pid)


def become(stand_in_pid, arguments, variables, descriptors, folder):
    Path(folder, str(stand_in_pid)).write_text(str(os.getpid()))  # For `fork_behind`.
    os.setsid()
    os.fchdir(descriptors[3])
    for number, descriptor in enumerate(descriptors):
        if number < 3:
            os.dup2(descriptor, number)
        os.close(descriptor)
    sys.stdin = open(0, closefd=False, errors="surrogateescape")  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(variables)
    forget_settings()
    # A service that this process starts is a fork too.
    launch.sys = SimpleNamespace(executable=f"{folder}/python", platform=sys.platform)
    sys.argv = arguments[1:]
    exit_quickly(run(*arguments[:2]))


def run(flag, program):
    try:
        if flag == "-c":
            exec(program, {"__name__": "__main__"})
        else:
            runpy.run_module(program, run_name="__main__")
    except SystemExit as exit_request:
        if isinstance(exit_request.code, str):
            raise
        return exit_request.code or 0
    return 0


def exit_quickly(status):
    """Do what a user could notice of Python's exit. Freeing every preloaded module would take longer than a command."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for connection in connections.all(initialized_only=True) if settings.configured else ():
        if connection.connection:
            connection.connection.close()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    folder = sys.argv[1]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    preload()
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(f"{folder}/socket")
    listener.listen()
    print("ready", flush=True)
    become(*serve(listener), folder)
