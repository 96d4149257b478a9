"""The off-site copy is encrypted, goes only to a private repository, and comes back from the recovery code alone."""

import os
import re
from datetime import UTC, datetime, timedelta

import keyring
import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from flowstate_site.lib.refusal import Refusal
from flowstate_site.setup import doctor
from identity import credentials
from memory.backups import encryption, offsite, offsite_repository, recovery
from memory.backups.recovery import Code
from memory.db import backup_files, job_results
from tests.support import owner
from tests.support.git import git
from tests.support.imports import command

NAME, BRANCH = "dev/memory", "flowstate-backup"


@pytest.fixture
def remote(hub, claude):
    claude.log("decision", "Use Postgres")
    path = hub.create(NAME)
    command("offsite", "setup", "--repo", NAME)
    return path


@pytest.fixture
def new_computer(hub, computer, settings):
    if settings.POSTGRES:
        computer.environment["FLOWSTATE_DATABASE_URL"] = settings.POSTGRES.new_database()
    hub.sign_in(computer.home)
    computer.environment["FLOWSTATE_GITHUB_API"] = hub.api
    return computer


def tip(remote):
    return git(remote, "for-each-ref", "--format=%(objectname)").strip()


@pytest.mark.long
def test_a_new_computer_gets_it_all_from_the_code_and_carries_on(
    remote, full, new_computer, tmp_path, monkeypatch, folder
):
    monkeypatch.setattr(offsite_repository, "BLOCKS_TO_A_PART", 1)
    (tmp_path / "photo.bin").write_bytes(photo := os.urandom(2_500_000))
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "photo.bin"))
    command("backup", "--offsite")
    command("backup", "--offsite")
    code = re.search(rf"{NAME}:\S+", owner.run("offsite", "key", typing=["y"]).screen)[0]
    new_computer.run("offsite", "setup", "--repo", NAME)  # Needlessly, which makes a key that is never used.

    said = new_computer.run("offsite", "restore", stdin=f"  {code.lower().replace('-', ' ')}\r\n").stdout

    brief = new_computer.run("brief", "Atlas").stdout
    assert ("Use Postgres" in brief, "offsite key" in brief) == (True, False), said
    assert [path.read_bytes() for path in new_computer.folder.glob("attachments/*")] == [photo]
    names = git(remote, "ls-tree", "--name-only", BRANCH).split()
    assert (names, git(remote, "rev-list", "--count", "--all")) == (
        [*(f"backup.enc.0000{part}" for part in range(3)), "backup.json"],
        "1\n",
    )
    assert not (folder / "run" / "offsite").exists()

    assert "Pushed" in new_computer.run("backup", "--offsite").stdout
    theirs = tip(remote)
    with pytest.raises(Refusal, match="pushed from elsewhere"):
        command("backup", "--offsite")
    assert tip(remote) == theirs
    command("offsite", "push", "--replace-newer")
    assert tip(remote) != theirs


@pytest.mark.long
def test_another_databases_backup_does_not_take_the_copys_place(hub, computer):
    remote = hub.create(NAME)
    hub.sign_in(computer.home)
    computer.environment["FLOWSTATE_GITHUB_API"] = hub.api
    computer.run("--db", "other.db", "projects", "create", "Trial")
    computer.run("projects", "create", "Atlas")
    computer.run("offsite", "setup", "--repo", NAME)
    computer.run("backup", "--offsite")
    ours = tip(remote)

    said = computer.run("--db", "other.db", "backup", "--offsite", check=False).stderr

    assert ("is of another database" in said, tip(remote)) == (True, ours)
    computer.run("--db", "other.db", "offsite", "push", "--replace-newer")
    assert tip(remote) != ours


def test_the_brief_and_doctor_ask_for_the_code_to_be_saved_until_it_has_been_shown(remote, claude, hub):
    def reminders():
        found = [claude.brief(), *(f"{finding.text} {finding.fix}" for finding in doctor.everything())]
        return sum("flowstate offsite key" in text for text in found)

    owner.run("offsite", "key", typing=["n"])
    assert reminders() == 2

    owner.run("offsite", "key", typing=["y"])
    command("offsite", "setup", "--repo", NAME)
    assert reminders() == 0

    hub.create("dev/other")
    command("offsite", "setup", "--repo", "dev/other")  # The code names the repository.
    assert reminders() == 2
    command("offsite", "disable")
    assert reminders() == 0


