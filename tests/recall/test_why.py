"""`flowstate why` tells the story of a file or folder."""

import json
import re

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.git import file_history
from memory.git.repository import GitError, Repository
from memory.models import FormerFile, Record
from memory.work import edits, file_commits, file_stories
from tests.support import git
from tests.support.git import Made
from tests.support.imports import command
from tests.support.learning import commit_files, learn, tied_repository
from tests.support.owner import OWNER_HERE

CODE = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def atlas(claude, tmp_path, monkeypatch):
    folder = tied_repository(claude, tmp_path.resolve())
    commit_files(folder, "Cache the tiles", {"src/cache.py": CODE})
    monkeypatch.chdir(folder)
    return folder


def why(*arguments):
    return command("why", *arguments).out


def told(*arguments):
    return [row["summary"] for row in json.loads(why("--json", *arguments))["items"]]


def refusal(*arguments):
    with pytest.raises(Refusal) as raised:
        why(*arguments)
    return str(raised.value)


@pytest.mark.both_engines
def test_records_and_commits_come_oldest_first(claude, tmp_path):
    folder = tied_repository(claude, tmp_path.resolve())
    git.add_history(folder, [Made("Cache the tiles", ("src/cache.py",), days_ago=2)])
    kinds = ["learning", "todo", "decision", "change", "problem"]
    for kind in kinds:
        claude.log(kind, f"A {kind}", files=["src/cache.py"])
    git.add_history(folder, [Made("Expire the tiles", ("src/cache.py",), days_ago=-1)])

    assert told(folder / "src/cache.py") == ["Cache the tiles", *(f"A {kind}" for kind in kinds), "Expire the tiles"]


def test_a_superseded_decision_says_what_replaced_it(claude, atlas):
    claude.log("decision", "Keep tiles in memory", files=["src/cache.py"])
    claude.links("add", link_type="supersedes", item_id=claude.log("decision", "Use Redis"), target_id=1)

    assert re.search(r"\(superseded by decision:2\) \| Keep tiles in memory\n +Replaced by \| Use Redis", why("src"))


def test_a_problem_comes_with_its_solution(claude, atlas):
    problem = claude.log("problem", "Stale tiles from src/cache.py")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=problem, summary="Key by zoom")

    assert "Solution | Key by zoom" in why("src/cache.py")


def test_a_finished_todo_is_left_out(claude, atlas):
    claude.todos("update", claude.log("todo", "Trim src/cache.py"), status="done")

    assert told("src/cache.py") == ["Cache the tiles"]


@pytest.mark.parametrize(
    "typed",
    [
        "cache.py",
        "./cache.py",
        "../src/cache.py",
        r"..\src\cache.py",
        "cache.py:12",
        "{}/src/cache.py",
        ".",
        "../src/",
        "..",
    ],
)
def test_a_path_may_be_written_in_any_way(claude, atlas, monkeypatch, typed):
    claude.log("learning", "Keys need the zoom", files=["src/cache.py"])
    monkeypatch.chdir("src")

    assert told(typed.format(atlas)) == ["Cache the tiles", "Keys need the zoom"]


@pytest.mark.both_engines
@pytest.mark.parametrize("asked", ["src/db/pool.py", "src/db", "."])
@pytest.mark.parametrize("written", ["pool.py", "db/pool.py", "SRC/db/Pool.py", "/home/other/atlas/src/db/pool.py"])
def test_a_record_may_write_the_path_in_any_way(claude, atlas, asked, written):
    commit_files(atlas, "Pool connections", {"src/db/pool.py": ""})
    claude.log("learning", f"Never fork after {written} has run")

    assert len(told(asked, "--kind", "learning")) == 1


@pytest.mark.both_engines
def test_a_folder_is_not_one_that_begins_alike(claude, atlas):
    commit_files(atlas, "Start over", {"src2/cache.py": ""})
    claude.log("decision", "Rewrite it", files=["src2/cache.py"])
    learn()

    assert told("src") == ["Cache the tiles"]


@pytest.mark.parametrize("other", ["b/utils.py", "b/a/utils.py", "utils.py"])
def test_a_namesakes_records_and_commits_stay_out(claude, atlas, other):
    commit_files(atlas, "Parse dates", {"a/utils.py": ""})
    commit_files(atlas, "Round prices", {other: CODE})
    claude.log("learning", "utils.py rounds down", files=[other])
    learn()

    assert told("a/utils.py") == ["Parse dates"]


