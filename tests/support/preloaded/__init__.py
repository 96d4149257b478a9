"""Starts `flowstate` as a fork of a Python that has already imported Django, the SDK and most of the project.

Those imports take a second, and the tests start thousands of processes. Each fork is still a process of its own, with
the caller's environment, working folder, streams, signals and exit status, and it reads its own settings.

    test --starts--> stand_in.py --Unix socket--> server.py --forks--> flowstate

A test of the start itself, or of the process's id, children, limits or terminal, is marked `cold_start`. With
TEST_COLD_START=1, outside pytest, and on any system but Linux, the real program is always started.
"""

import atexit
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import environment

IS_ON = sys.platform == "linux" and not environment.COLD_START
STAND_IN = str(Path(__file__).with_name("stand_in.py"))


class Server(NamedTuple):
    stand_in: list[str]
    pid: int
    folder: Path


@cache
def _server():
    folder = tempfile.TemporaryDirectory(prefix="flowstate-preloaded-")
    program = Path(folder.name, "python")
    stand_in = [sys.executable, "-IS", STAND_IN, f"{folder.name}/socket"]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(stand_in)} "$@"\n')
    program.chmod(0o700)
    server = subprocess.Popen(
        [sys.executable, "-m", "tests.support.preloaded.server", folder.name],
        cwd=environment.ROOT,
        env=environment.isolated(Path(folder.name)),
        stdin=subprocess.PIPE,  # It ends, with all its forks, when this closes.
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert server.stdout.readline() == b"ready\n"
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    return Server(stand_in, server.pid, Path(folder.name))


def command():
    return [*python(), "-m", "flowstate"] if IS_ON else environment.FLOWSTATE


def python():
    """The start of a command that goes on with `-m MODULE` or `-c CODE`."""
    return _server().stand_in if IS_ON else [sys.executable]


def is_a_fork(process):
    return IS_ON and process.ppid() == _server().pid


def fork_behind(process):
    """The fork that does a stand-in's work. None for any other process, and before the fork has begun or after it."""
    if not IS_ON or STAND_IN not in process.cmdline():
        return None
    with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
        fork = psutil.Process(int((_server().folder / str(process.pid)).read_text()))
        return fork if is_a_fork(fork) else None
    return None
