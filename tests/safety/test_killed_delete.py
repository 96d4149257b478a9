"""A real service, a project that is large by the real measure, and a kill part-way."""

import json

import pytest

from tests.support.computer import eventually, kill, slow_trigger

RECORDS = 110


@pytest.mark.slow
def test_the_next_service_finishes_the_delete_of_one_that_was_killed(computer, already_migrated):
    def left():
        return computer.sql("SELECT count(*) FROM memory_record")[0][0]

    window = computer.window()
    window.create_project("Atlas")
    for number in range(RECORDS):
        window.log("learning", f"Note {number}", details="word " * 1990)
    only_after_a_chunk = "WHEN EXISTS (SELECT 1 FROM memory_change WHERE tool = 'bulk job' AND id < NEW.id) BEGIN"
    computer.sql(slow_trigger("memory_change", rows=10**10).replace("BEGIN", only_after_a_chunk))
    window.ok("manage_projects", action="delete", project="Atlas")
    eventually(lambda: left() < RECORDS, "the first chunk")

    (card,) = computer.folder.glob("run/service-*.json")
    service = json.loads(card.read_text())["pid"]
    computer.close_windows()
    kill(service)
    assert 0 < left() < RECORDS
    computer.sql("DROP TRIGGER injected")

    window = computer.window()
    eventually(lambda: not computer.sql("SELECT 1 FROM memory_project"), "the rest to go")
    window.undo("project 1")
    eventually(lambda: not window.call("search", project="Atlas").is_error, "the project to open")
    assert window.ok("search", project="Atlas", query="word")["total"] == RECORDS
