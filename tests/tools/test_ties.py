"""Which folders a tie reaches, who may make one, and how it follows its repository."""

import shutil

import pytest
from django.conf import settings

from flowstate_site.lib.refusal import Refusal
from memory.models import Capture, Folder, FormerFile, Project
from memory.work import folders
from memory.work.code_check import Checker
from review import capture
from tests.support import owner
from tests.support.git import commit, git, repository
from tests.support.imports import command
from tests.support.owner import OWNER_HERE
from tests.tools.test_folders import REMOTE, UNLOGGED, project_of, tie

LIBRARY = "git@github.com:Example/Library.git"


@pytest.fixture
def code(tmp_path):
    (tmp_path / "code" / "notes").mkdir(parents=True)
    return tmp_path.resolve() / "code"


@pytest.fixture
def ruled(claude, code):
    """The repository of Atlas, which has a hard rule. Borealis has none."""
    tie(claude, repository(code / "atlas", REMOTE))
    owner.add_rule("Never force-push")
    claude.create_project("Borealis")
    return code / "atlas"


@pytest.fixture
def local(claude, code):
    """A tied repository without a remote."""
    tie(claude, repository(code / "atlas"))
    return code / "atlas"


def limited_to(connect_as, name):
    return connect_as(on_this_computer=True, projects=frozenset([Project.objects.get(name=name).uuid]))


def test_a_plain_folders_tie_stops_at_a_repository(claude, code):
    tie(claude, code)

    assert project_of(claude, code / "notes") == "Atlas"
    assert project_of(claude, repository(code / "stranger") / "packages") is None


def test_the_answer_in_such_a_repository_points_to_the_folders_project(claude, code):
    tie(claude, code)

    assert "It lies in the folder of the first one listed" in claude.brief(None, folder=str(repository(code / "api")))


def test_one_command_ties_a_plain_folder_with_its_repositories(claude, code):
    inside = [repository(code / name) for name in ("api", "web")]

    assert "are left out: api, web" in command("projects", "bind", "Atlas", code).out
    command("projects", "bind", "Atlas", code, "--with-repositories")

    assert [project_of(claude, folder) for folder in inside] == ["Atlas", "Atlas"]


def test_a_tied_folder_keeps_its_project_when_it_becomes_a_repository(claude, code):
    tie(claude, code)

    assert project_of(claude, repository(code) / "packages") == "Atlas"


def test_a_submodule_and_a_nested_repository_belong_to_the_tied_one(claude, local, tmp_path):
    git(local, "submodule", "add", "--quiet", repository(tmp_path / "library"), "library")

    assert project_of(claude, local / "library") == project_of(claude, repository(local / "vendor")) == "Atlas"


def test_no_app_ties_a_repository_inside_one_with_hard_rules(claude, ruled):
    refused = tie(claude, nested := repository(ruled / "vendor"), "Borealis")

    assert refused.code == "folder_taken"
    assert "flowstate projects bind" in refused["next"]
    assert project_of(claude, nested) == "Atlas"


@pytest.mark.parametrize("inner", ["notes", "api"])
def test_no_app_ties_a_part_of_a_plain_folder_with_hard_rules(claude, code, inner):
    repository(code / "api")
    tie(claude, code)
    owner.add_rule("Never force-push")

    assert claude.call("manage_projects", action="create", name="New", folder=str(code / inner)).code == "folder_taken"


def test_no_app_ties_a_subfolder_of_a_clone_with_hard_rules(ruled, tmp_path):
    clone = repository(tmp_path / "clone", REMOTE)

    with pytest.raises(Refusal, match="hard rules"):
        command("projects", "bind", "Borealis", clone / "packages", "--subfolder")


def test_the_owner_ties_a_repository_inside_one_with_hard_rules(claude, ruled):
    folders.bind(Project.objects.get(name="Borealis"), str(repository(ruled / "vendor")), actor=OWNER_HERE)

    assert project_of(claude, ruled / "vendor") == "Borealis"


def test_an_app_ties_a_nested_repository_where_no_rules_hold(claude, local):
    claude.create_project("Borealis", folder=str(repository(local / "vendor")))

    assert project_of(claude, local / "vendor") == "Borealis"


@pytest.mark.parametrize("inner", ["clone", "worktree"])
def test_tying_its_source_elsewhere_takes_no_nested_checkout_from_the_rules(claude, ruled, tmp_path, inner):
    library = repository(tmp_path / "library", LIBRARY)
    repository(ruled / "clone", LIBRARY)
    git(library, "worktree", "add", "--quiet", ruled / "worktree")

    assert not tie(claude, library, "Borealis").is_error
    assert project_of(claude, ruled / inner) == "Atlas"


