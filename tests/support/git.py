"""Real repositories."""

import subprocess
from uuid import uuid4

from tests.support import environment


def git(folder, *arguments, **variables):
    program = environment.program("git", "Install git.")
    who = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always"]
    variables = environment.isolated(folder) | {"GIT_CONFIG_NOSYSTEM": "1"} | variables
    done = subprocess.run(
        [program, *who, *map(str, arguments)], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def commit(folder, times=1, **variables):
    for _ in range(times):
        git(folder, "commit", "--quiet", "--allow-empty", "--message", f"Work {uuid4()}", **variables)


def commit_as(folder, message, **variables):
    """Commit a new file in the folder, and return the commit's name."""
    (folder / f"{uuid4()}.js").touch()
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", message, **variables)
    return git(folder, "rev-parse", "HEAD").strip()


def repository(folder, remote=""):
    (folder / "packages" / "web").mkdir(parents=True)
    (folder / "packages" / "web" / "app.js").touch()
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    commit(folder)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder
