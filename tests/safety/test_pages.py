"""The Backups page, the switches for updates, and how what is erased looks."""

import pytest

from flowstate_site.lib import config
from identity import signin
from memory.db import backup_files
from tests.pages.conftest import signed_in, text_of
from tests.safety.test_erase import MARK, erase


@pytest.fixture
def me(store):
    return signed_in(signin.make_link(for_terminal=True))


@pytest.mark.both_engines
def test_back_up_now_lists_the_copy_and_a_failure_is_shown_with_its_cause(me, folder):
    assert "There is no backup yet" in me.read("/backups/")
    (folder / "backups").touch()
    assert "Backup failed just now Could not make a backup: Cannot create" in text_of(me.send("/backups/now/"))
    (folder / "backups").unlink()

    page = text_of(me.send("/backups/now/"))

    assert ("failed" in page, page.count(backup_files.list_copies()[0].path.name)) == (False, 3)


def test_a_link_that_an_ai_can_read_only_looks(store):
    visitor = signed_in(signin.link_for_chat())

    assert "Back up now" not in visitor.read("/backups/")
    for path in ("/backups/now/", "/settings/updates/update_check/"):
        assert visitor.post(path, {"to": "off"}).status_code == 403
    assert (backup_files.list_copies(), config.file().exists()) == ([], False)


def test_a_switch_is_saved_and_says_when_something_else_comes_first(me):
    assert "may update this copy: off" in text_of(me.send("/settings/updates/self_update/", to="off"))
    assert "as it is because of FLOWSTATE_UPDATE_CHECK" in me.send("/settings/updates/update_check/", to="on")


@pytest.mark.both_engines
def test_no_page_has_the_words_of_what_is_erased_nor_offers_to_undo_it(me, claude):
    claude.log("todo", f"Try {MARK}")
    claude.todos("update", 1, description=MARK)
    me.post("/records/todo/1/delete/", {"confirmed": "1"})

    erase("todo:1")

    for path in ("/records/todo/1/", "/who/", "/projects/1/history/"):
        assert "[erased]" in me.read(path), path
    assert "/undo/" not in me.read("/records/todo/1/").partition("<main")[2]
    for path in ("/", "/projects/1/", "/projects/1/todos/", "/records/todo/1/", "/admin/memory/rowchange/"):
        assert MARK not in me.read(path), path
