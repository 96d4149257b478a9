"""Damage, a full disk and a kill, with real processes."""

import re
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from memory.db import backup_files
from tests.safety.conftest import summaries
from tests.support import environment, preloaded
from tests.support.computer import eventually

pytestmark = pytest.mark.usefixtures("already_migrated")

WITH_A_SMALL_DISK = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
from flowstate_site import cli
sys.exit(cli.main())
"""
KILLED_AT_A_LINE = """
import os, signal, sys
from flowstate_site import cli
from flowstate_site.lib import console
console.is_interactive = console.ask_yes_no = lambda *question: True
last, seen, places = int(os.environ["LAST_LINE"]), set(), os.environ["PLACES"].split()

def trace(frame, event, argument):
    if frame.f_code.co_name != "<module>" and any(place in frame.f_code.co_filename for place in places):
        seen.add((frame.f_code, frame.f_lineno) if frame.f_code.co_flags & 1 else None)
        if len(seen) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

sys.settrace(trace)
cli.main()
assert all(any(place in line[0].co_filename for line in seen if line) for place in places), "A file has been renamed."
print("LINES", len(seen))
"""
KILLS = 9


def log(computer, *summaries):
    for summary in summaries:
        computer.run("log", "decision", summary, "--project", "Atlas")


@pytest.fixture
def backup(computer):
    """It has the first of two decisions."""
    computer.run("projects", "create", "Atlas")
    log(computer, "Use Postgres")
    computer.run("backup")
    log(computer, "Ship on Fridays")
    return next(computer.folder.glob("backups/*.sqlite3"))


def spoil(computer, table):
    ((page,),) = computer.sql("SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with computer.database.open("rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.long
def test_damage_stands_first_in_the_brief_with_the_newest_good_backup_until_that_is_restored(computer, backup):
    (backup.parent / "20990101-000000-000000-nightly.sqlite3").write_bytes(backup.read_bytes()[:-9])
    spoil(computer, "memory_skill")
    app = computer.app("cursor")

    first, *rest = eventually(lambda: "PROBLEM" in (brief := app.brief()) and brief, "the check").splitlines()

    assert re.match(rf"PROBLEM.* damaged.* Nothing was repaired.* `flowstate restore {backup.name} --force`", first)
    assert "Ship on Fridays" in "".join(rest)
    assert f"restore {backup.name} --force" in computer.run("backup", check=False).stderr
    app.log("todo", "Late")

    said = computer.run("restore", backup.name, "--force", "--yes").stdout

    brief = eventually(lambda: re.match("FlowState brief.*", app.call("start_here", project="Atlas").text, re.S), "it")[
        0
    ]
    assert ("Use Postgres" in brief, "Fridays" in brief) == (True, False)
    assert app.log("decision", "Cache tiles") == 3
    (aside,) = computer.folder.glob("memory.sqlite3.before-restore-*[0-9]")
    with closing(sqlite3.connect(aside)) as damaged:
        assert damaged.execute("SELECT summary FROM memory_record").fetchall()[1:] == [("Ship on Fridays",), ("Late",)]
    assert aside.name in said


@pytest.mark.long
def test_a_database_that_does_not_open_names_the_way_back_and_a_backup_is_never_used_as_one(computer, backup):
    whole = backup.read_bytes()
    computer.database.write_bytes(b"junk" * 4096)

    assert f"flowstate restore {backup.name} --force" in computer.run("projects", check=False).stderr
    assert "is a backup" in computer.run("--db", backup, "projects", check=False).stderr
    computer.run("restore", backup, "--force")

    assert (summaries(computer), backup.read_bytes()) == (["Use Postgres"], whole)


@pytest.mark.long
def test_a_lost_database_is_told_of_and_its_empty_successor_replaces_no_backup(computer, backup):
    computer.configure(backup_time="02:30")
    computer.database.unlink()

    assert re.match(f"PROBLEM.* missing.* restore {backup.name}", computer.app("cursor").call("start_here").text)
    assert "Nothing is backed up" in computer.run("backup", check=False).stderr
    assert list(backup.parent.glob("*.sqlite3")) == [backup]
    computer.run("backup", "--start-anew")
    assert "PROBLEM" not in computer.app("codex").call("start_here").text


def test_another_databases_backup_is_not_taken_for_this_ones(computer, backup):
    shutil.copy(computer.database, computer.home / "other.db")

    computer.run("--db", "other.db", "backup")

    assert re.findall(r"\S+sqlite3", computer.run("backup", "--list").stdout) == [str(backup).rpartition(" ")[2]]


def test_another_programs_database_is_not_restored_over(computer, backup):
    with closing(sqlite3.connect(computer.home / "other.db")) as other:
        other.execute("CREATE TABLE invoices (sum)")

    done = computer.run("--db", "other.db", "restore", backup, "--force", check=False)

    assert "belongs to another program" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of a file.")
@pytest.mark.parametrize("arguments", [["backup"], ["restore", "BACKUP", "--force", "--yes"]])
def test_a_full_disk_is_named_and_leaves_the_memory_and_the_last_copy(arguments, computer, backup):
    whole, arguments = backup.read_bytes(), [backup if each == "BACKUP" else each for each in arguments]

    done = computer.run("-c", WITH_A_SMALL_DISK, *arguments, command=preloaded.python(), check=False)

    assert re.fullmatch(r"flowstate: Could not .*(disk|too large).*room.*\n", done.stderr)
    assert (summaries(computer), backup.read_bytes()) == (["Use Postgres", "Ship on Fridays"], whole)
    assert [*computer.folder.rglob("unfinished*"), *computer.folder.glob("backups/*.sqlite3")] == [backup]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of a file.")
def test_a_command_whose_write_finds_no_room_names_the_disk_in_one_line(computer, backup):
    without_room = WITH_A_SMALL_DISK.replace("200_000", "40_000")
    logging = ("log", "learning", "--project", "Atlas", "Tiles are cached")

    done = computer.run("-c", without_room, *logging, command=preloaded.python(), check=False)

    assert re.fullmatch(r"flowstate: The database .* cannot use its disk.*room.*\n", done.stderr)
    assert summaries(computer) == ["Use Postgres", "Ship on Fridays"]


def with_a_migration(computer):
    """The command that runs a FlowState which has one more."""
    checkout = environment.copy_checkout(computer.home / "newer")
    (checkout / "memory/migrations/9000_more.py").write_text(
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [('memory', '{sorted(checkout.glob('memory/migrations/0*'))[-1].stem}')]\n"
        "    operations = [*map(migrations.RunSQL, ['CREATE TABLE more (a)', 'INSERT INTO more VALUES (1)'])]\n"
    )
    return {"PYTHONPATH": str(checkout)}


@pytest.mark.long
def test_migrate_shows_what_it_would_do_then_backs_up_and_an_older_backup_is_migrated_too(computer, backup):
    newer = with_a_migration(computer)

    assert (
        computer.run("migrate", "--dry-run", **newer).stdout == "Would apply memory.9000_more\nNothing was changed.\n"
    )
    assert list(backup.parent.glob("*.sqlite3")) == [backup]
    assert "-before-migration.sqlite3" in computer.run("migrate", **newer).stdout
    computer.run("restore", backup, "--force", "--yes", **newer)

    assert (summaries(computer), computer.sql("SELECT a FROM more")) == (["Use Postgres"], [(1,)])


def killed_all_along(computer, arguments, places, **variables):
    """Each time it starts from the same folder, and is killed at another of the lines that it runs in those places."""
    saved = shutil.copytree(computer.folder, computer.home / "as it was")

    def run(last):
        shutil.rmtree(computer.folder)
        shutil.copytree(saved, computer.folder)
        more = {"LAST_LINE": str(last), "PLACES": places, **variables}
        return computer.run("-c", KILLED_AT_A_LINE, *arguments, command=preloaded.python(), check=False, **more)

    whole = run(0)
    assert whole.returncode == 0, whole.stderr
    lines = int(whole.stdout.rpartition("LINES")[2])
    for step in range(1, KILLS + 1):
        assert run(lines * step // KILLS).returncode == -9
        assert computer.sql("PRAGMA integrity_check") == [("ok",)]
        yield


slow_and_posix = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGKILL.")]


class TestAKill:
    pytestmark = slow_and_posix

    def test_during_a_backup_leaves_only_good_copies(self, computer, backup):
        counts = set()
        for _ in killed_all_along(computer, ["backup"], "copies.py backup_files.py seals.py"):
            found = list(backup.parent.glob("*.sqlite3"))
            assert all(map(backup_files.is_good, found))
            counts.add(len(found))
        assert counts == {1, 2}
        computer.run("backup")

    def test_during_a_restore_leaves_the_memory_as_before_or_as_after(self, computer, backup):
        states = set()
        for _ in killed_all_along(
            computer, ["restore", backup, "--force", "--yes"], "restoring.py preserved.py job_results.py"
        ):
            states.add(tuple(summaries(computer)))
            assert "Use Postgres" in computer.run("search", "postgres").stdout
        assert states == {("Use Postgres",), ("Use Postgres", "Ship on Fridays")}

    def test_during_a_migration_leaves_one_that_the_next_start_finishes(self, computer, backup):
        newer = with_a_migration(computer)
        for _ in killed_all_along(computer, ["migrate"], "copies.py executor.py special.py", **newer):
            computer.run("projects", **newer)
            assert (len(summaries(computer)), computer.sql("SELECT a FROM more")) == (2, [(1,)])

    def test_during_an_erasure_leaves_it_undone_or_to_be_finished(self, computer, backup):
        app = computer.app("cursor", FLOWSTATE_SERVICE="off")
        app.memory("delete", "decision 2")
        app.close()
        states = set()
        for _ in killed_all_along(computer, ["erase", "D2"], "erasing/erase.py erasure.py bundles.py"):
            computer.run("erase", "--finish")
            is_erased = bool(computer.sql("SELECT 1 FROM memory_change WHERE event = 'erased'"))
            holding = [
                path.suffix for path in computer.folder.rglob("*") if path.is_file() and b"Fridays" in path.read_bytes()
            ]
            assert sorted(holding) == ([] if is_erased else [".json", ".sqlite3"])
            states.add(is_erased)
        assert states == {True, False}
