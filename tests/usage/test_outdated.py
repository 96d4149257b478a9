"""Clean-up suggests muting what is always shown, but only on a sign of age."""

from datetime import timedelta

import pytest
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import hook_answers
from memory.models import FormerFile, Mute, Record, Revision
from memory.work.code_check import Checker
from review import cleanup, descriptions
from review.models import Item
from tests.support import git, owner
from tests.support.clock import later
from tests.support.hooks import FILE, GOTCHA
from tests.support.imports import command
from tests.support.learning import commit_files, tied_repository
from tests.usage.conftest import flush


def show(hooks, times=10):
    for _ in range(times):
        hooks.reads(FILE)
    flush()


def suggested(app):
    done = app.ok("manage_memory", action="cleanup", project="Atlas")
    return [descriptions.title(item) for item in Item.objects.filter(pk__in=done["item_ids"])]


def remove_file(now_at=""):
    FormerFile.objects.create(project_id=1, name=FILE, now_at=now_at, gone_at=timezone.now() + timedelta(days=2))


@pytest.fixture
def item(hooks, claude):
    show(hooks)
    remove_file()
    suggested(claude)
    return Item.objects.get(kind="outdated").pk


@pytest.mark.both_engines
def test_a_record_whose_file_is_gone_is_suggested_with_the_reason(hooks, claude):
    show(hooks)
    remove_file()

    (title,) = suggested(claude)

    assert title.endswith(f"Apps were given it 10 times in the last 4 weeks, but {FILE}, which it is about, is gone.")


def test_so_is_a_setting_that_nobody_has_checked_for_half_a_year(hooks, claude):
    claude.log("learning", "The dev server is on port 8080", files=[FILE])

    with later(days=181):
        show(hooks)
        (title,) = suggested(claude)

    assert "learning #2" in title
    assert "for 181 days" in title


def test_so_is_a_record_of_a_branch_that_was_left(hooks, claude):
    left = Revision.objects.create(project_id=1, branch="spike", commit="a" * 40, is_merged=False)
    Record.objects.filter(kind="learning").update(revision=left)

    with later(days=91):
        show(hooks)
        (title,) = suggested(claude)

    assert "on the branch spike, which was never merged" in title


def test_being_old_and_always_shown_is_not_enough(hooks, claude):
    with later(days=400):
        show(hooks, 30)

        assert suggested(claude) == []


def test_a_record_that_is_seldom_shown_is_left_alone(hooks, claude):
    show(hooks, 9)
    claude.find("listeners")
    flush()
    remove_file()

    assert suggested(claude) == []


def test_a_renamed_file_is_no_sign_of_age(hooks, claude):
    show(hooks)
    remove_file(now_at="web/main.js")

    assert suggested(claude) == []


def test_nor_is_one_gone_file_of_several(hooks, claude):
    claude.log("learning", "Routes load lazily", files=[FILE, "routes.js"])
    show(hooks)
    remove_file()

    assert not any("learning #2" in title for title in suggested(claude))


@pytest.mark.parametrize(
    "settle",
    [
        lambda app: owner.pin("learning 1"),
        lambda app: owner.mute("learning 1"),
        lambda app: app.memory("mark_checked", "learning 1"),
    ],
)
def test_a_pinned_muted_or_checked_record_is_left_alone(hooks, claude, settle):
    show(hooks)
    remove_file()

    settle(claude)

    assert suggested(claude) == []


def test_approving_mutes_it(item, claude):
    owner.approve(item)

    assert GOTCHA not in claude.brief()


def test_no_app_approves_it_by_a_quote(item, cursor):
    assert cursor.review("approve", item, user_request="Yes, that one can go").code == "user_only"


def test_once_rejected_it_is_not_asked_again(item, hooks, claude):
    owner.reject(item)
    show(hooks)

    assert suggested(claude) == []


def test_nor_once_the_owner_has_taken_the_mute_back(item, claude, me):
    owner.approve(item)

    me.send("/records/learning/1/mute/", project=1, do="unmute")

    assert not Mute.objects.exists()
    assert suggested(claude) == []


@pytest.mark.both_engines
def test_the_question_goes_when_the_owner_has_muted_the_record_meanwhile(item):
    owner.mute("learning 1")

    cleanup.withdraw_moot()

    assert owner.waiting(kind="outdated") == []


def test_it_cannot_be_approved_once_the_file_is_back(item):
    FormerFile.objects.all().delete()

    with pytest.raises(Refusal, match="no longer holds"):
        owner.approve(item)


def test_the_question_waits_until_the_file_is_back(item):
    cleanup.withdraw_moot()
    assert owner.waiting() == [item]

    FormerFile.objects.all().delete()
    cleanup.withdraw_moot()

    assert owner.waiting() == []


def test_for_a_record_from_everywhere_it_says_that_all_projects_lose_it(hooks):
    owner.log("learning", "The proxy is on port 3128", "Everywhere")
    with later(days=181):
        for _ in range(10):
            hooks.brief()
        flush()
        command("cleanup", "--project", "Everywhere", "--queue")

        assert "Marks it as not useful in all projects" in command("review", *owner.waiting(kind="outdated")).out


@pytest.fixture
def after_deleting(claude, tmp_path):
    """Show a learning often, delete src/a.py by a commit of that many days from now, and return what is suggested."""
    folder = tied_repository(claude, tmp_path.resolve())
    commit_files(folder, "Start", {"src/a.py": "a", "src/b.py": "b"})

    def suggest(summary, days=2, **more):
        claude.log("learning", summary, **more)
        for _ in range(10):
            hook_answers.brief("claude-code", [str(folder)])
        flush()
        git.git(folder, "rm", "src/a.py")
        if days is not None:
            git.commit(folder, GIT_AUTHOR_DATE=(timezone.now() + timedelta(days=days)).isoformat(timespec="seconds"))
        checker = Checker()
        checker.read_projects()
        checker.check()
        return suggested(claude)

    return suggest


@pytest.mark.both_engines
@pytest.mark.parametrize(("summary", "files"), [("Signals are optional", ["src/a.py"]), ("Mind src/a.py", [])])
def test_git_tells_that_the_file_went_after_the_record(after_deleting, summary, files):
    (title,) = after_deleting(summary, files=files)

    assert "src/a.py, which it is about, is gone" in title


def test_a_record_whose_listed_file_is_there_is_left_alone(after_deleting):
    assert after_deleting("Settings load as in src/a.py", files=["src/b.py"]) == []


@pytest.mark.parametrize("files", [[], ["src/a.py"]])
def test_so_is_one_that_names_another_file_that_is_there(after_deleting, files):
    assert after_deleting("Do not bring back a.py: its checks now live in b.py", files=files) == []


@pytest.mark.parametrize("days", [-2, 0.1, None], ids=["before", "with the same work", "only staged"])
def test_so_is_one_that_may_explain_the_removal(after_deleting, days):
    assert after_deleting("We removed src/a.py on purpose", days) == []


def test_the_path_of_a_removed_file_is_not_called_unchecked_half_a_year_later(hooks, claude):
    FormerFile.objects.create(project_id=1, name="src/a.py", gone_at=timezone.now())
    claude.log("learning", "We removed src/a.py on purpose", files=[FILE])

    with later(days=181):
        show(hooks)

        assert suggested(claude) == []
