"""A plain look at a folder's git, tests and hooks. No model is asked."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from flowstate_site.kickoff import files
from memory.git import checkouts
from memory.git.repository import GitError, Repository
from review.imports.sources import SKIPPED_FOLDERS

MOST_FILES = 50_000
HOOKS = ("pre-commit", "pre-push")
HOOK_MANAGERS = (".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".husky")
COVERAGE_SETTINGS = (
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".coveragerc",
    "package.json",
    "pom.xml",
    "build.gradle*",
    "jest.config.*",
    "vite*.config.*",
    ".nycrc*",
    ".c8rc*",
    "*codecov.y*ml",
    "*tarpaulin.toml",
    ".simplecov",
    "Makefile",
    ".github/workflows/*",
    ".gitlab-ci.yml",
)

# tests/x, test_x.py, tests.py, x.spec.ts or XTest.java
_TEST = re.compile(
    r"(?:^|/)(?:(?:tests?|specs?|__tests__)/|test_[^/]*$|tests\.\w+$)|(?:[._](?:test|spec)|Tests?)\.\w+$"
)
_THRESHOLD = re.compile(r"fail[_-]under|thresholds?\b|check-coverage|minimum_coverage|jacoco|^coverage:", re.I | re.M)
_SECRETS = re.compile(r"\.env(?:\.(?:local|production|prod))?|id_(?:rsa|ed25519)")


class Finding(NamedTuple):
    check_name: str
    todo: str
    why: str
    is_urgent: bool = False


def inspect(folder: Path, target_percent: int) -> list[Finding]:
    return [*_check_git(folder), *_check_tests(folder, target_percent)]


def _check_git(folder: Path) -> Iterator[Finding]:
    if not shutil.which("git") or (checkout := checkouts.checkout_of(folder)) is None:
        cause = "The folder is in no git repository." if shutil.which("git") else "git is not installed."
        yield Finding("repository", "Put the project under version control with git", cause, is_urgent=True)
        return
    repository = Repository(checkout.root)
    try:
        tracked = repository.tracked()
        hooks = repository.hooks_folder()
        has_commits = bool(repository.all_tips())
    except GitError as error:
        yield Finding("readable", "Find out why git cannot read the repository", f"{error}.", is_urgent=True)
        return
    if not has_commits:
        yield Finding("commit", "Make the first commit", "The repository has none.")
    if not any((place / ".gitignore").is_file() for place in (folder, checkout.root)):
        yield Finding("ignore", "Add a .gitignore", "Without one, build output and local settings get committed.")
    if secret := [name for name in tracked if _SECRETS.fullmatch(PurePosixPath(name).name)]:
        why = f"Files of this kind hold secrets: {', '.join(secret[:5])}."
        yield Finding("secrets", "Take secret files out of git, and replace what they held", why, is_urgent=True)
    if not any((hooks / name).is_file() and os.access(hooks / name, os.X_OK) for name in HOOKS):
        if manager := next((name for name in HOOK_MANAGERS if (checkout.root / name).exists()), ""):
            yield Finding("hooks", "Install the project's git hooks", f"{manager} is there, but git runs no hook.")
        else:
            yield Finding("hooks", "Add a git hook that runs the checks", "There is no pre-commit or pre-push hook.")


def _check_tests(folder: Path, target_percent: int) -> Iterator[Finding]:
    if not any(map(_TEST.search, islice(_names_in(folder), MOST_FILES))):
        yield Finding("tests", "Write the first tests", "No file or folder is named like a test.")
    settings = (path for pattern in COVERAGE_SETTINGS for path in folder.glob(pattern))
    if target_percent and not any(_THRESHOLD.search(files.content_of(folder, str(path))) for path in settings):
        todo = f"Have the test run fail below {target_percent}% coverage"
        yield Finding("coverage", todo, "That is the target, and none of the usual settings files sets a threshold.")


def _names_in(folder: Path) -> Iterator[str]:
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(set(inner) - SKIPPED_FOLDERS)
        yield from (Path(parent, name).relative_to(folder).as_posix() for name in names)
