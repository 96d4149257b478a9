"""The standard streams, and asking the owner. Piped input is never the owner: any program can send a "y"."""

import errno
import io
import os
import stat
import sys
from typing import TextIO

from flowstate_site.lib.refusal import Refusal

WAIT_SECONDS = 300
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
"""The `creationflags` that keep Windows from opening a console for a child. Hooks are spared importing subprocess."""


def prepare_streams() -> None:
    """Make sure that all three streams exist, and that pipes and files carry UTF-8.

    pythonw.exe, which runs scheduled jobs on Windows, has no streams. And Python there reads and writes pipes in the
    ANSI code page, which lacks most scripts and is not what an AI app expects.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name) or open(os.devnull, mode, encoding="utf-8")  # noqa: PTH123, SIM115
        setattr(sys, name, stream)
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            # A terminal with a narrow code page must not crash a command.
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def is_broken_pipe(error: BaseException) -> bool:
    """Return whether the error says that the output's reader has gone. Windows calls that an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return not (error.winerror or error.filename) and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def is_interactive() -> bool:
    """Return whether a person could be reading the output and typing the input."""
    if not (_is_terminal(sys.stdin) and _is_terminal(sys.stdout)):
        return False
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()  # Reading would stop a background job for ever.
    except OSError:  # The terminal does not control this process, so there is no job control.
        return True


def has_terminal() -> bool:
    """Return whether a person seems to have typed the command. They may still be piping its output into another."""
    return _is_terminal(sys.stdin) or _is_terminal(sys.stdout)


def _is_terminal(stream: TextIO | None) -> bool:
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # On Windows NUL counts as a terminal, and so does the console of a process started without a window.
        kernel = ctypes.windll.kernel32
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        return bool(kernel.GetConsoleWindow() and kernel.GetConsoleMode(handle, ctypes.byref(mode)))
    return True


def ask(prompt: str) -> str:
    """Return the line that is typed, or refuse after WAIT_SECONDS. The caller checks that the terminal is real."""
    import queue  # Every hook loads this module, and none asks.
    import threading

    print(prompt, end=" ", flush=True)
    assert isinstance(sys.stdin.buffer, io.BufferedReader)
    # Read on a thread, since Windows cannot select() a console. A buffered read there would hold up the exit.
    keyboard = sys.stdin.buffer.raw
    typed = queue.SimpleQueue[bytes]()

    def read() -> None:
        try:
            typed.put(keyboard.readline())
        except OSError:  # The terminal was closed.
            typed.put(b"")

    threading.Thread(target=read, daemon=True).start()
    try:
        return typed.get(timeout=WAIT_SECONDS).decode(errors="replace").strip()
    except queue.Empty:
        raise Refusal("user_only", "Nobody answered, so nothing was changed.", "Run it again.") from None


def ask_yes_no(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def confirm(question: str) -> None:
    if not ask_yes_no(question):
        raise Refusal("user_only", "Not confirmed, so nothing was changed.", "Type y to confirm.")