def test_an_older_backup_does_not_replace_this_computers_own_newer_one(remote, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    with time_machine.travel(datetime.now(UTC) - timedelta(days=2)):
        command("backup")
    command("backup", "--offsite")
    (newest := backup_files.list_copies()[0]).path.unlink()
    local_time = f"{newest.made_at + timedelta(hours=9):%Y-%m-%d %H:%M}"

    with pytest.raises(Refusal, match=f"of {local_time}, is newer than"):
        command("offsite", "push")


@pytest.mark.parametrize(
    ("happen", "cause"),
    [
        (lambda hub: hub.public.add(NAME), "is public"),
        (lambda hub: (hub.moved.update({NAME: "org/open"}), hub.public.add("org/open")), "is public"),
        (lambda hub: setattr(hub, "limited_until", 2**31), "not known that dev/memory is private"),
        (lambda hub: hub.close(), "Could not ask GitHub"),
    ],
)
def test_nothing_is_pushed_unless_it_is_private_just_then(happen, cause, hub, remote):
    happen(hub)

    with pytest.raises(Refusal, match=cause):
        command("backup", "--offsite")

    assert (tip(remote), job_results.last(job_results.OFFSITE).is_ok, len(backup_files.list_copies())) == ("", False, 1)
    assert not any("Authorization" in headers for _, headers in hub.requests)


def test_a_dry_run_a_wrong_name_and_disabling_send_nothing(remote):
    command("backup")

    assert "Would push" in command("offsite", "push", "--dry-run").out
    for name, cause in [
        ("dev/missing", "cannot be reached"),
        ("../x", "OWNER/NAME"),
        ("dev/..", "OWNER/NAME"),
        ("", "OWNER"),
    ]:
        with pytest.raises(Refusal, match=cause):
            command("offsite", "setup", "--repo", name)
    command("offsite", "disable")
    with pytest.raises(Refusal, match="No off-site copy"):
        command("offsite", "push")
    assert tip(remote) == ""
    assert "real terminal" in owner.piped("offsite", "key").screen


@pytest.mark.both_engines
@pytest.mark.parametrize("trouble", ["locked", "empty entry", "empty file", "no file"])
def test_a_key_that_cannot_be_read_stops_the_push_and_is_never_replaced(trouble, remote, monkeypatch):
    def locked(*arguments):
        raise keyring.errors.KeyringLocked

    command("backup", "--offsite")
    code, pushed, file = offsite.code(), tip(remote), credentials.file_for(recovery.NAME)
    file.write_text("") if trouble == "empty file" else file.unlink()
    if trouble in ("locked", "empty entry"):
        credentials.file_for(f"{recovery.NAME}.keyring").write_text("account")
        monkeypatch.setattr(keyring, "get_password", locked if trouble == "locked" else lambda *arguments: "")
    before = {path: path.read_bytes() for path in file.parent.iterdir()}

    for arguments in (["backup", "--offsite"], ["offsite", "setup", "--repo", NAME]):
        with pytest.raises(Refusal, match="offsite key --enter"):
            command(*arguments)

    assert ({path: path.read_bytes() for path in file.parent.iterdir()}, tip(remote)) == (before, pushed)
    with pytest.raises(Refusal, match="another key"):
        offsite.enter_code(Code(bytes(32)))
    offsite.enter_code(code)
    assert "Pushed" in command("offsite", "push").out


@pytest.mark.long
def test_a_wrong_code_or_a_changed_copy_is_named_and_leaves_nothing(remote, new_computer, tmp_path):
    command("backup", "--offsite")
    code = str(offsite.code())

    def refusal(typed):
        return new_computer.run("offsite", "restore", stdin=typed, check=False).stderr

    assert "a letter is wrong" in refusal(code[:-9] + ("A" if code[-9] != "A" else "B") + code[-8:])
    assert "does not open it" in refusal(str(Code(bytes(32), NAME)))
    git(tmp_path, "clone", "--quiet", "--branch", BRANCH, remote, "clone")
    part = tmp_path / "clone" / "backup.enc.00000"
    assert b"Postgres" not in part.read_bytes()
    part.write_bytes(part.read_bytes()[:-1])
    git(part.parent, "commit", "--quiet", "--all", "--message", "Changed")
    git(part.parent, "push", "--quiet")
    assert "changed or cut short" in refusal(code)
    assert not [*new_computer.folder.rglob("*.sqlite3*"), *new_computer.folder.glob("credentials/*key*")]


@given(
    st.binary(max_size=300), st.integers(1, 50), st.integers(0, 400), st.sampled_from(["cut", "flip", "swap", "add"])
)
def test_whatever_is_encrypted_comes_back_and_no_change_goes_unnoticed(plain, piece, place, how):
    def decrypted(data, key=b"k" * 32):
        return b"".join(encryption.decrypt(encryption.in_blocks([data], piece), key))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encryption, "BLOCK", 4)
        head, *blocks = encryption.encrypt([plain], b"k" * 32)
        whole = b"".join([head, *blocks])
        at = place % len(whole)
        changed = {
            "cut": whole[:at],
            "flip": whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :],
            "swap": b"".join([head, blocks[1], blocks[0], *blocks[2:]]),
            "add": whole + blocks[-1],
        }

        assert decrypted(whole) == plain
        for data, key in [(changed[how], b"k" * 32), (whole, b"x" * 32)]:
            with pytest.raises(encryption.UndecipherableError):
                decrypted(data, key)


def test_the_status_names_the_repository_and_how_the_last_push_went(remote):
    assert "Nothing has been pushed yet." in command("offsite").out

    command("backup", "--offsite")

    where, _, last_push = command("offsite").out.splitlines()
    assert where == f"The off-site copy in {NAME} is on."
    assert "Pushed" in last_push
