"""On a computer that has joined a team, the guards are the team's."""

import json

import pytest

from tests.support import file_keyring, owner
from tests.support.computer import eventually, kill
from tests.support.git import git, repository
from tests.support.guards import refusal
from tests.support.postgres import sql
from tests.support.teams import Team
from tests.support.tool_calls import FORCE_PUSH, NO_FORCE, running

pytestmark = pytest.mark.slow


@pytest.fixture
def clone(tmp_path):
    return repository(tmp_path / "mine")


@pytest.fixture
def team(url, tmp_path, opened, clone):
    team, theirs = Team(tmp_path, url, opened, servers=1), repository(tmp_path / "theirs")
    for folder in (theirs, clone):
        git(folder, "remote", "add", "origin", "git@example.com:maps/atlas.git")
    team.machines[0].run("projects", "create", "Atlas", str(theirs))
    team.machines[0].run("projects", "create", "Borealis")
    return team


def join(laptop, team, *limits):
    laptop.environment |= file_keyring.VARIABLES
    flags = ["--server", team.url, "--server-ca-file", str(team.tls[0]), "--clients", "claude-code", "--yes"]
    laptop.run("setup", *flags, stdin=team.key("laptop", *limits))


def forbid(team, project, rule=NO_FORCE):
    team.machines[0].add_rules(project, [rule], commands=(FORCE_PUSH,))


def start_chat(laptop, folder):
    laptop.run("hook", stdin=json.dumps({"hook_event_name": "SessionStart", "cwd": str(folder)}))


def test_they_come_with_the_brief_and_hold_while_the_server_is_away(team, computer, clone, tmp_path):
    join(computer, team)
    forbid(team, "Atlas")
    start_chat(computer, clone)

    kill(team.served[0].process.pid)
    start_chat(computer, clone)

    assert "on the team's server" in refusal(running(clone / "docs"), computer=computer)
    assert not refusal(running(repository(tmp_path / "other")), computer=computer)
    assert "Stopped by R1" in computer.run("rules", "try", FORCE_PUSH, cwd=clone).stdout


def test_an_untied_projects_guards_hold_in_the_repository_of_its_name(team, computer, tmp_path):
    forbid(team, "Borealis")
    join(computer, team)

    assert refusal(running(repository(tmp_path / "borealis")), computer=computer)


def test_a_limited_key_gets_everywheres_guards_and_nothing_of_other_projects(team, computer, tmp_path):
    forbid(team, "Atlas", "Never force-push the quokka branch")
    forbid(team, "Everywhere")
    join(computer, team, "--project", "Borealis")

    copy = (computer.folder / "guards/team.json").read_text()

    assert refusal(running(tmp_path), computer=computer)
    assert "quokka" not in copy
    assert "maps/atlas" not in copy


def test_an_open_window_fetches_a_lift_and_reports_the_stops(team, computer, clone, url):
    forbid(team, "Atlas")
    join(computer, team)
    assert refusal(running(clone), computer=computer)
    owner.run("rules", "lift", 1, typing=["y"], computer=team.machines[0])

    computer.window()

    eventually(lambda: sql(url, "SELECT rule_id FROM memory_stoppedcall"), "the stop to be logged")
    eventually(lambda: not refusal(running(clone), computer=computer), "the lift to arrive")


def test_leaving_the_team_leaves_its_guards(team, computer):
    forbid(team, "Everywhere")
    join(computer, team)

    computer.run("setup", "--server", "none", "--clients", "claude-code", "--yes")

    assert not (computer.folder / "guards").exists()


def test_a_service_follows_a_guard_that_was_set_on_another_computer_of_its_database(url, tmp_path, opened):
    team = Team(tmp_path, url, opened, servers=2)

    forbid(team, "Everywhere")

    eventually(lambda: refusal(running(tmp_path), computer=team.machines[1]), "the guard to arrive")
