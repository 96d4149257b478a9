"""Real services sync without being told to, and nothing waits for them."""

import sys

import pytest

from relay.sync import pace
from tests.support import hooks
from tests.support.computer import eventually, has_ended
from tests.support.environment import posix_only
from tests.support.git import git, repository

long = pytest.mark.long
HOLDS_A_PUSH = """#!/bin/sh
for tenth in $(seq 900); do [ -e hold ] || exit 0; touch held; sleep 0.1; done
"""


def has(machine, summary):
    return bool(machine.computer.sql("SELECT 1 FROM memory_record WHERE summary = ?", summary))


def arrives(machine, summary):
    eventually(lambda: machine.sync() and has(machine, summary), f"{summary!r} to arrive")


@pytest.fixture
def remote(tmp_path):
    """A git remote that does not answer a push for as long as it has the file `hold`."""
    path = tmp_path.resolve() / "remote.git"
    git(tmp_path, "init", "--bare", path)
    (path / "hooks").mkdir(exist_ok=True)
    (path / "hooks" / "pre-receive").write_text(HOLDS_A_PUSH)
    (path / "hooks" / "pre-receive").chmod(0o700)
    yield path
    (path / "hold").unlink(missing_ok=True)


@pytest.fixture
def on_git(new_machine, remote):
    machine = new_machine("desk")
    machine.claude.create_project("Atlas")
    machine.sync("setup", remote)
    (remote / "hold").touch()
    return machine


@long
def test_a_write_crosses_between_two_services(desk, laptop):
    at_desk, on_laptop = desk.computer.window(), laptop.computer.window()

    at_desk.log("decision", "Ship on Tuesdays")

    eventually(lambda: on_laptop.brief() and has(laptop, "Ship on Tuesdays"), "the decision to cross")


@long
@pytest.mark.parametrize("service", ["on", "off"])
def test_the_last_write_is_sent_before_the_exit(desk, laptop, service):
    window = desk.computer.window(FLOWSTATE_SERVICE=service)
    window.log("decision", "Ship on Tuesdays")

    window.close()
    desk.computer.run("stop")

    laptop.sync()
    assert has(laptop, "Ship on Tuesdays")


@long
def test_a_write_from_the_command_line_is_sent_though_no_service_ran(desk, laptop):
    desk.computer.run("log", "decision", "Ship on Tuesdays", "--project", "Atlas")

    arrives(laptop, "Ship on Tuesdays")


@long
def test_a_chat_hears_once_of_what_arrives_after_its_brief(desk, laptop):
    window = laptop.computer.window()
    window.brief()

    desk.claude.log("decision", "Ship on Tuesdays")
    desk.sync()
    other_chat = laptop.computer.window("cursor")
    eventually(lambda: other_chat.brief() and has(laptop, "Ship on Tuesdays"), "the decision to cross")

    assert "computers saved 1 decision. Call start_here" in "".join(window.todos("list").notices)
    assert window.todos("list").notices == []


@long
def test_a_chat_that_the_hook_briefed_hears_of_it_with_its_next_prompt(desk, laptop):
    folder = laptop.computer.home / "atlas"
    repository(folder)
    laptop.computer.run("projects", "bind", "Atlas", cwd=folder)
    laptop.computer.window()
    chat = hooks.Session(laptop.computer, folder)
    chat.context()

    desk.claude.log("todo", "Renew the domain")
    desk.sync()
    eventually(lambda: chat.another().context() and has(laptop, "Renew the domain"), "the todo to cross")

    assert "computers saved 1 todo" in chat.prompts("Go on")
    assert chat.prompts("Go on") == ""


@long
@posix_only
def test_calls_answer_while_the_carrier_hangs(on_git, remote):
    window = on_git.computer.window()
    window.log("decision", "Ship on Tuesdays")
    eventually((remote / "held").exists, "a push to hang")
    tip = git(remote, "rev-parse", "flowstate-sync")

    window.log("decision", "Deploy from main")

    assert "Deploy from main" in window.brief()
    assert git(remote, "rev-parse", "flowstate-sync") == tip


@long
@posix_only
def test_the_brief_tells_of_a_round_that_hangs_until_it_has_ended(on_git, remote):
    on_git.claude.log("decision", "Ship on Tuesdays")
    on_git.do("sync_in_the_background", stuck_after=1)

    eventually(lambda: "sync hangs" in on_git.claude.brief(), "the brief to tell of it")
    (remote / "hold").unlink()
    eventually(lambda: "sync hangs" not in on_git.claude.brief(), "the brief to be silent again")


@long
@posix_only
def test_an_idle_service_ends_its_round_before_it_exits(on_git, remote):
    on_git.computer.configure(service_idle_seconds=0.1)
    tip = git(remote, "rev-parse", "flowstate-sync")
    on_git.computer.run("log", "decision", "Ship on Tuesdays", "--project", "Atlas")
    eventually((remote / "held").exists, "a push to hang")
    first = (remote / "held").stat().st_mtime
    eventually(lambda: (remote / "held").stat().st_mtime > first + 2, "the service to have had reason to exit")
    pid = on_git.computer.status()["pid"]

    (remote / "hold").unlink()

    eventually(lambda: has_ended(pid), "the service to exit")
    assert git(remote, "rev-parse", "flowstate-sync") != tip


@long
def test_a_computer_that_does_not_sync_loads_no_cryptography_for_it(computer):
    modules = "flowstate_site.service.lifecycle, flowstate_site.urls.pages, flowstate_site.setup.doctor"
    code = f"import sys, django; django.setup(); import {modules}; print('nacl' in sys.modules)"

    done = computer.run("-c", code, command=[sys.executable], DJANGO_SETTINGS_MODULE="flowstate_site.settings")

    assert done.stdout.strip() == "False"


def rounds_in(seconds, *, has_changed=False, has_failed=False):
    clock, count = pace.Pace(), 0
    for now in range(seconds):
        if clock.is_due(now, chat_has_started=False, has_changed=has_changed):
            clock.note_round(now, has_failed=has_failed)
            count += 1
    return count


def test_a_minute_of_writes_gives_few_rounds():
    assert rounds_in(60) < rounds_in(60, has_changed=True) <= 20


def test_a_failing_carrier_is_tried_less_and_less_but_for_ever():
    in_an_hour, in_two = (rounds_in(hours * 3_600, has_changed=True, has_failed=True) for hours in (1, 2))

    assert in_an_hour < in_two < 20


def test_a_chat_cuts_the_wait_after_a_failure_short():
    assert pace.Pace(ended_at=0, failures=9).is_due(5, chat_has_started=True, has_changed=False)


def test_a_clock_that_is_put_back_does_not_hold_sync_up():
    assert pace.Pace(ended_at=9_000).is_due(5, chat_has_started=False, has_changed=False)
