"""Learning from a repository, on the pages."""

import re

import pytest

from tests.pages.conftest import text_of
from tests.support import git, hostile
from tests.support.imports import command, summaries


@pytest.fixture
def folder(tmp_path):
    folder = git.empty_repository(tmp_path / "atlas")
    git.add_history(folder, [git.Made("Add the cache", days_ago=9_000), f"Drop {hostile.MARKUP}"])
    return folder


@pytest.fixture
def atlas(me, folder):
    me.send("/projects/new/", name="Atlas", folder=str(folder))


def test_creating_a_project_with_a_repository_offers_it(me, folder):
    page = me.send("/projects/new/", name="Atlas", folder=str(folder))

    assert f"instruction files and commits in {folder}" in text_of(page)


def test_a_folder_that_is_not_there_is_named_and_no_project_is_made(me, tmp_path):
    page = me.send("/projects/new/", name="Atlas", folder=str(tmp_path / "gone"))

    assert "There is no folder" in page
    assert "Atlas" not in text_of(me.read("/projects/"))


def test_the_preview_shows_commits_as_text_and_saves_nothing(me, atlas):
    page = me.send("/projects/1/learn/", since="")

    assert "New: 2 commits." in page
    assert hostile.MARKUP in text_of(page)
    assert hostile.MARKUP not in page
    assert summaries() == []


def test_saving_keeps_to_the_day_that_was_chosen(me, atlas):
    me.send("/projects/1/learn/", since="2020-01-01", save="1")

    assert summaries() == [f"Drop {hostile.MARKUP}"]


def test_saving_leads_to_the_project_which_counts_its_commits(me, atlas):
    page = me.send("/projects/1/learn/", save="1")

    assert "Saved 2 commits." in page
    assert '<a href="/projects/1/records/?kind=change">2 commits from git</a>' in page


def test_the_undo_that_is_offered_then_takes_it_all_out(me, atlas):
    (undo,) = set(re.findall(r'"(/steps/\w+/undo/)"', me.send("/projects/1/learn/", save="1")))

    me.send(undo)

    assert summaries() == []


def test_the_page_switches_git_capture_on(me, atlas):
    assert "Git capture is on" not in me.read("/projects/1/learn/")

    assert "Git capture is on" in me.send("/projects/1/learn/capture/")


def test_a_project_without_a_repository_is_tied_to_one_on_the_page(me, claude, folder):
    page = me.send("/projects/1/learn/tie/", folder=str(folder))

    assert f"instruction files and commits in {folder}" in text_of(page)


def test_deleting_the_lines_that_have_gone_is_undone_as_one(me, atlas, folder):
    (folder / "AGENTS.md").write_text("- Keep the tiles small\n- Always run the linter first\n- Name things plainly\n")
    me.send("/projects/1/learn/", save="1")
    learnt = sorted(summaries())
    (folder / "AGENTS.md").write_text("- Keep the tiles small\n")
    gone = re.findall(r'name="gone" value="(\d+)"', me.send("/projects/1/learn/", since=""))
    page = me.send("/projects/1/learn/", retire="1", gone=gone)
    assert len(summaries()) == len(learnt) - 2

    me.send(re.search(r'"(/steps/\w+/undo/)"', page)[1])

    assert sorted(summaries()) == learnt


def test_the_preview_links_to_an_import_that_waits(me, atlas):
    command("learn", "--project", "Atlas")

    assert 'Waiting in <a href="/inbox/1/">import #1</a>: 2 records.' in me.send("/projects/1/learn/", since="")


def test_a_record_whose_line_has_left_its_file_can_be_deleted_there(me, folder, atlas):
    (folder / "AGENTS.md").write_text("- Use npm for installing packages")
    me.send("/projects/1/learn/", save="1")
    (folder / "AGENTS.md").write_text("- Use pnpm for installing packages")
    (listed,) = re.findall(r'name="gone" value="(\d+)"', me.send("/projects/1/learn/", since=""))

    me.send("/projects/1/learn/", retire="1", gone=listed)

    assert "Use npm for installing packages" not in summaries()


def test_a_visitor_cannot_have_it_read(atlas, visitor):
    assert visitor.post("/projects/1/learn/", {"save": "1"}).status_code == 403
