#!/usr/bin/env python3
"""Run FlowState from a checkout, installing its packages into .venv first if this Python lacks them.

`manage.py test` runs the test suite, and `manage.py check` is Django's. Everything else is the `flowstate` command.
"""

# This file must parse on Python 3.6, so that an old one gets the message below instead of a SyntaxError.
import hashlib
import importlib.util
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.sha256"
# Each holds all that those before it do.
LOCKS = [ROOT / f"requirements{part}.lock" for part in ("", "-relay", "-postgres", "-meaning", "-dev")]
LOCK, RELAY_LOCK, POSTGRES_LOCK, MEANING_LOCK, DEV_LOCK = LOCKS
OLDEST_PYTHON = (3, 11)


def say(message: str) -> None:
    # Not stdout: under `manage.py mcp` that carries JSON-RPC.
    print(message, file=sys.stderr, flush=True)


def has_packages(testing: bool) -> bool:
    from importlib import metadata

    try:
        metadata.distribution("flowstate-memory")
    except metadata.PackageNotFoundError:
        return False
    return all(importlib.util.find_spec(name) for name in ["django", "mcp"] + ["pytest_django"] * testing)


def run_step(failure: str, *command: object) -> None:
    if subprocess.call([str(part) for part in command], stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"{failure} The lines above give the cause. Run the same command again once it is mended.")


def stamp(lock_file: Path) -> str:
    return hashlib.sha256(bytes(ROOT) + lock_file.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def install(lock_file: Path) -> None:
    """Bring .venv in line with the lock file. The stamp is written last, so an interrupted install is redone."""
    import sqlite3

    VENV.mkdir(exist_ok=True)
    # SQLite is the standard library's only lock that works on every system and ends with its process.
    with closing(sqlite3.connect(VENV / "install.lock", timeout=1800, isolation_level=None)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if VENV_PYTHON.exists() and STAMP.exists() and STAMP.read_text() in map(stamp, LOCKS[LOCKS.index(lock_file) :]):
            return
        say(f"Installing FlowState's packages from {lock_file.name} into {VENV}. This takes about a minute, once.")
        if not (VENV_PYTHON.exists() and any(VENV_PYTHON.parent.glob("pip*"))):
            run_step("Could not make .venv.", sys.executable, "-m", "venv", VENV)
        pip = [VENV_PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        run_step("Could not install the packages.", *pip, "--require-hashes", "--requirement", lock_file)
        run_step("Could not install FlowState.", *pip, "--no-build-isolation", "--editable", ROOT)
        STAMP.write_text(stamp(lock_file))
        say("Installed.")


def wanted_lock() -> Path:
    """With the extras that are asked for now, or were earlier: their packages have to follow the lock file too."""
    words = set(sys.argv)
    if {"meaning", "enable"} <= words or is_installed("onnxruntime"):
        return MEANING_LOCK
    given = [os.environ.get("FLOWSTATE_DATABASE_URL", ""), *words]
    if any(word.startswith(("postgres://", "postgresql://")) for word in given) or is_installed("psycopg"):
        return POSTGRES_LOCK
    is_for_relay = "relay-server" in words or ("relay" in words and words & {"enroll", "renew"})
    return RELAY_LOCK if is_for_relay or is_installed("acme") else LOCK


def is_installed(package: str) -> bool:
    return any(VENV.glob(f"Lib/site-packages/{package}" if os.name == "nt" else f"lib/*/site-packages/{package}"))


def continue_in_venv() -> None:
    command = [str(VENV_PYTHON), str(ROOT / "manage.py"), *sys.argv[1:]]
    if os.name == "nt":  # There, exec starts a new process and returns to the shell at once.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"FlowState needs Python 3.11 or later. This is {sys.version.split()[0]}.")
    testing = sys.argv[1:2] == ["test"]
    in_venv = Path(sys.prefix).resolve() == VENV.resolve()
    if not has_packages(testing) or (in_venv and STAMP.exists()):
        try:
            install(DEV_LOCK if testing else wanted_lock())
        except OSError as error:
            sys.exit(f"Could not set up {VENV}: {error}")
        if not in_venv:
            continue_in_venv()
    if testing:
        return subprocess.call([sys.executable, "-m", "pytest", *sys.argv[2:]], cwd=ROOT)

    from flowstate_site import cli

    return cli.main(as_manage_py=True)


if __name__ == "__main__":
    sys.exit(main())
