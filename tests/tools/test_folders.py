"""The project follows the folder, and the brief knows of commits that nobody logged."""

import os
import shutil
import time
from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from memory.git import paths
from memory.models import Change, Folder, Project
from memory.work import folders
from tests.support.briefs import project_in
from tests.support.git import commit, git, repository
from tests.support.owner import OWNER_HERE

REMOTE = "git@github.com:Example/Atlas.git"
UNLOGGED = "made since anything was last logged"


@pytest.fixture
def atlas(claude, tmp_path):
    folder = repository(tmp_path.resolve() / "my côde" / "atlas", REMOTE)
    tie(claude, folder)
    return folder


def tie(app, folder, project="Atlas"):
    return app.call("manage_projects", action="update", project=project, folder=str(folder))


def project_of(app, folder):
    return project_in(app.brief(None, folder=str(folder)))


def test_it_is_found_from_a_subfolder_and_a_worktree_and_not_from_a_namesake(claude, atlas, tmp_path):
    git(atlas, "worktree", "add", "--quiet", tmp_path / "wt-fix")
    (tmp_path / "link").symlink_to(atlas)
    (tmp_path / "plain" / "atlas").mkdir(parents=True)

    for folder in (atlas, atlas / "packages/web", tmp_path / "wt-fix/packages", tmp_path / "link", atlas.as_uri()):
        assert project_of(claude, folder) == "Atlas"
    for folder in (repository(tmp_path / "other" / "atlas"), tmp_path / "plain" / "atlas", "atlas", atlas.parent):
        assert project_of(claude, folder) is None
    assert "No project is tied to that folder" in claude.brief(None, folder=str(tmp_path / "other" / "atlas"))
    assert git(atlas, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("remote", "project"),
    [
        ("https://github.com/example/atlas", "Atlas"),
        ("https://me:hunter2@github.com/Example/Atlas.git/", "Atlas"),
        ("ssh://git@github.com:22/Example/Atlas.git", "Atlas"),
        ("git@github.com:Stranger/Atlas.git", None),
        ("https://gitlab.com/Example/Atlas.git", None),
    ],
)
def test_another_clone_is_known_by_its_remote_however_that_is_written(claude, atlas, tmp_path, remote, project):
    assert project_of(claude, repository(tmp_path / "atlas", remote) / "packages") == project


def test_so_is_a_clone_of_the_folder_itself_and_one_of_a_remote_that_came_later(claude, tmp_path):
    first = repository(tmp_path / "first")
    tie(claude, first)
    git(tmp_path, "clone", "--quiet", first, "second")
    git(tmp_path, "clone", "--quiet", "--bare", first, "hub.git")
    git(first, "remote", "add", "origin", "../hub.git")
    git(tmp_path, "clone", "--quiet", (tmp_path / "hub.git").as_uri(), "third")

    assert [project_of(claude, tmp_path / name) for name in ("second", "third")] == ["Atlas", "Atlas"]


@pytest.mark.both_engines
@pytest.mark.parametrize("strangers_remote", ["", "git@github.com:Stranger/atlas.git"])
@pytest.mark.parametrize("own_remote", ["", REMOTE])
def test_a_repository_that_has_taken_its_place_is_not_it(claude, cursor, tmp_path, own_remote, strangers_remote):
    tie(claude, atlas := repository(tmp_path / "atlas", own_remote))
    shutil.rmtree(atlas)
    repository(atlas, strangers_remote)

    assert project_of(claude, atlas) is None
    assert project_of(claude, repository(tmp_path / "clone", strangers_remote)) is None
    assert not tie(cursor, atlas).is_error
    assert project_of(claude, atlas) == "Atlas"


