"""Moving the clone to another release, and back.

Once the files have changed, this process imports nothing more: whatever the other release has to do, it does in a
process of its own. So every release has to keep what another release's updater uses: `manage.py migrate`,
`restore --force --yes`, `restore --help`, `mcp`, `status --json`, `--version`, and the keys of `update.json`.
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from importlib.util import cache_from_source
from pathlib import Path

from django.db import Error, connection
from filelock import FileLock

from flowstate_site import __version__
from flowstate_site.lib import control, home, options, private_files
from flowstate_site.lib.control import SOURCE_ROOT
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from flowstate_site.setup import trial_start
from flowstate_site.updates import installation, plan
from flowstate_site.updates.installation import git
from flowstate_site.updates.plan import VENV, Plan
from memory.db import backup_files, copies, database, foreign_sqlite, job_results, location, schema
from memory.models import Format

OLD_VENV = VENV.with_name(".venv.pre-update")
STEP_SECONDS = 3_600
RESTORED = "The backup was restored. Whatever was saved during the update is only in the newest before-restore copy."

_MANAGE = [sys.executable, str(SOURCE_ROOT / "manage.py")]


@dataclass(frozen=True)
class RollbackPoint:
    """How things stood. It is saved first, so that an update that was killed can be rolled back too."""

    root: str
    version: str
    commit: str
    branch: str
    backup: str
    had_other_packages: bool
    updated_to: str
    database: str
    is_finished: bool = False

    def save(self) -> None:
        private_files.write(_file(), json.dumps(asdict(self), indent=1))

    @classmethod
    def saved(cls) -> "RollbackPoint":
        try:
            before = cls(**json.loads(private_files.read(_file())))
        except (OSError, ValueError, TypeError):
            before = None
        if before is None or before.root != str(SOURCE_ROOT):
            raise Refusal(
                "update_refused", "No update is on record here that could be rolled back.", "Nothing was changed."
            )
        if before.database != location.database_name():
            raise Refusal("update_refused", f"That update was made with {before.database}.", "Name it with --db.")
        return before

    def can_read(self, path: Path | None = None) -> bool:
        """Return whether the earlier version can read that file, or by default the database in use."""
        try:
            if is_postgres() and not path:
                needed = list(Format.objects.values_list("oldest_reader"))
            else:
                with closing(foreign_sqlite.connect(path or location.database_file())) as live:
                    needed = live.execute("SELECT oldest_reader FROM memory_format").fetchall()
        except (sqlite3.Error, Error):
            return False
        return not any(schema.is_newer(version, than=self.version) for (version,) in needed)


def update(to: Plan, user_said: str, tell: Callable[[str], object]) -> None:
    database.prepare()
    connection.close()
    with _service_held_back():
        plan.check_clone()
        if installation.version_on_disk() != __version__:
            raise Refusal("update_refused", "Another update has run meanwhile.", "Nothing was changed by this one.")
        earlier = private_files.read(_file())
        before = _prepare(to, tell)
        try:
            git.run("checkout", "--quiet", "--detach", to.release.commit)
            _check_it_works(to.release.version)
        except (Refusal, KeyboardInterrupt) as error:
            cause = error.message if isinstance(error, Refusal) else "It was interrupted."
            has_moved = git.run("rev-parse", "HEAD") != before.commit
            fate = _put_back(before, is_forced=has_moved, must_restore=not before.can_read())
            if earlier:
                private_files.write(_file(), earlier)
            message = f"The update to {to.release.version} failed, so {__version__} is back. {cause}"
            job_results.record(job_results.UPDATE, f"{message} {fate}", is_ok=False)
            raise Refusal("update_failed", message, fate) from error
        replace(before, is_finished=True).save()
        git.attempt("update-ref", f"refs/tags/v{to.release.version}", to.release.tag)
    said = f' The user said: "{user_said}"' if user_said else ""
    job_results.record(job_results.UPDATE, f"Updated from {before.version} to {to.release.version}.{said}")


def roll_back(before: RollbackPoint, *, must_restore: bool) -> None:
    """Go back to the earlier version, and to its backup if the owner has agreed to `must_restore`."""
    connection.close()
    with _service_held_back():
        _put_back(before, is_forced=not before.is_finished, must_restore=must_restore)
    job_results.record(job_results.UPDATE, f"Rolled back from {__version__} to {before.version}.")


def _prepare(to: Plan, tell: Callable[[str], object]) -> RollbackPoint:
    backup = backup_files.make(backup_files.PRE_UPDATE, copies.folder()).path
    tell(f"Backed up to {backup}. {'Installing the packages' if to.changes_packages else 'Switching'} now.")
    before = RollbackPoint(
        root=str(SOURCE_ROOT),
        version=__version__,
        commit=git.run("rev-parse", "HEAD"),
        branch=plan.branch(),
        backup=str(backup),
        had_other_packages=to.changes_packages,
        updated_to=to.release.commit,
        database=location.database_name(),
    )
    try:
        if to.changes_packages:
            _keep_packages()
        before.save()
    except OSError as error:
        raise Refusal("update_failed", f"Nothing was changed: {error}.", "Check the room on the disk.") from error
    return before


def _put_back(before: RollbackPoint, *, is_forced: bool, must_restore: bool) -> str:
    """Put the earlier version back, and say what became of the memory. Force only what this update half replaced."""
    is_unmoved = before.branch and git.attempt("rev-parse", f"refs/heads/{before.branch}") == before.commit
    place = [before.branch] if is_unmoved else ["--detach", before.commit]
    is_there = (git.run("rev-parse", "HEAD"), plan.branch()) == (before.commit, before.branch)
    if not is_there or git.run("diff", "--name-only", "HEAD"):
        force = ["--force"] if is_forced or is_there else []
        git.run("checkout", "--quiet", *force, *place, "--")
        _remove_compiled_code(before)
    if before.had_other_packages and OLD_VENV.is_dir():  # Otherwise manage.py installs the old packages anew.
        failed = VENV.with_name(".venv.replaced")
        shutil.rmtree(failed, ignore_errors=True)
        VENV.rename(failed)
        OLD_VENV.rename(VENV)
        shutil.rmtree(failed, ignore_errors=True)
    if must_restore:
        # This runs the `restore` of the release that we went back to. In 3.0.0 it asks nothing, and refuses --yes.
        unasked = ["--yes"] if "--yes" in _manage("restore", "--help") else []
        _manage("restore", before.backup, "--force", *unasked)
    _check_it_works(before.version)
    private_files.remove(_file())
    return RESTORED if must_restore else "Your memory is as it was."


def _remove_compiled_code(before: RollbackPoint) -> None:
    """Python would go on using the other release's if a file has got its old text back within the same second."""
    for name in git.run("diff", "--name-only", before.commit, before.updated_to, "--", "*.py").splitlines():
        private_files.remove(Path(cache_from_source(SOURCE_ROOT / name)))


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
    trial_start.start_server({"command": _MANAGE[0], "args": [*_MANAGE[1:], "mcp"], "env": variables})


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
    return {home.VARIABLE: str(home.data_folder()), **options.database_variable()}


@contextmanager
def _service_held_back() -> Iterator[None]:
    """Stop the service and keep windows from starting one from half-replaced files. A hang-up is ignored."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    private_files.make_folder(control.service_file("turn").parent)
    with FileLock(control.service_file("turn"), mode=0o600):
        control.stop()
        yield


def _file() -> Path:
    return home.data_folder() / "update.json"
