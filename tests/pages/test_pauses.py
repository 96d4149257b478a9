"""What a pause does to claims, and what the page and the command say of who can write."""

import pytest

from memory.models import Change, Claim
from tests.pages.conftest import text_of
from tests.support import owner

STILL_STOPPED = "cursor is resumed, but the pause of codex still stops its writes"


@pytest.fixture
def sharing(claude, connect_as):
    """Cursor and Codex come in by one key. They hold todos 1 and 2, and Claude Code holds todo 3."""
    apps = [connect_as(app=name, sign_in="cloud", window=name) for name in ("cursor", "codex")]
    for number, app in enumerate([*apps, claude], 1):
        claude.todos("add", title=f"Task {number}")
        app.todos("claim", number)
    return apps


def claimed():
    return sorted(Claim.objects.values_list("todo__number", flat=True))


@pytest.mark.both_engines
@pytest.mark.parametrize("door", ["me", "visitor"])
def test_pausing_an_app_releases_the_claims_of_all_that_it_stops(request, sharing, door):
    page = request.getfixturevalue(door).send("/apps/pause/", app="Cursor")

    assert "Released 2 claims: todo #1, todo #2." in page
    assert claimed() == [3]


@pytest.mark.long
@pytest.mark.parametrize("name", ["cursor", "cloud"])
def test_the_command_releases_them_too_by_the_apps_name_or_the_keys(sharing, name):
    owner.piped("apps", "pause", name)

    assert claimed() == [3]


def test_a_paused_app_hears_why_its_claim_has_gone(me, sharing):
    me.send("/apps/pause/", app="cursor")

    assert "paused this app's writes, which released your claim on todo #1" in sharing[0].todos("list").notices[0]


def test_undo_gives_no_claim_back_to_an_app_that_is_paused(me, sharing):
    me.send("/todos/1/release/", claim=Claim.objects.get(todo__number=1).pk)
    me.send("/apps/pause/", app="cursor")
    release = Change.objects.get(event="todo_release", author__identified_by="owner")

    assert "its holder is paused" in me.send(f"/steps/{release.code}/undo/", next="/apps/")
    assert claimed() == [3]


def test_the_page_says_that_an_app_can_write_again_only_once_it_can(me, sharing):
    for name in ("cursor", "codex"):
        me.send("/apps/pause/", app=name)

    page = text_of(me.send("/apps/resume/", app="cursor"))
    assert STILL_STOPPED in page
    assert "The pause of codex stops its writes" in page
    assert sharing[0].todos("claim", 1).code == "paused_by_user"

    assert "codex can write again" in me.send("/apps/resume/", app="codex")
    assert sharing[0].todos("claim", 1).code is None


@pytest.mark.long
def test_the_command_says_the_same(me, sharing):
    for name in ("cursor", "codex"):
        me.send("/apps/pause/", app=name)

    assert STILL_STOPPED in owner.run("apps", "resume", "cursor").screen
    assert "paused with codex" in owner.piped("apps", "list").screen
