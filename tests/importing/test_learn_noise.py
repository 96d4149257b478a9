"""Which commits, and which parts of their messages, are worth keeping."""

import pytest

from tests.importing.test_formats import TOKEN
from tests.support import git
from tests.support.git import Made
from tests.support.imports import summaries
from tests.support.learning import learn, tied_repository


@pytest.fixture
def repository(claude, tmp_path):
    return tied_repository(claude, tmp_path)


def test_merges_and_bots_are_left_out_and_counted(repository):
    git.add_history(repository, ["Add the cache", Made("Lock file maintenance", author="renovate[bot]")])
    git.git(repository, "switch", "--quiet", "--create", "side", "HEAD~")
    git.add_history(repository, [Made("Add a legend", author="copilot-swe-agent[bot]")])
    git.git(repository, "merge", "--quiet", "--message", "Bring in the main line", "@{-1}")

    said = learn()

    assert sorted(summaries()) == ["Add a legend", "Add the cache"]
    assert "Left out as merges: 1.\n" in said
    assert "Left out as bots' commits: 1.\n" in said


NOISE = [
    *("wip", "WIP: the parser", "fixup! Add the cache", "Initial commit", "More fixes", "Address review comments"),
    *("Update README.md", "Update quickstart.rst", "fix: typo (#12)", "Fix a typo in the tile guide", "cargo fmt"),
    *("style: wrap long lines", "v2.1.0", "release: tiles@4.1.1", "Release version 2.3.3", "Bump version to 0.9.19"),
    *("chore(deps): update dependency vite to v5.1.0", "Update dependencies", "chore: changelog [ci skip]"),
]
WORTH_KEEPING = [
    *("Drop 2.7", "Bump the timeout for slow disks", "Release the lock before the upload", "Format dates in UTC"),
    *("Merge adjacent tiles", "Suggest a command after a typo", "fix: escape glob path (#98)", "修复缓存"),
    "wip\n\nSessions moved to Postgres, since Redis lost them.",
    "Bump Pillow to 11.1\n\nEarlier versions decode our WebP tiles wrongly, which turned all water black on Android.",
]


def test_noise_is_told_from_what_only_looks_like_it(repository):
    git.add_history(repository, [*NOISE, Made("Refresh the pins", ("uv.lock",)), *WORTH_KEEPING])

    learn()

    assert summaries() == [message.partition("\n")[0] for message in WORTH_KEEPING]


def test_a_body_loses_its_trailers_and_what_a_template_left(claude, repository):
    body = (
        "<!--\nThank you!\n-->\n## Summary\n\n* Drop the cache\n\n* fix lint\n\n"
        "It served stale tiles.\n\nFixes: #12\n\n"
        "## Checklist\n\n- [x] I ran the tests\n\n---------\n\nCo-authored-by: Dev <dev@example.com>\nChange-Id: I12ab"
    )
    git.add_history(repository, [f"Drop the cache (#13)\n\n{body}"])

    learn()

    assert claude.record("change:1")["details"] == "It served stale tiles.\n\nFixes: #12"


ORDINARY_WORK = [
    *("Merge tag lists when two imports overlap", "Merge branch and tag pickers into one dropdown"),
    *("Bump upload timeout to 2.5 seconds", "Update tax rate to 0.21", "Update threshold to 0.8", "Revert v2.0"),
    *("Fix spelling suggestions crashing on empty input", "Fix broken links in password reset emails"),
    *("Fix typo in the query that dropped all users", "Fix crash on typo", "Update changelog parser for tables"),
    *("WIP limit per column is now enforced on drag", "wip: handle circular imports in the loader"),
    "fix\n\n会话现在保存在数据库里，因为缓存服务重启以后会丢失所有用户的登录状态。",
]


def test_ordinary_work_that_is_worded_like_noise_is_kept(repository):
    git.add_history(repository, [Made(message, ("src/app.py",)) for message in ORDINARY_WORK])

    learn()

    assert summaries() == [message.partition("\n")[0] for message in ORDINARY_WORK]


@pytest.mark.parametrize("path", ["src/changes.py", "src/changelog.ts", "bin/changes"])
def test_code_that_is_named_like_a_changelog_is_code(repository, path):
    git.add_history(repository, [Made("Group entries by day", (path,))])

    learn()

    assert summaries() == ["Group entries by day"]


def test_the_files_tell_noise_where_the_subject_cannot(repository):
    noise = {
        "Update vite to 5.1": ("package.json", "pnpm-lock.yaml"),
        "Fix broken links in the guide": ("docs/guide.md",),
        "Mention the new legend": ("CHANGES.rst",),
        "Merge branch 'legend' into main": ("src/app.py",),
    }
    git.add_history(repository, [*(Made(*pair) for pair in noise.items()), "Add the cache"])

    learn()

    assert summaries() == ["Add the cache"]


def test_explanations_that_look_like_trailers_or_a_checklist_stay(claude, repository):
    own = (
        "- [x] Sessions now expire after 30 minutes instead of never\n- [x] I moved the tiles to disk\n"
        "Caused by: the proxy dropping big headers\nReplaced by: RedisStore\nUser-session: now a signed cookie\n"
        "Generated with protoc 25, since 26 breaks our enums"
    )
    stock = "- [ ] Update the guide\n- [x] Tests pass\nBisected-by: Dev <dev@example.com>\nReviewed-by: Dev"
    git.add_history(repository, [f"Expire sessions\n\n{own}\n{stock}"])

    learn()

    assert claude.record("change:1")["details"] == own


def test_a_dry_run_shows_a_commit_for_each_reason(repository):
    git.add_history(repository, ["wip", "v2.1.0", "cargo fmt"])

    said = learn("--dry-run")

    assert "  saying too little: wip\n  bumps and releases: v2.1.0\n  typos and tidying: cargo fmt\n" in said


def test_such_a_sample_shows_no_secret(repository):
    git.add_history(repository, [f"fixup! Use {TOKEN}"])

    assert "  saying too little: fixup! Use [secret left out]\n" in learn("--dry-run")