@pytest.mark.both_engines
def test_the_owners_tie_reaches_a_nested_clone(claude, ruled, tmp_path):
    library = repository(tmp_path / "library", LIBRARY)
    folders.bind(Project.objects.get(name="Borealis"), str(library), actor=OWNER_HERE)

    assert project_of(claude, repository(ruled / "clone", LIBRARY)) == "Borealis"


def test_clones_keep_their_project_when_another_gets_the_same_remote(claude, cursor, ruled, tmp_path):
    tie(claude, other := repository(tmp_path / "other"), "Borealis")
    git(other, "remote", "add", "origin", REMOTE)

    assert tie(cursor, other, "Borealis").code == "folder_taken"
    assert project_of(claude, repository(tmp_path / "clone", REMOTE)) == "Atlas"


def test_no_app_points_a_tie_with_hard_rules_at_another_repository(claude, cursor, ruled, tmp_path):
    shutil.rmtree(ruled)

    assert tie(cursor, repository(ruled, LIBRARY)).code == "user_only"
    assert project_of(claude, repository(tmp_path / "clone", REMOTE)) == "Atlas"


def test_no_app_unties_a_project_with_hard_rules(ruled):
    with pytest.raises(Refusal, match="only the user unties"):
        command("projects", "unbind", "Atlas")


def test_a_limited_key_gets_one_refusal_whatever_is_at_the_path(claude, connect_as, code):
    tie(claude, code)
    claude.create_project("Borealis")
    guest = limited_to(connect_as, "Borealis")
    tried = [code, code / "notes", repository(code / "api"), code / "missing", code.parent]

    (refusal,) = {tie(guest, folder, "Borealis").text for folder in tried}

    assert "not_allowed_remotely" in refusal
    assert Folder.objects.count() == 1


def test_a_limited_key_does_not_get_its_own_project_in_the_folder_of_a_hidden_one(claude, connect_as, local):
    claude.create_project("Borealis", folder=str(repository(local / "vendor")))
    guest = limited_to(connect_as, "Atlas")

    assert project_of(guest, local) == "Atlas"
    assert project_of(guest, local / "vendor") is None
    assert "Borealis" not in guest.brief(None, folder=str(local / "vendor"))


def test_a_limited_key_learns_nothing_of_a_path_from_its_projects_name(claude, connect_as, local, code):
    claude.create_project("Borealis")
    guest = limited_to(connect_as, "Borealis")

    assert guest.brief(None, folder=str(local / "borealis")) == guest.brief(None, folder=str(code / "borealis"))


@pytest.mark.parametrize(
    ("named", "folder"),
    [
        ("Client B", "/work/clientB/api"),
        ("Client B", "/work/atlas"),
        (None, "/work/clientB/api"),
        (None, "/work/borealis/atlas"),
        ("Atl", ""),
        ("real", ""),
    ],
)
def test_a_read_never_answers_with_a_project_that_was_not_meant(claude, named, folder):
    for name in ("api", "Borealis"):
        claude.create_project(name)

    assert "FlowState brief" not in claude.brief(named, folder=folder)


def test_an_unknown_name_is_not_answered_with_the_folders_project(claude, local):
    answer = claude.brief("Client B", folder=str(local))

    assert "FlowState brief" not in answer
    assert "That folder is tied to the first one listed" in answer


def test_a_subfolder_of_a_repository_is_not_taken_for_its_namesake(claude, code):
    assert project_of(claude, repository(code / "stranger") / "atlas") is None


@pytest.mark.parametrize("new", ["code/renamed", "archive/2026/atlas"])
def test_a_repository_without_a_remote_keeps_its_project_when_it_moves(claude, local, tmp_path, new):
    (tmp_path / new).parent.mkdir(parents=True, exist_ok=True)

    assert project_of(claude, local.rename(tmp_path / new) / "packages") == "Atlas"
    assert str(tmp_path.resolve() / new) in command("projects").out


@pytest.mark.both_engines
def test_a_tie_follows_a_renamed_parent_folder_unasked(local, code):
    renamed = code.rename(code.with_name("work"))

    assert str(renamed / "atlas") in command("projects").out


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_copy_or_fork_of_the_same_template_does_not_inherit_the_project(claude, code, tmp_path, is_deleted):
    template = repository(code / "template")
    tie(claude, atlas := shutil.copytree(template, code / "atlas"))
    copies = [shutil.copytree(source, code / f"from-{source.name}") for source in (template, atlas)]
    git(code, "clone", "--quiet", atlas, "fork")
    git(code / "fork", "remote", "remove", "origin")

    if is_deleted:
        shutil.rmtree(atlas)
    else:
        atlas.rename(tmp_path / "moved")

    assert [project_of(claude, folder) for folder in (template, *copies, code / "fork")] == [None] * 4


