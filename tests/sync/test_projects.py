"""Projects that are kept out, and projects' repositories on a second computer."""

import pytest

from tests.support import git, owner
from tests.sync.machines import assert_alike, exchange, meet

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


def test_a_project_that_is_kept_out_keeps_its_name_so_that_nothing_saved_under_it_is_sent(private):
    desk, laptop = private
    laptop.claude.create_project(MARKER)

    exchange(desk, laptop)

    desk.claude.log("todo", "Sign the contract", MARKER)
    exchange(desk, laptop)

    assert f"During sync, {MARKER}" in desk.claude.brief(MARKER)
    assert "Sign the contract" not in desk.do("tests.sync.looking.on_carrier")
    assert laptop.claude.brief(f"{MARKER} (2)")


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


def test_a_command_in_a_clone_finds_that_project_too(laptop, clone):
    assert "Use PostgreSQL for orders" in laptop.computer.run("brief", cwd=clone).stdout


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


def test_a_project_is_still_kept_out_after_leaving_and_joining_again(desk, laptop, place):
    laptop.sync("keep-out", "--create", MARKER)
    laptop.sync("leave")

    laptop.join(place, desk.code())

    assert MARKER not in laptop.do("tests.sync.looking.on_carrier")


def test_an_alert_does_not_name_a_component_of_a_project_that_is_kept_out(desk, laptop):
    desk.sync("keep-out", "--create", "Client")
    desk.claude.log("change", "First", "Client", component=MARKER)
    desk.claude.links("add", link_type="uses", target_project="Client", target_component=MARKER)
    desk.claude.log("decision", "Charge double", "Client", component=MARKER)

    exchange(desk, laptop)

    assert laptop.claude.find("shared component")
    assert MARKER not in desk.do("tests.sync.looking.on_carrier")


@pytest.fixture
def learned(desk, laptop, tmp_path):
    """Lets a computer learn from its own clone of a repository with two commits and two decision records."""
    original = git.repository(tmp_path / "original")
    (original / "docs/adr").mkdir(parents=True)
    for number, (title, status) in enumerate([("Use RabbitMQ", "Superseded by 0002"), ("Use Kafka", "Accepted")], 1):
        text = f"# {number}. {title}\n\nDate: 2024-0{number}-01\n\n## Status\n\n{status}\n\n## Decision\n\n{title}.\n"
        (original / f"docs/adr/000{number}-broker.md").write_text(text)
        git.commit_as(original, f"Record why the broker of release {number} was chosen")

    def learn(machine):
        git.git(tmp_path, "clone", "--quiet", original, f"clone-{machine}")
        machine.claude.ok(
            "manage_projects", action="update", project="Atlas", folder=str(tmp_path / f"clone-{machine}")
        )
        said = machine.do("command", "learn", "--project", "Atlas")
        for item in machine.waiting():
            machine.owner.approve(item["id"])
        return said

    return learn


def test_learning_a_repository_that_another_computer_has_learned_adds_nothing(desk, laptop, learned):
    learned(desk)
    exchange(desk, laptop)
    before = laptop.memory()["rows"]

    learned(laptop)

    assert len(laptop.claude.find("broker of release", content_types=["change"])) == 2
    assert laptop.memory()["rows"] == before


def test_what_two_computers_have_learned_apart_is_there_once(desk, laptop, learned):
    learned(desk)
    learned(laptop)
    alone = [row for row in desk.memory()["rows"].values() if row.get("origin")]

    meet(desk, laptop)

    assert [row for row in laptop.memory()["rows"].values() if row.get("origin")] == alone
    assert any(row["replaced_by_id"] for row in alone)
    assert laptop.waiting() == []
