"""Projects that are kept out, and projects' repositories on a second computer."""

import pytest

from tests.support import git, owner
from tests.sync.machines import assert_alike, exchange

pytestmark = pytest.mark.long

MARKER = "zanzibarquokka"


@pytest.fixture
def private(new_machine, place):
    """Two computers, of which the first keeps out a project that Atlas is linked to."""
    desk, laptop = new_machine("desk"), new_machine("laptop")
    desk.claude.create_project("Atlas")
    desk.claude.create_project(MARKER)
    desk.claude.log("change", f"Before sync, {MARKER}", MARKER, component=f"Part {MARKER}")
    assert not desk.claude.links("add", target_project=MARKER, note=MARKER).is_error
    desk.sync("setup", place, "--keep-out", MARKER)
    desk.claude.log("decision", f"During sync, {MARKER}", MARKER)
    desk.claude.log("decision", "Use PostgreSQL for orders")
    laptop.join(place, desk.code())
    exchange(desk, laptop)
    return desk, laptop


def test_nothing_of_a_project_that_is_kept_out_leaves_the_computer(private):
    desk, laptop = private

    assert MARKER not in desk.do("tests.sync.looking.on_carrier")
    assert "Use PostgreSQL for orders" in laptop.claude.brief()
    assert f"Kept out: {MARKER}." in desk.sync("status")


def test_a_project_that_is_included_again_arrives_with_its_history_and_its_ids(private):
    desk, laptop = private
    laptop.claude.create_project("Borealis")
    laptop.claude.log("change", "Drew the logo", "Borealis")

    assert desk.computer.run("sync", "include", MARKER, check=False).returncode == 1
    assert owner.run("sync", "include", MARKER, computer=desk.computer).status == 0
    exchange(desk, laptop)

    assert_alike(desk, laptop)
    assert f"Before sync, {MARKER}" in laptop.claude.brief(MARKER)


def test_a_project_that_is_kept_out_gives_up_its_name_to_one_that_all_have(private):
    desk, laptop = private
    laptop.claude.create_project(MARKER)

    exchange(desk, laptop)

    assert f"During sync, {MARKER}" in desk.claude.brief(f"{MARKER} (2)")
    assert [row["name"] for row in laptop.memory()["rows"].values() if MARKER in row.get("name", "")] == [MARKER]


@pytest.fixture
def clone(desk, laptop, tmp_path):
    """The laptop's clone of the repository that the desk has tied Atlas to."""
    original = git.repository(tmp_path / "at-desk", "https://example.com/shop.git")
    desk.claude.ok("manage_projects", action="update", project="Atlas", folder=str(original))
    exchange(desk, laptop)
    return git.repository(tmp_path / "on-laptop", "git@example.com:shop.git")


def test_a_chat_in_a_clone_finds_the_project_that_another_computer_has_tied_its_repository_to(laptop, clone):
    brief = laptop.claude.call("start_here", folder=str(clone)).text

    assert "Use PostgreSQL for orders" in brief
    assert laptop.computer.sql("SELECT path FROM memory_folder") == [(str(clone),)]


def test_a_clone_that_the_owner_has_untied_is_not_tied_again(laptop, clone):
    laptop.claude.call("start_here", folder=str(clone))
    laptop.do("command", "projects", "unbind", "Atlas")

    assert "Use PostgreSQL for orders" not in laptop.claude.call("start_here", folder=str(clone)).text


def test_a_project_can_be_kept_out_from_its_first_moment(desk, laptop):
    desk.sync("keep-out", "--create", MARKER)
    desk.claude.log("todo", "Sign the contract", MARKER)

    exchange(desk, laptop)

    assert MARKER not in desk.do("tests.sync.looking.on_carrier")


def test_the_hooks_brief_tells_of_work_that_was_done_before_the_last_visit_and_arrived_after_it(desk, laptop, clone):
    desk.claude.log("decision", "Invoices are sent monthly")
    laptop.do("brief_by_hook", clone)

    exchange(desk, laptop)

    assert "saved 1 decision" in laptop.do("brief_by_hook", clone)
    assert "Since your last visit" not in laptop.do("brief_by_hook", clone)
