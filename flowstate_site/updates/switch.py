"""Moving the clone to another release, and back.

Once the files have changed, this process imports nothing more: whatever the other release has to do, it does in a
process of its own.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from django.db import connection
from filelock import FileLock

from flowstate_site import __version__
from flowstate_site.install import trial
from flowstate_site.runtime import control, home, options
from flowstate_site.runtime.control import SOURCE_ROOT
from flowstate_site.updates import plan
from flowstate_site.updates.installation import git
from flowstate_site.updates.plan import VENV, Plan
from identity import private_files
from identity.refusal import Refusal
from memory.safekeeping import backups, copies, database, foreign, results

JOB = "update"
OLD_VENV = VENV.with_name(".venv.pre-update")
STEP_SECONDS = 3_600

_MANAGE = [sys.executable, str(SOURCE_ROOT / "manage.py")]


@dataclass(frozen=True)
class Before:
    """How things stood. It is saved first, so that an update that was killed can be rolled back too."""

    root: str
    version: str
    commit: str
    branch: str
    backup: str
    had_other_packages: bool
    updated_to: str

    @classmethod
    def saved(cls) -> "Before":
        try:
            before = cls(**json.loads(private_files.read(_file())))
        except (OSError, ValueError, TypeError):
            before = None
        if before is None or before.root != str(SOURCE_ROOT):
            raise Refusal(
                "update_refused", "No update is on record here that could be rolled back.", "Nothing was changed."
            )
        return before

    def can_read_database(self) -> bool:
        try:
            with closing(foreign.connect(copies.database_file())) as live:
                needed = live.execute("SELECT oldest_reader FROM memory_format").fetchall()
        except sqlite3.Error:
            return False
        return not any(database.is_newer(version, than=self.version) for (version,) in needed)


def update(to: Plan, user_said: str, tell: Callable[[str], object]) -> None:
    database.prepare()
    connection.close()
    with _service_held_back():
        backup = backups.make(backups.PRE_UPDATE, copies.folder()).path
        tell(f"Backed up to {backup}.")
        here = git.run("rev-parse", "HEAD")
        before = Before(str(SOURCE_ROOT), __version__, here, plan.branch(), str(backup), to.changes_packages, to.commit)
        try:
            if to.changes_packages:
                _keep_packages()
            private_files.write(_file(), json.dumps(asdict(before), indent=1))
        except OSError as error:
            raise Refusal("update_failed", f"Nothing was changed: {error}.", "Check the room on the disk.") from error
        try:
            git.run("checkout", "--quiet", "--detach", to.commit)
            tell("Installing the packages, and migrating." if to.changes_packages else "Migrating.")
            _check_it_works(to.version)
        except (Refusal, KeyboardInterrupt) as error:
            _put_back(before)
            cause = error.message if isinstance(error, Refusal) else "It was interrupted."
            failure = Refusal(
                "update_failed",
                f"{to.version} did not work, so {__version__} is back. {cause}",
                "Your memory is whole.",
            )
            results.note(JOB, failure.message, is_ok=False)
            raise failure from error
    results.note(
        JOB, f"Updated from {before.version} to {to.version}." + f' The user said: "{user_said}"' * bool(user_said)
    )


def roll_back(before: Before) -> None:
    connection.close()
    with _service_held_back():
        _put_back(before)
    results.note(JOB, f"Rolled back from {__version__} to {before.version}.")


def _put_back(before: Before) -> None:
    """The database stays as it is wherever that version can read it."""
    is_unmoved = before.branch and git.attempt("rev-parse", f"refs/heads/{before.branch}") == before.commit
    git.run("checkout", "--quiet", "--force", *([before.branch] if is_unmoved else ["--detach", before.commit]), "--")
    if before.had_other_packages and OLD_VENV.is_dir():  # Without it, manage.py installs the old ones anew.
        failed = VENV.with_name(".venv.replaced")
        shutil.rmtree(failed, ignore_errors=True)
        VENV.rename(failed)
        OLD_VENV.rename(VENV)
        shutil.rmtree(failed, ignore_errors=True)
    if not before.can_read_database():
        _manage("restore", before.backup, "--force")
    _check_it_works(before.version)
    private_files.remove(_file())


def _keep_packages() -> None:
    unfinished = VENV.with_name(".venv.copying")
    for folder in (unfinished, OLD_VENV):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(VENV, unfinished, symlinks=True)
    unfinished.rename(OLD_VENV)


def _check_it_works(version: str) -> None:
    _manage("migrate")  # manage.py first brings the packages in line.
    if (says := _manage("--version")) != version:
        raise Refusal("update_failed", f"It calls itself {says[:40]}.", "")
    variables = _variables() | {options.SERVICE.variable: "off", options.UPDATE_CHECK.variable: "off"}
    trial.start_server({"command": _MANAGE[0], "args": [*_MANAGE[1:], "mcp"], "env": variables})


def _manage(*arguments: str) -> str:
    try:
        done = subprocess.run(
            [*_MANAGE, *arguments], env=os.environ | _variables(), input=b"", capture_output=True, timeout=STEP_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(
            "update_failed", f"`{arguments[0]}` could not be run: {error}.", "Run `flowstate doctor`."
        ) from error
    if done.returncode:
        last = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[-2:])
        raise Refusal("update_failed", f"`{arguments[0]}` failed: {last.strip()[-400:]}", "Run `flowstate doctor`.")
    return done.stdout.decode(errors="replace").strip()


def _variables() -> dict[str, str]:
    return {home.VARIABLE: str(home.data_folder()), options.DB.variable: str(copies.database_file())}


@contextmanager
def _service_held_back() -> Iterator[None]:
    """No window starts one from files that are half replaced."""
    private_files.make_folder(control.service_file("turn").parent)
    with FileLock(control.service_file("turn"), mode=0o600):
        try:
            control.stop()
        except control.NotAnsweringError as error:
            raise control.stuck() from error
        yield


def _file() -> Path:
    return home.data_folder() / "update.json"
