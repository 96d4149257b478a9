"""The two carriers by themselves, with real folders and real git."""

import os
import shutil
import socket
import time

import pytest
from django.conf import settings

from flowstate_site.lib.git import Git
from flowstate_site.lib.refusal import Refusal
from relay.sync import carriers
from relay.sync.carriers import git as git_carrier
from relay.sync.carriers.base import NOT_DOWNLOADED, NotForgottenError, OvertakenError
from tests.support.git import commit_as, git, repository

LONG_AGO = (time.time() - 86_400,) * 2


class Writer:
    """A computer, as far as a carrier can tell."""

    def __init__(self, place, workspace):
        workspace.mkdir()
        self.workspace, self.clone = workspace, workspace / "git"
        self.carrier = carriers.at(str(place), is_git=carriers.is_git(str(place)), workspace=workspace)

    def publish(self, files, gone=(), *, forget=False, looks=True):
        if looks:
            self.carrier.look()
        for name, data in files.items():
            (self.workspace / name).write_bytes(data)
        self.carrier.publish([self.workspace / name for name in files], list(gone), forget=forget)

    def files(self):
        return dict(self.carrier.read_all(self.carrier.look()))


@pytest.fixture
def one(remote, tmp_path):
    return Writer(remote, tmp_path / "one")


@pytest.fixture
def two(remote, tmp_path):
    return Writer(remote, tmp_path / "two")


@pytest.fixture
def in_folder(tmp_path):
    writer = Writer(tmp_path / "Dropbox", tmp_path / "one")
    writer.carrier.prepare()
    return writer


def all_objects(folder):
    """Everything in the repository, whether or not a branch leads to it."""
    return Git(folder).raw("cat-file", "--batch-all-objects", "--batch")


def test_of_two_pushes_at_once_the_second_is_made_anew(one, two):
    two.carrier.look()
    one.publish({"a": b"first"})
    with pytest.raises(OvertakenError):
        two.publish({"b": b"second"}, looks=False)
    two.publish({"b": b"second"})
    assert one.files() == {"a": b"first", "b": b"second"}


def test_more_files_take_no_more_git_processes(one, two, monkeypatch):
    def processes_to_read(count):
        one.publish({f"{count}-{number}": os.urandom(50) for number in range(count)})
        started.clear()
        two.files()
        return len(started)

    started, start = [], Git._start
    monkeypatch.setattr(Git, "_start", lambda *arguments: started.append(arguments) or start(*arguments))
    processes_to_read(1)
    assert processes_to_read(2) == processes_to_read(40)


def test_a_push_sends_only_what_is_new(one, remote):
    git(remote, "config", "receive.unpackLimit", "1")  # Each push then stays a pack of its own.
    one.publish({"large": os.urandom(300_000)})
    one.publish({"small": b"one line"})
    small, large = sorted(pack.stat().st_size for pack in remote.glob("objects/pack/*.pack"))
    assert small < 2_000 < large


@pytest.mark.long
def test_many_rounds_leave_the_remote_and_the_clones_in_proportion(one, two, remote, monkeypatch):
    monkeypatch.setattr(git_carrier, "LEAST_GARBAGE", 0)
    for _ in range(12):
        one.publish({"card": os.urandom(100_000)})
        two.files()
    assert max(len(all_objects(folder)) for folder in (remote, one.clone, two.clone)) < 250_000


@pytest.mark.parametrize("is_packed", [False, True])
def test_what_is_forgotten_leaves_the_remote_and_every_clone(one, two, remote, is_packed):
    git(remote, "config", "core.logAllRefUpdates", "true")
    one.publish({"old": b"erased words", "kept": b"other words"})
    two.files()
    if is_packed:
        git(remote, "gc", "--quiet")
    one.publish({"new": b"blanks"}, ["old"], forget=True)
    assert two.files() == {"kept": b"other words", "new": b"blanks"}
    assert [folder for folder in (remote, one.clone, two.clone) if b"erased words" in all_objects(folder)] == []
    git(remote, "fsck", "--strict")


def test_forgetting_spares_other_branches_and_what_their_owner_may_want_back(one, remote, tmp_path):
    code = repository(tmp_path / "code")
    kept, dropped = commit_as(code, "Keep this"), commit_as(code, "Deleted by mistake")
    git(code, "push", "--quiet", remote, f"{kept}:refs/heads/main", f"{dropped}:refs/heads/mistake")
    one.publish({"old": b"erased words"})
    git(remote, "gc", "--quiet")
    git(remote, "branch", "-D", "mistake")
    one.publish({"new": b"blanks"}, ["old"], forget=True)
    assert git(remote, "rev-parse", "main").strip() == kept
    assert b"Deleted by mistake" in all_objects(remote)
    assert b"Keep this" not in all_objects(one.clone)