def test_a_repository_that_moved_before_it_was_ever_noted_is_followed_and_its_fork_is_not(claude, local, code):
    git(code, "clone", "--quiet", local, "fork")
    git(code / "fork", "remote", "remove", "origin")
    shutil.rmtree(settings.DATA_FOLDER / "repositories")
    local.rename(code / "renamed")

    assert [project_of(claude, code / name) for name in ("fork", "renamed")] == [None, "Atlas"]


def test_the_old_path_is_free_for_another_project(claude, local, code):
    local.rename(code / "renamed")
    claude.create_project("Borealis", folder=str(repository(local)))

    assert [project_of(claude, folder) for folder in (code / "renamed", local)] == ["Atlas", "Borealis"]


def test_a_moved_repository_cannot_be_tied_to_another_project(claude, local, tmp_path):
    claude.create_project("Borealis")

    assert tie(claude, local.rename(tmp_path / "moved"), "Borealis").code == "folder_taken"


def test_a_clone_of_the_folder_keeps_the_project_when_the_folder_moves(claude, local, code):
    git(code, "clone", "--quiet", local, "second")
    local.rename(code / "renamed")

    assert project_of(claude, code / "second") == "Atlas"


def test_unlogged_commits_are_counted_in_a_renamed_repository(claude, local, code):
    commit(local.rename(code / "renamed"), 2)

    assert f"2 commits were {UNLOGGED}" in claude.brief()


@pytest.mark.both_engines
def test_git_capture_follows_a_moved_repository(claude, local, tmp_path):
    capture.enable(Project.objects.get(), str(local), actor=OWNER_HERE)
    commit(moved := local.rename(tmp_path / "moved"))
    claude.brief(None, folder=str(moved))

    assert capture.run(Capture.objects.get()).saved == 1


@pytest.mark.both_engines
def test_the_code_check_follows_a_renamed_repository(local, code):
    checker = Checker()
    checker.read_projects()
    git(local.rename(code / "renamed"), "rm", "--quiet", "packages/web/app.js")

    checker.check()

    assert FormerFile.objects.filter(name="packages/web/app.js").exists()


def clone_of(source, folder, remote):
    git(source, "clone", "--quiet", source, folder)
    git(folder, "remote", "set-url", "origin", remote)
    return folder


def test_a_clone_with_the_old_address_keeps_the_project_when_the_origin_changes(claude, ruled, code):
    second = clone_of(ruled, code / "second", REMOTE)
    git(ruled, "remote", "set-url", "origin", LIBRARY)

    assert project_of(claude, second) == "Atlas"
    assert tie(claude, second, "Borealis").code == "folder_taken"


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([["set-url", "origin", LIBRARY]], "Atlas"),
        ([["remove", "origin"], ["add", "origin", LIBRARY]], None),
        ([["rename", "origin", "template"], ["add", "origin", LIBRARY]], None),
    ],
)
def test_a_new_address_keeps_the_other_clones_and_a_new_origin_does_not(claude, code, steps, found):
    source = repository(code / "source")
    first, second = (clone_of(source, code / name, REMOTE) for name in ("first", "second"))
    tie(claude, first)

    for step in steps:
        git(first, "remote", *step)

    assert [project_of(claude, folder) for folder in (first, second)] == ["Atlas", found]


@pytest.mark.both_engines
def test_a_repository_keeps_its_project_when_its_first_commit_is_pruned(claude, cursor, local, code):
    owner.add_rule("Never force-push")
    git(local, "commit", "--quiet", "--amend", "--message", "Start again")
    git(local, "reflog", "expire", "--expire=now", "--all")
    git(local, "gc", "--quiet", "--prune=now")

    assert "Never force-push" in claude.brief(None, folder=str(local))
    assert project_of(claude, renamed := local.rename(code / "renamed")) == "Atlas"
    assert not tie(cursor, renamed).is_error


@pytest.mark.parametrize("tied", ["atlas", "atlas/packages", "."])
def test_no_app_ties_the_folder_that_a_project_with_hard_rules_is_named_after(claude, code, tied):
    repository(code / "atlas")
    owner.add_rule("Never force-push")

    refused = claude.call("manage_projects", action="create", name="Atlas 2", folder=str(code / tied))

    assert refused.code == "folder_taken"
    assert "Never force-push" in claude.brief(None, folder=str(code / "atlas"))
    assert not tie(claude, code / tied).is_error


def test_an_app_ties_the_namesake_of_a_project_without_rules(claude, code):
    claude.create_project("Atlas 2", folder=str(repository(code / "atlas")))

    assert project_of(claude, code / "atlas") == "Atlas 2"
