"""`search` with `files`: which records are about a file, and how files and words rank together."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

pytestmark = pytest.mark.both_engines


def about(app, *files, **more):
    return [row["summary"] for row in app.ok("search", files=list(files), **more)["results"]]


def test_with_no_query_it_lists_a_files_records_newest_first(claude):
    claude.log("decision", "One connection for each thread", files=["src/db.py"])
    claude.log("learning", "Triggers are lost when src/db.py rebuilds a table")
    claude.log("learning", "About the db of the command line", files=["src/cli.py"])
    claude.log("learning", "The tests have their own", files=["tests/db.py"])

    assert about(claude, "src/db.py") == [
        "Triggers are lost when src/db.py rebuilds a table",
        "One connection for each thread",
    ]


@pytest.mark.parametrize(
    ("listed", "sought"),
    [
        ("src/db.py", "db.py"),
        ("db.py", "src/db.py"),
        ("src/db.py", "./src/db.py:12"),
        ("src/db.py", "/work/atlas/src/db.py"),
        ("src/db.py", "C:\\Code\\Atlas\\SRC\\db.py"),
        ("my docs/Café.md", "file:///work/atlas/my%20docs/Cafe%CC%81.md"),
        ("/work/atlas/src/db.py", "src/db.py"),
        ("src/store/", "src/store/db.py"),
        ("migrations/*.py", "migrations/0001_initial.py"),
        ("src/store/db.py", "src/store"),
        ("Dockerfile", "Dockerfile"),
    ],
)
def test_a_file_is_found_however_its_path_is_written(claude, listed, sought):
    claude.log("learning", "Mind this", files=[listed])

    assert about(claude, sought) == about(claude, sought, query="unrelated") == ["Mind this"]


@pytest.mark.parametrize(
    ("listed", "sought"),
    [("src/mydb.py", "db.py"), ("README.md", "docs/README.md"), ("a_b.py", "%.py"), ("src/db.py", "."), ("a.py", "*")],
)
def test_another_file_is_not_taken_for_it(claude, listed, sought):
    claude.log("learning", "Mind this", files=[listed])

    reply = claude.ok("search", files=[sought])

    assert (reply["results"], reply["note"]) == ([], "No record here lists or names such a file.")


def test_a_record_with_both_the_words_and_the_file_comes_before_those_with_one(claude):
    claude.log("learning", "The lock is held during a retry", files=["src/db.py"])
    claude.log("learning", "The lock is held during a retry too", files=["src/mail.py"])
    claude.log("learning", "Names are quoted", files=["src/db.py"])
    for filler in ("Tiles", "Fonts", "Styles"):
        claude.log("learning", filler)

    results = claude.ok("search", query="shorten the lock", files=["src/db.py"])["results"]

    assert (results[0]["id"], results[0]["matched_by"]) == (1, "keyword+file")
    assert {row["id"]: row["matched_by"] for row in results[1:]} == {2: "keyword", 3: "file"}


def test_a_file_that_few_records_have_counts_for_more(claude):
    claude.log("learning", "Rare", files=["src/db.py"])
    for number in range(8):
        claude.log("change", f"Release {number}", files=["CHANGELOG.md"])
    claude.log("change", "Some other work")

    assert about(claude, "src/db.py", "CHANGELOG.md", query="tidy up")[0] == "Rare"


def test_a_focus_that_names_a_file_brings_the_records_of_its_folder(claude):
    claude.log("decision", "Nothing here may import Django", files=["src/"])

    brief = claude.ok("start_here", project="Atlas", focus="speed up src/shim.py").text

    assert "Nothing here may import Django" in brief.partition("bear on your focus")[2]


def test_the_files_follow_an_edit_a_delete_and_its_undo(claude):
    claude.log("learning", "Mind old.py")
    claude.memory("update", "learning 1", summary="Mind new.py")
    assert (about(claude, "old.py"), about(claude, "new.py")) == ([], ["Mind new.py"])

    claude.memory("delete", "learning 1")
    assert about(claude, "new.py") == []

    claude.undo("learning 1")
    assert about(claude, "new.py") == ["Mind new.py"]


def test_it_keeps_to_the_kinds_and_to_the_projects_that_the_caller_may_see(claude, connect_as):
    claude.log("decision", "Decided", files=["src/db.py"])
    claude.log("change", "Changed", files=["src/db.py"])
    stranger = connect_as(projects=frozenset())

    for query in ("", "unrelated"):
        assert about(claude, "src/db.py", query=query, content_types=["decision"]) == ["Decided"]
        assert about(stranger, "src/db.py", query=query) == []


def test_a_look_back_lists_the_records_that_were_about_the_file_then(claude):
    then = timezone.now() - timedelta(days=3)
    with time_machine.travel(then):
        claude.log("learning", "Mind old.py")
        claude.log("learning", "Mind other.py")
    claude.memory("update", "learning 1", summary="Mind new.py")
    claude.log("learning", "Later, old.py again")

    assert about(claude, "old.py", as_of=str(timezone.localdate(then) + timedelta(days=1))) == ["Mind old.py"]


def test_too_many_files_are_refused_with_the_limit(claude):
    reply = claude.call("search", files=[f"{number}.py" for number in range(51)])

    assert reply.code == "too_long"
    assert "50" in reply.text
