"""Whether a process is still there, told by a file that it holds. Standard library only, because the shim uses it.

The system lets go of the file however the process ends. A pid would not do: pids are reused, and mean something else
inside a sandbox.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from flowstate_site.lib import private_files

_held: dict[Path, int] = {}


def hold(path: Path) -> None:
    """Hold the file until this process ends."""
    private_files.make_folder(path.parent)
    draft = path if sys.platform == "win32" else path.with_name(f".{path.name}")
    descriptor = _held[path] = os.open(draft, os.O_CREAT | os.O_RDWR, 0o600)
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)
        draft.rename(path)  # Rename only once locked, or the file could be found free and we be taken for gone.


def release(path: Path) -> None:
    """Let go of the file, so that this process counts as gone although it lives a moment longer."""
    if path in _held:
        os.close(_held.pop(path))
        with suppress(OSError):  # Whoever finds it unheld removes it, too.
            path.unlink()


def holders(folder: Path) -> list[str]:
    """Return the names of the files in the folder that are held."""
    return [path.name for path in folder.glob("[!.]*") if is_held(path)]


def is_held(path: Path) -> bool:
    try:
        if sys.platform == "win32":
            path.rename(path)  # Windows refuses this while any process has the file open.
        else:
            import fcntl

            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return False
