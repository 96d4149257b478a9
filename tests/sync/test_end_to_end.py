"""The commands as the owner runs them, each a real process."""

import os

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.support import owner
from tests.support.git import git
from tests.sync.machines import assert_alike
from tests.sync.on_carrier import erase, has, id_of

pytestmark = pytest.mark.long


def at_terminal(machine, *arguments, typing=()):
    ran = owner.run("sync", *arguments, typing=typing, computer=machine.computer)
    assert ran.status == 0, ran.screen
    return ran.screen


@pytest.mark.parametrize("carrier", ["place", "remote"])
def test_three_computers_from_setup_to_leaving(new_machine, request, carrier):
    place = str(request.getfixturevalue(carrier))
    desk, laptop, office = map(new_machine, ("desk", "laptop", "office"))
    desk.claude.create_project("Atlas")
    desk.computer.run("sync", "setup", place)
    code = at_terminal(desk, "code").splitlines()[-1]
    assert code == desk.code()
    laptop.computer.run("sync", "join", place, stdin=f"\ufeff{code.lower()}\r\n\r\n")
    at_terminal(office, "join", place, typing=[f" {code.replace('-', ' ')} "])

    laptop.claude.log("decision", "Cache the prices")
    assert "Sent 1 change" in laptop.computer.run("sync").stdout
    desk.computer.run("sync")
    assert "is removed" in at_terminal(desk, "remove", id_of(laptop)[:6], typing=["y"])
    assert "has been removed" in laptop.computer.run("sync", check=False).stderr
    office.claude.log("decision", "Drop the old API")
    office.computer.run("sync", "leave")
    desk.computer.run("sync")
    assert has(office, "Cache the prices")
    assert_alike(desk, office)
    status = desk.computer.run("sync", "status").stdout
    assert all(words in status for words in ("this computer", "removed", "has left", "Last synced")), status


def test_the_code_is_not_shown_to_a_pipe(desk):
    done = desk.computer.run("sync", "code", check=False)
    assert done.returncode
    assert desk.code() not in done.stdout + done.stderr


def test_an_erase_through_a_remote_that_refuses_force_pushes_says_so_until_it_is_done(new_machine, remote):
    desk = new_machine("desk")
    desk.claude.create_project("Atlas")
    desk.claude.log("decision", "The password is swordfish")
    desk.sync("setup", remote)
    git(remote, "config", "receive.denyNonFastForwards", "true")
    erase(desk, "The password is swordfish")
    assert all("Allow force pushes" in desk.sync() for _ in range(2))
    git(remote, "config", "receive.denyNonFastForwards", "false")
    assert "Allow force pushes" not in desk.sync()
    assert git(remote, "rev-list", "--count", "flowstate-sync") == "1\n"


def test_a_setup_whose_first_push_fails_can_simply_be_run_again(new_machine, remote):
    desk = new_machine("desk")
    desk.claude.create_project("Atlas")
    git(remote, "config", "receive.maxInputSize", "1")
    with pytest.raises(Refusal, match="Sync was not set up"):
        desk.sync("setup", remote)
    assert "does not sync" in desk.sync("status")
    git(remote, "config", "--unset", "receive.maxInputSize")
    assert "This computer syncs through" in desk.sync("setup", remote)


def test_a_read_only_folder_is_named_and_the_changes_go_later(desk, laptop, place):
    (folder,) = place.iterdir()
    desk.claude.log("decision", "Cache the prices")
    folder.chmod(0o500)
    if os.access(folder, os.W_OK):
        pytest.skip("Nothing is read-only to this user.")
    with pytest.raises(Refusal, match="Check that you may write there"):
        desk.sync()
    folder.chmod(0o700)
    desk.sync()
    laptop.sync()
    assert has(laptop, "Cache the prices")
