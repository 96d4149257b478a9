"""The command line alone gets a project out of a clearing that Ctrl-C has stopped, with no service running."""

import json
from unittest import mock

import pytest

from flowstate_site.lib import console
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.models import BulkJob, Project, Record
from memory.work import bulk_jobs
from review import intake
from tests.support import bulk, owner
from tests.support.imports import command, owners_command
from tests.support.owner import OWNER
from tests.support.tables import end_injection, inject, journaled


@pytest.fixture(autouse=True)
def whole(claude, repository, monkeypatch):
    command("projects", "bind", "Atlas")
    for number in range(12):
        claude.log("learning", f"Note {number}")
    bulk.shrink(monkeypatch.setattr)
    return journaled()


@pytest.fixture
def half_cleared(whole):
    change = intake.clear(Project.objects.get(name="Atlas"), actor=OWNER).receipt.change
    bulk.work(1)
    return change


def test_ctrl_c_says_what_state_it_leaves(monkeypatch, capsys):
    monkeypatch.setattr(console, "confirm", lambda question: None)
    monkeypatch.setattr(bulk_jobs, "next_chunk", mock.Mock(side_effect=KeyboardInterrupt))

    with pytest.raises(KeyboardInterrupt):
        owners_command("memory", "clear")

    said = capsys.readouterr().err
    assert "Project #1 is being cleared, and stays closed" in said
    assert "`flowstate memory clear --undo`" in said


@pytest.mark.parametrize("was_begun", [False, True], ids=["first try", "after another Ctrl-C"])
def test_undo_brings_it_all_back(whole, half_cleared, was_begun):
    if was_begun:
        owner.undo(half_cleared)

    assert "Atlas has 12 records" in owners_command("memory", "clear", "--undo").out
    assert journaled() == whole


@pytest.mark.long
def test_the_next_command_finishes_it(half_cleared):
    ran = owner.piped("memory", "stats")

    assert "Atlas: 0 records" in ran.screen
    assert "Project #1 is being cleared, and that was interrupted" in ran.screen


@pytest.mark.long
def test_a_command_does_not_wait_for_a_job_that_another_process_is_at(half_cleared):
    with locks.process_lock("bulk-job"):
        ran = owner.piped("projects")

    assert (ran.status, "Project #1 is being cleared, and is left out" in ran.screen) == (0, True)


@pytest.mark.long
def test_a_job_that_cannot_go_on_keeps_no_command_from_the_other_projects(claude, half_cleared):
    claude.log("todo", "Elsewhere", claude.create_project("Borealis"))
    inject("memory_rowchange")
    try:
        ran = owner.piped("todos", "Borealis")
    finally:
        end_injection()

    assert (ran.status, "Elsewhere" in ran.screen, "could not be finished" in ran.screen) == (0, True, True)


@pytest.mark.parametrize("arguments", [["memory", "stats"], ["todos"], ["why", "a.py"]], ids=" ".join)
def test_meanwhile_its_folder_is_not_said_to_be_untied(half_cleared, arguments):
    with pytest.raises(Refusal, match="is being cleared"):
        command(*arguments)


@pytest.mark.long
def test_its_safety_copy_can_be_restored(half_cleared):
    command("restore", bulk_jobs.safety_copy_of(BulkJob.objects.get()), "--project", "Atlas", "--yes")

    assert Record.objects.count() == 12


@pytest.mark.long
def test_doctor_names_it(half_cleared):
    findings = json.loads(owner.piped("doctor", "--json").screen)["findings"]

    assert any("Project #1 is being cleared" in finding["text"] for finding in findings)