@pytest.mark.parametrize("how", [["rename", "origin", "template"], ["remove", "origin"]])
def test_it_follows_its_repository_to_a_new_origin_and_leaves_the_template_behind(claude, atlas, tmp_path, how):
    git(atlas, "remote", *how)
    git(atlas, "remote", "add", "origin", "git@github.com:Me/Own.git")
    git(atlas, "gc", "--quiet")
    derived = repository(tmp_path / "derived", "git@github.com:Me/Derived.git")
    git(derived, "remote", "add", "upstream", "git@github.com:Me/Own.git")
    clones = [
        repository(tmp_path / "own", "https://github.com/me/own"),
        repository(tmp_path / "sibling", REMOTE),
        derived,
    ]

    assert [project_of(claude, folder) for folder in (atlas, *clones)] == ["Atlas", "Atlas", None, None]


@pytest.mark.both_engines
def test_tying_from_a_worktrees_subfolder_ties_the_repository_and_stores_no_credentials(claude, tmp_path):
    main = repository(tmp_path.resolve() / "main", "https://me:hunter2@example.com/b.git")
    git(main, "worktree", "add", "--quiet", tmp_path / "fix")

    made = claude.ok("manage_projects", action="create", name="Borealis", folder=str(tmp_path / "fix/packages/web"))

    assert made["folders"] == [str(main)]
    assert Folder.objects.get().remote == "example.com/b"
    assert "Nothing changed" in tie(claude, main, "Borealis")["note"]


def test_the_nearest_tie_wins_in_every_clone(claude, atlas, tmp_path):
    web = Project.objects.get(pk=claude.create_project("Web"))
    folders.bind(web, str(atlas / "packages/web"), only_this_part=True, actor=OWNER_HERE)
    clone = repository(tmp_path / "clone", REMOTE)

    found = [project_of(claude, root / part) for root in (atlas, clone) for part in ("packages", "packages/web/src")]
    assert found == ["Atlas", "Web", "Atlas", "Web"]


def test_in_a_folder_of_many_repositories_the_named_project_wins_and_a_path_is_no_name(claude, atlas):
    claude.create_project("Borealis", folder=str(repository(atlas.parent / "borealis")))

    assert project_in(claude.brief("Borealis", folder=str(atlas))) == "Borealis"
    assert claude.log("decision", "Use Postgres")
    assert claude.call("log_work", project="C:\\code\\atlas", kind="todo", summary="x").code == "project_not_found"
    assert claude.call("log_work", folder=str(atlas), kind="todo", summary="x").code == "project_required"
    assert claude.call("manage_projects", action="create", name="C:\\code\\atlas").code == "bad_request"
    assert project_in(claude.brief(str(atlas / "packages"))) == "Atlas"


def test_an_app_that_was_started_above_three_repositories_saves_to_the_project_that_it_names(claude, connect, atlas):
    for name in ("Borealis", "Cirrus"):
        claude.create_project(name, folder=str(repository(atlas.parent / name)))
    above = connect("codex", folder=str(atlas.parent))

    above.log("decision", "Use Postgres", "atlas")

    assert claude.record("D1")["project"] == "Atlas"
    assert Project.objects.count() == 3


def test_no_app_takes_a_repository_from_its_project(claude, atlas, tmp_path):
    for folder in (atlas / "packages", repository(tmp_path / "clone", REMOTE)):
        refused = claude.call("manage_projects", action="create", name="Atlas 2", folder=str(folder))
        assert (refused.code, "belongs to Atlas" in refused["message"]) == ("folder_taken", True)
    assert Project.objects.count() == 1


@pytest.mark.parametrize(
    ("folder", "complaint"),
    [
        ("~", "Nearly every folder"),
        ("/", "Nearly every folder"),
        ("atlas", "not a full path"),
        ("/no/such", "no folder"),
    ],
)
def test_a_folder_that_cannot_be_a_projects_is_refused(claude, folder, complaint):
    assert complaint in tie(claude, folder)["message"]


def test_a_dotfiles_repository_in_the_home_folder_does_not_swallow_the_projects_below_it(claude, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(repository(tmp_path / "home", REMOTE)))

    assert tie(claude, tmp_path / "home/packages/web")["folders"] == [str(tmp_path.resolve() / "home/packages/web")]
    assert project_of(claude, tmp_path / "home/packages") is None


