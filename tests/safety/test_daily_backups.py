"""A memory that has changed is backed up once a day, though nobody has asked."""

import shutil
import zipfile

import pytest

from flowstate_site.lib import config
from flowstate_site.service import jobs
from memory.db import backup_files
from tests.safety.test_schedules import at, nightly
from tests.support import environment, owner
from tests.support.computer import eventually, has_ended
from tests.support.git import git
from tests.support.imports import command


def run_jobs(day, hour):
    with at(day, hour):
        jobs.run_due()


def test_the_first_is_made_at_once_and_the_next_when_a_day_has_passed(claude):
    run_jobs(0, 9)
    claude.log("decision", "Use Postgres")
    run_jobs(1, 8)
    run_jobs(1, 10)

    assert nightly() == ["01 09h", "02 10h"]


def test_a_memory_that_has_not_changed_gets_no_second(claude):
    run_jobs(0, 9)
    claude.brief()
    run_jobs(5, 9)

    assert nightly() == ["01 09h"]


def test_an_empty_memory_gets_none(store):
    run_jobs(0, 9)

    assert nightly() == []


@pytest.mark.both_engines
def test_a_scheduled_backup_of_the_empty_memory_does_not_put_off_that_of_the_first_work(connect):
    config.save("backup_time", "02:30")
    run_jobs(0, 9)
    connect("cursor").create_project("Atlas")
    run_jobs(0, 10)

    assert nightly() == ["01 10h"]


@pytest.mark.sqlite  # A team's servers take each other's word that the day's backup is made.
def test_a_broken_backup_does_not_count_as_todays(claude):
    run_jobs(0, 9)
    backup_files.list_copies()[0].path.write_bytes(b"junk")
    run_jobs(0, 10)

    assert nightly() == ["01 10h"]


def test_removing_the_schedule_switches_them_off_even_if_there_was_none(claude):
    command("schedule-backups", "--remove")
    run_jobs(0, 9)
    command("config", "backups", "on")
    run_jobs(0, 10)

    assert nightly() == ["01 10h"]


def test_one_that_fails_is_told_of_in_the_brief(claude, folder):
    (folder / "backups").touch()
    jobs.run_due()
    (folder / "backups").unlink()

    assert "the last backup failed" in claude.brief()


def test_each_goes_to_the_off_site_copy_once(claude, hub):
    remote = hub.create("dev/memory")
    command("offsite", "setup", "--repo", "dev/memory")
    owner.run("offsite", "key", typing=["y"])
    run_jobs(0, 9)
    pushed = git(remote, "for-each-ref")
    run_jobs(0, 10)

    assert "flowstate-backup" in pushed
    assert git(remote, "for-each-ref") == pushed


@pytest.mark.long
@pytest.mark.usefixtures("already_migrated")
@pytest.mark.parametrize("service", ["on", "off"])
def test_a_short_first_visit_ends_with_a_backup(computer, service):
    computer.configure(service=service, service_idle_seconds=0.1)
    window = computer.window()
    window.create_project("Atlas")
    pid = computer.status().get("pid")

    window.close()

    eventually(lambda: not pid or has_ended(pid), "the service to exit")
    (backup,) = computer.folder.glob("backups/*.sqlite3")
    assert backup_files.is_worth_restoring(backup)


@pytest.mark.long
@pytest.mark.parametrize(("reason", "new_backups"), [("nightly", 0), ("manual", 1)])
def test_only_who_had_nightly_backups_in_the_first_release_and_switched_them_off_stays_off(
    computer, tmp_path, reason, new_backups
):
    with zipfile.ZipFile(environment.ROOT / "tests/releases/3.0.0/home.zip") as archive:
        archive.extractall(tmp_path / "old")
    shutil.copytree(tmp_path / "old" / ".flowstate", computer.folder, dirs_exist_ok=True)
    (old,) = computer.folder.glob("backups/*.sqlite3")
    old = old.rename(old.with_name(f"20200101-000000-000000-{reason}.sqlite3"))

    computer.window().log("decision", "Cache tiles")
    computer.run("stop")

    made = set(computer.folder.glob("backups/*-nightly.sqlite3")) - {old}
    assert len(made) == new_backups