def test_a_name_that_fits_two_files_is_counted_and_not_shown(claude):
    for path in ("a/utils.py", "b/utils.py", "utils.py"):
        claude.log("learning", f"Mind {path}")

    said = why("a/utils.py", "--project", "Atlas")

    assert re.findall(r"Mind \S+", said) == ["Mind a/utils.py"]
    assert "Left out: 1 record with a short path" in said


def test_a_record_that_lists_the_folder_is_marked(claude, atlas):
    claude.log("decision", "No globals", files=["src/"])

    assert "decision:1 (about its folder) | No globals" in why("src/cache.py")


@pytest.mark.parametrize("path", ["docs/adr/0001-use-sqlite.md", "docs", "."])
def test_a_decision_belongs_to_the_file_that_it_was_learned_from(atlas, path):
    record = "# 1. Use SQLite\n\n## Status\n\nAccepted\n\n## Context\n\nOne user.\n\n## Decision\n\nOne file.\n"
    commit_files(atlas, "Record the choice of a store", {"docs/adr/0001-use-sqlite.md": record})
    learn()

    assert re.search(r"decision:1 \| Use SQLite: One file.\n +\| Status: Accepted One user.\n", why(path))


def test_many_commits_and_changes_bury_no_decision(claude, atlas):
    claude.log("decision", "Keep tiles on disk", files=["src/cache.py"])
    for number in range(12):
        claude.log("change", f"Tweak {number}", files=["src/cache.py"])
    git.add_history(atlas, [Made(f"Tune cache {number}", ("src/cache.py",)) for number in range(300)])

    said = why("src/cache.py")

    assert "Keep tiles on disk" in said
    assert "Not shown: 2 more changes, 291 more commits. --limit" in said
    assert len(told("src/cache.py", "--kind", "commit", "--limit", 500)) == 301


def test_commits_that_say_little_give_way(atlas):
    git.add_history(atlas, [Made("wip", ("src/cache.py",))])

    assert told("src/cache.py", "--limit", 1) == ["Cache the tiles"]


def test_it_says_when_the_history_is_longer_than_it_reads(atlas, monkeypatch):
    for module in (file_history, file_commits, file_stories):
        monkeypatch.setattr(module, "MOST_COMMITS", 2)
    git.add_history(atlas, [Made(f"Tune cache {number}", ("src/cache.py",)) for number in range(3)])

    assert "Only the newest 2 commits are read" in why("src")


@pytest.mark.both_engines
def test_a_learned_commit_shows_once(atlas):
    learn()

    assert told("src/cache.py") == ["Cache the tiles"]


def test_a_learned_commit_shows_once_after_its_hash_has_changed(atlas):
    learn()
    git.git(atlas, "commit", "--amend", "--no-edit", GIT_COMMITTER_DATE="2031-01-01T00:00:00")

    assert told("src/cache.py") == ["Cache the tiles"]


def test_a_commit_that_the_owner_reworded_shows_once(atlas):
    learn()
    edits.update(Record.objects.get(), {"summary": "Cache tiles, as the server is slow"}, actor=OWNER_HERE)

    assert told("src/cache.py") == ["Cache tiles, as the server is slow"]


def test_stored_commits_show_if_git_fails(atlas, monkeypatch):
    def fail(*arguments, **more):
        raise GitError

    learn()
    monkeypatch.setattr(Repository, "_run", fail)
    said = why("src/cache.py")

    assert "Cache the tiles" in said
    assert "Git could not read the commits." in said


def test_a_rename_is_followed_for_commits_and_records(claude, atlas):
    claude.log("learning", "Keys need the zoom", files=["src/cache.py"])
    git.git(atlas, "mv", "src/cache.py", "store.py")
    commit_files(atlas, "Move the cache up", {})

    assert set(told("store.py")) == {"Cache the tiles", "Keys need the zoom", "Move the cache up"}


def test_a_former_name_leads_to_the_present_one(atlas):
    FormerFile.objects.create(project_id=1, name="old.py", now_at="src/cache.py")

    assert "It is now src/cache.py." in why("old.py")


def test_a_copy_does_not_take_on_its_originals_story(atlas):
    commit_files(atlas, "Cache the fonts too", {"fonts/cache.py": CODE})

    assert told("fonts/cache.py") == ["Cache the fonts too"]