def test_a_remote_that_refuses_force_pushes_still_carries_and_forgets_once_it_may(one, two, remote):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    one.publish({"old": b"erased words"})
    with pytest.raises(NotForgottenError, match="Allow force pushes"):
        one.publish({"new": b"blanks"}, ["old"], forget=True)
    assert two.files() == {"new": b"blanks"}
    git(remote, "config", "receive.denyNonFastForwards", "false")
    one.publish({}, forget=True)
    assert b"erased words" not in all_objects(remote)


def test_locks_that_a_kill_has_left_stop_nothing(one, two, remote):
    one.publish({"a": b"first"})
    two.publish({"b": b"second"})
    for folder in (one.clone, remote):
        lock = folder / f"{git_carrier.BRANCH}.lock"
        lock.touch()
        os.utime(lock, LONG_AGO)
    one.publish({"c": b"third"})
    assert sorted(two.files()) == ["a", "b", "c"]


@pytest.mark.parametrize("damaged", ["objects/*/*.pack", "refs/heads/*", "HEAD", "config"])
def test_a_damaged_clone_is_made_anew(one, damaged):
    one.publish({"a": b"first"})
    (path,) = one.clone.glob(damaged)
    path.chmod(0o600)
    path.write_bytes(b"\0[ what a power cut leaves")
    assert one.files() == {"a": b"first"}


def test_a_remote_that_has_gone_is_named_and_not_taken_for_empty(one, remote):
    one.publish({"a": b"first"})
    remote.rename(remote.with_name("elsewhere"))
    with pytest.raises(Refusal, match=r"memory\.git"):
        one.files()


def test_a_remote_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(git_carrier, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        writer = Writer(f"git://127.0.0.1:{silent.getsockname()[1]}/memory.git", tmp_path / "one")
        with pytest.raises(Refusal, match="took too long"):
            writer.files()


@pytest.mark.parametrize("password", ["hunter2", "a@hunter2", "hunter2/a", "a hunter2", "hunter2#a", "a%40hunter2"])
def test_a_password_in_an_address_is_never_shown(tmp_path, password):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://me:{password}@127.0.0.1:{closed.getsockname()[1]}/memory.git"
        with pytest.raises(Refusal) as refused:
            Writer(carriers.resolve(address), tmp_path / "one").files()
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("place", "is_git"),
    [
        *((address, True) for address in ("git@example.com:me/memory.git", "ssh://example.com:22/m", "nas:memory")),
        *((path, False) for path in (r"C:\Users\me\Dropbox", "c://Dropbox", r"\\nas\share", r"\\?\D:\Sync", "./a:b")),
    ],
)
def test_an_address_is_told_from_a_path(place, is_git):
    assert carriers.is_git(place) == is_git


def test_a_place_that_would_carry_nothing_is_refused(tmp_path):
    reasons = {
        " ": "empty",
        "--upload-pack=touch:x": "dash",
        settings.DATA_FOLDER / "shared": "in the data folder",
        repository(tmp_path / "code"): "working folder",
        tmp_path / "mistyped.git": "no git repository",
    }
    for place, reason in reasons.items():
        with pytest.raises(Refusal, match=reason):
            carriers.resolve(str(place))


def test_other_programs_files_are_not_seen(in_folder):
    for name in (".syncthing.a.segment.tmp", "~syncthing~a.segment.tmp", ".DS_Store", "desktop.ini", "a.segment"):
        (in_folder.carrier.folder / name).touch()
    assert list(in_folder.files()) == ["a.segment"]


def test_a_placeholder_stands_for_its_file(in_folder):
    (in_folder.carrier.folder / ".a.segment.icloud").touch()
    assert in_folder.carrier.look() == {"a.segment": NOT_DOWNLOADED}
    in_folder.publish({}, ["a.segment"])
    assert list(in_folder.carrier.folder.iterdir()) == []


def test_a_draft_goes_when_it_is_old_or_something_is_to_be_forgotten(in_folder):
    old, young = (in_folder.carrier.folder / f".{name}.segment.0123abcd" for name in ("old", "young"))
    old.touch()
    young.touch()
    os.utime(old, LONG_AGO)
    in_folder.publish({})
    assert list(in_folder.carrier.folder.iterdir()) == [young]
    in_folder.publish({}, forget=True)
    assert not young.exists()


def test_a_folder_whose_drive_has_gone_is_not_made_anew(in_folder, tmp_path):
    in_folder.carrier.look()
    shutil.rmtree(tmp_path / "Dropbox")
    with pytest.raises(Refusal, match="its drive is there"):
        in_folder.publish({"a": b"first"}, looks=False)
    assert not (tmp_path / "Dropbox").exists()