@pytest.mark.skipif(os.name != "posix", reason="named pipes")
def test_whatever_lies_where_gits_files_should_the_brief_answers(claude, atlas, tmp_path):
    for name in ("pipe", "junk", "loop"):
        (tmp_path / name).mkdir()
    os.mkfifo(tmp_path / "pipe" / ".git")
    (tmp_path / "junk" / ".git").write_bytes(b"gitdir: \xff\0" + b"x" * 5_000)
    (tmp_path / "loop" / ".git").symlink_to(".git")

    for folder in ("pipe", "junk", "loop", "x" * 3_000):
        assert project_of(claude, tmp_path / folder) is None


def test_a_caller_elsewhere_neither_ties_nor_probes_this_computers_folders(connect_as, atlas):
    remote, limited = connect_as(), connect_as(on_this_computer=True, projects=frozenset())

    assert tie(remote, atlas).code == "not_allowed_remotely"
    assert (project_of(remote, atlas), project_of(limited, atlas)) == (None, None)
    assert str(atlas) not in remote.call("manage_projects", action="update", project="Atlas", description="x").text


def test_a_tie_comes_back_with_its_deleted_project(claude, atlas):
    claude.ok("manage_projects", action="delete", project="Atlas")
    assert project_of(claude, atlas) is None
    claude.undo("project 1", "#1")
    assert project_of(claude, atlas / "packages") == "Atlas"


@pytest.mark.both_engines
def test_a_tie_can_be_undone(claude, atlas):
    assert not claude.undo("folder 1").is_error
    assert project_of(claude, atlas / "packages") is None
    assert "by the folder's name alone" in claude.brief(None, folder=str(atlas))


@pytest.mark.parametrize(
    "text",
    [
        "file:///c%3A/My%20Code/atlas",
        "/c:/My Code/atlas",
        "/c/My Code/atlas",
        "C:\\My Code\\atlas\\",
        "\\\\?\\c:\\my code\\Atlas",
    ],
)
def test_on_windows_each_spelling_of_a_path_names_one_folder(text):
    assert paths.key(paths.to_native(text, "win32"), "win32") == "c:\\my code\\atlas"


def test_the_brief_tells_of_commits_until_something_is_logged(claude, cursor, atlas, tmp_path):
    assert UNLOGGED not in cursor.brief()
    git(atlas, "worktree", "add", "--quiet", tmp_path / "fix")
    commit(atlas, 2)
    commit(tmp_path / "fix")

    assert f"3 commits were {UNLOGGED}" in cursor.brief()
    claude.log("change", "Added retries")
    assert UNLOGGED not in cursor.brief()


@pytest.mark.both_engines
def test_the_commit_that_follows_its_record_is_not_held_against_anyone(claude, atlas):
    claude.log("change", "Added retries")
    commit(atlas)
    assert UNLOGGED not in claude.brief()

    Change.objects.update(recorded_at=F("recorded_at") - timedelta(hours=1))
    assert UNLOGGED in claude.brief()


def test_commits_that_were_pulled_or_are_long_past_do_not_count_and_those_of_the_readers_clone_do(
    claude, atlas, tmp_path
):
    git(tmp_path, "clone", "--quiet", atlas, "theirs")
    commit(tmp_path / "theirs", 2)
    git(atlas, "pull", "--quiet", tmp_path / "theirs")
    assert UNLOGGED not in claude.brief()
    assert f"2 commits were {UNLOGGED}" in claude.brief(None, folder=str(tmp_path / "theirs"))

    Change.objects.update(recorded_at=F("recorded_at") - timedelta(days=60))
    Path(atlas, ".git/logs/HEAD").unlink()
    commit(atlas, 2, GIT_COMMITTER_DATE=f"{int(time.time()) - 20 * 86_400} +0000")
    assert UNLOGGED not in claude.brief()
