"""What guards know of particular programs: package scripts, listings, Python's runners and SQL."""

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.guards import command_patterns
from tests.guards.test_commands import is_stopped


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pnpm dev", "pnpm run dev"),
        ("npm test", "npm t"),
        ("npm t", "npm run test"),
        ("npm start", "npm run-script start"),
        ("yarn build", "yarn run build"),
        ("bun dev", "bun run dev"),
    ],
)
def test_each_spelling_of_a_package_script_stops_the_other(one, other):
    assert is_stopped(one, other)
    assert is_stopped(other, one)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("pnpm run dev", "pnpm --filter web dev"),
        ("pnpm dev", "pnpm -F web run dev --port 3000"),
        ("yarn run build", "yarn workspace web build"),
        ("yarn workspace web build", "yarn workspace web run build"),
        ("npm run dev", "npm --prefix web run dev -- --open"),
        ("npm run db:*", "npm run db:reset"),
        ("pnpm publish*", "pnpm publish"),
        ("npm run", "npm run dev"),
    ],
)
def test_a_package_script_is_found_among_options(pattern, line):
    assert is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("npm run dev", "npm run build -- --mode dev"),
        ("npm run build", "npm run test -- build"),
        ("npm run build", "npm run --if-present test build"),
        ("pnpm dev", "pnpm add -D dev"),
        ("pnpm dev", "pnpm --filter dev build"),
        ("pnpm publish", "pnpm run publish"),
        ("bun test", "bun run test"),
        ("bun run build", "bun build a.ts"),
        ("yarn workspace web build", "yarn workspace api build"),
    ],
)
def test_only_the_scripts_own_place_counts(pattern, line):
    assert not is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git stash", "git stash list"),
        ("git stash", "git stash show -p"),
        ("git config", "git config --get user.name"),
        ("git config --global", "git config --global --list"),
        ("git config user.name", "git config user.name"),
        ("git tag", "git tag"),
        ("git tag", "git tag -l 'v1.*'"),
        ("git branch", "git -C web branch"),
        ("git branch", "git branch -avv"),
        ("git branch", "git branch --contains abc123"),
        ("git remote", "git remote -v"),
    ],
)
def test_a_listing_is_let_through(pattern, line):
    assert not is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git stash", "git stash"),
        ("git stash", "git stash push -m list"),
        ("git stash list", "git stash list"),
        ("git config", "git config user.name Ada"),
        ("git config", "git config --unset user.name"),
        ("git config --list", "git config --list"),
        ("git tag", "git tag -a v1 -m one"),
        ("git branch", "git branch topic"),
        ("git branch", "git branch -rd origin/old"),
        ("git branch -D", "git branch --merged | xargs git branch -D"),
        ("git", "git branch"),
    ],
)
def test_a_change_or_a_listing_that_is_named_is_stopped(pattern, line):
    assert is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("python", "uv run python a.py"),
        ("python3", "uv run --with a python -c 1"),
        ("pip", "conda run -n a pip list"),
        ("pytest", "poetry run pytest"),
        ("pytest", "uv run python -m pytest"),
        ("pytest", "uv run bash -c 'pytest -q'"),
    ],
)
def test_a_guard_on_bare_python_leaves_its_runners_open(pattern, line):
    assert not is_stopped(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("python", "python3 a.py"),
        ("pytest", "uv run ruff check && pytest"),
        ("pytest", "timeout 60 python -m pytest"),
        ("alembic", "uv run alembic upgrade head"),
        ("pip install", "uv run pip install a"),
    ],
)
def test_bare_python_and_other_programs_under_a_runner_are_stopped(pattern, line):
    assert is_stopped(pattern, line)


def test_the_guard_that_is_suggested_for_sql_stops_it():
    with pytest.raises(Refusal) as refused:
        command_patterns.clean("DROP TABLE")
    suggested = refused.value.next_step.split("`")[1]
    assert is_stopped(suggested, 'psql -c "DROP TABLE x"')