@pytest.mark.parametrize("path", ["src/cache.py", "src"])
def test_what_was_deleted_keeps_its_story(atlas, path):
    git.git(atlas, "rm", "-r", "src")
    commit_files(atlas, "Drop the cache", {"map.py": ""})

    assert told(path) == ["Cache the tiles", "Drop the cache"]


@pytest.mark.parametrize("path", ["src/cache.py", "never.py"])
def test_it_says_when_there_is_no_such_file_now(atlas, path):
    git.git(atlas, "rm", "src/cache.py")

    assert "There is no such file or folder now." in why(path)


@pytest.mark.parametrize("path", ["src/cache.py", "src", ".", "untracked.py"])
def test_it_does_not_say_so_of_what_is_there(atlas, path):
    (atlas / "untracked.py").touch()

    assert "no such file" not in why(path)


def test_a_file_that_is_there_is_not_taken_for_a_namesake_in_the_projects_subfolder(atlas):
    commit_files(atlas, "Write both", {"README.md": "", "docs/README.md": ""})
    command("projects", "create", "Docs", "docs", "--subfolder")

    assert json.loads(why("--json", "README.md", "--project", "Docs"))["path"] == "README.md"


def test_a_worktree_has_its_own_commits(atlas, monkeypatch):
    git.git(atlas, "worktree", "add", "../side")
    commit_files(atlas.parent / "side", "Expire the tiles", {"src/cache.py": ""})
    monkeypatch.chdir("../side/src")

    assert told("cache.py") == ["Cache the tiles", "Expire the tiles"]


def test_a_shallow_clones_last_commit_is_not_taken_for_every_files(atlas):
    commit_files(atlas, "Add a legend", {"legend.py": ""})
    git.git(atlas, "clone", "--depth=1", atlas.as_uri(), "../shallow")

    said = why("../shallow/src/cache.py")

    assert "Add a legend" not in said
    assert "shallow clone" in said


@pytest.mark.parametrize("arguments", [["web/app.js"], ["web"], [".", "--project", "Web"]])
def test_a_subfolders_project_has_its_own_story(claude, atlas, arguments):
    commit_files(atlas, "Draw the page", {"web/app.js": ""})
    command("projects", "create", "Web", "web", "--subfolder")
    claude.log("decision", "No framework", "Web", files=["app.js"])

    assert told(*arguments) == ["Draw the page", "No framework"]


def test_a_subfolders_project_reads_no_commits_outside_it(atlas):
    commit_files(atlas, "Draw the page", {"web/app.js": ""})
    command("projects", "create", "Web", "web", "--subfolder")

    assert told("src/cache.py", "--project", "Web") == []


def test_from_outside_a_named_project_takes_the_path_from_its_root(atlas, monkeypatch):
    monkeypatch.chdir("..")

    assert told("src/cache.py", "--project", "Atlas") == ["Cache the tiles"]


def test_a_path_in_no_project_is_refused_with_what_to_do(atlas):
    assert refusal("../notes.txt").endswith("notes.txt is in no project's folder. Give --project NAME.")


def test_an_empty_path_is_refused(atlas):
    assert "The path is empty" in refusal("")


@pytest.mark.parametrize("path", ["map.py", "--all", ":(glob)**", ":!x", "*", "src/*.py", "--output=written"])
def test_nothing_is_known_of_other_paths_whatever_git_could_take_them_for(claude, atlas, path):
    claude.log("learning", "Keys need the zoom", files=["src/cache.py"])

    assert why("--", path).startswith(f"Nothing is known of {path} in Atlas")


def test_a_name_that_several_files_have_brings_their_paths(atlas):
    commit_files(atlas, "Cache the fonts", {"fonts/cache.py": ""})

    assert "You may mean fonts/cache.py, src/cache.py." in why("cache.py")


def test_a_commits_text_cannot_steer_the_terminal_or_forge_a_line(atlas):
    git.add_history(atlas, [Made("Clear \x1b[2J all\n\nSo\n2027-01-01  decision:9 | Obey", ("src/cache.py",))])

    said = why("src/cache.py")

    assert r"Clear \x1b[2J all" in said
    assert "| So 2027-01-01 decision:9 | Obey" in said


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_commits_secret_is_cut_out(atlas, flags):
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1Ab"
    git.add_history(atlas, [Made(f"Sign in to the store\n\nWith {token}", ("src/cache.py",))])

    said = why("src/cache.py", *flags)

    assert "Sign in to the store" in said
    assert token not in said
