"""Sync in the brief, in `doctor` and on the pages, and in what other commands say."""

import re
import shutil
from contextlib import suppress

import httpx2
import pytest

from flowstate_site.lib.refusal import Refusal
from tests.pages.conftest import text_of, value_of
from tests.support import owner
from tests.support.computer import PATIENCE, eventually
from tests.sync.machines import exchange

pytestmark = pytest.mark.long


class Pages:
    def __init__(self, machine):
        served = machine.computer.serve()
        self.browser = httpx2.Client(base_url=served.pages, follow_redirects=True, timeout=PATIENCE)
        self.token = value_of(self.browser.get(machine.computer.owners_link(served)).text, "csrfmiddlewaretoken")

    def read(self, path):
        return text_of(self.browser.get(path).text)

    def send(self, path, **form):
        return text_of(self.browser.post(path, data={"csrfmiddlewaretoken": self.token, **form}).text)

    def removal(self):
        return re.search(r"/sync/computers/\w+/remove/", self.browser.get("/sync/").text)[0]


def fail(machine, times):
    for _ in range(times):
        with suppress(Refusal):
            machine.sync()


def about_sync(machine):
    return [line for line in machine.claude.brief().splitlines() if "flowstate sync" in line]


def test_the_brief_tells_of_failing_sync_only_after_several_rounds_and_quotes_nothing(desk, place):
    shutil.rmtree(place)

    fail(desk, 1)
    assert about_sync(desk) == []

    fail(desk, 2)
    (line,) = about_sync(desk)
    assert "sync has been failing since" in line
    assert place.name not in line


def test_the_brief_is_silent_once_sync_works_again(desk, place):
    away = place.rename(place.with_name("away"))
    fail(desk, 3)
    away.rename(place)

    desk.sync()

    assert about_sync(desk) == []


def test_the_brief_tells_of_a_missing_file_only_after_a_long_wait(desk, laptop, place):
    before = set(place.rglob("*"))
    desk.claude.log("todo", "Renew the domain")
    desk.sync()
    for segment in set(place.rglob("*")) - before:
        segment.unlink()

    fail(laptop, 3)
    assert about_sync(laptop) == []

    laptop.skew = 2 * 3_600
    fail(laptop, 1)
    assert "has been failing" in about_sync(laptop)[0]


def test_the_brief_tells_at_once_that_sync_is_paused_for_a_newer_format(desk, laptop):
    laptop.do("tests.sync.misbehaving.sync_in_a_newer_format")

    fail(desk, 1)

    assert "sync is paused until FlowState is updated here" in about_sync(desk)[0]


def test_doctor_says_why_sync_fails(desk, place):
    shutil.rmtree(place)
    fail(desk, 3)

    said = desk.computer.run("doctor", check=False).stdout

    assert re.search(r"FAULT +Sync.*Not in sync since", said)


def test_the_page_says_who_lacks_changes_and_never_the_code(desk, laptop):
    pages = Pages(desk)
    exchange(laptop, desk)
    assert "has all that was sent" in pages.read("/sync/")

    desk.claude.log("todo", "Renew the domain")
    said = pages.send("/sync/now/")

    assert "lacks 1 change" in said
    assert desk.code() not in said


def test_a_computer_is_removed_from_the_page_after_a_confirmation_and_its_brief_says_so(desk, laptop):
    pages = Pages(desk)

    assert "can send and read no more" in pages.send(pages.removal())
    assert laptop.sync()

    assert "is removed" in pages.send(pages.removal(), confirmed="yes")
    fail(laptop, 1)
    assert "sync has stopped" in about_sync(laptop)[0]


def test_a_project_is_kept_out_and_included_from_the_page(desk, laptop):
    pages = Pages(desk)
    pages.send("/sync/projects/1/", to="keep-out")
    desk.claude.log("todo", "Renew the domain")
    exchange(desk, laptop)
    assert laptop.claude.find("domain") == []

    pages.send("/sync/projects/1/", to="include", confirmed="yes")

    eventually(lambda: laptop.sync() and laptop.claude.find("domain"), "the todo to arrive")


def test_two_edits_stand_side_by_side_and_a_model_reads_both(desk, laptop):
    desk.claude.memory("update", "decision 1", summary="Use MariaDB for orders")
    laptop.claude.memory("update", "decision 1", summary="Use SQLite for orders")
    exchange(desk, laptop)
    (item,) = desk.waiting()

    page = Pages(desk).browser.get(f"/inbox/{item['id']}/").text
    for_model = desk.claude.review("list", item["id"])["both_sides"]

    assert set(re.findall("<mark>(.*?)</mark>", page)) == {"MariaDB", "SQLite"}
    assert {"MariaDB", "SQLite"} <= set(for_model.split())


def test_the_buttons_for_an_edit_against_a_delete_name_the_result(desk, laptop):
    desk.claude.memory("delete", "todo 1")
    laptop.claude.todos("update", 1, description="CSV first")
    exchange(desk, laptop)
    (item,) = desk.waiting()

    assert "Bring it back a Leave it deleted r" in Pages(desk).read(f"/inbox/{item['id']}/")


def test_a_restore_says_before_it_asks_that_later_changes_come_back(desk):
    backup = desk.do("back_up")
    desk.claude.log("todo", "Renew the domain")

    screen = owner.run("restore", backup, "--force", typing=["y"], computer=desk.computer).screen

    before, after = screen.split("Replace the memory with the backup?")
    assert "later changes come back at the next sync" in before
    assert "The restore has worked" in after


def test_a_projects_restore_says_before_it_asks_that_it_reaches_the_other_computers(desk):
    backup = desk.do("back_up")
    desk.claude.log("todo", "Renew the domain")

    screen = owner.run("restore", backup, "--project", "Atlas", typing=["y"], computer=desk.computer).screen

    assert "on your other computers too" in screen.partition("Put Atlas back")[0]


def test_lifting_a_guard_says_that_it_is_lifted_on_all_computers(desk):
    rule = desk.owner.add_rule("Never force-push", commands=["git push --force"])

    screen = owner.run("rules", "lift", str(rule), typing=["y"], computer=desk.computer).screen

    assert "for an hour, on all your computers?" in screen


def test_the_restore_page_says_so_too_and_the_service_then_brings_them_back(desk):
    backup = desk.do("back_up")
    desk.claude.log("todo", "Renew the domain")
    desk.sync()
    pages, address = Pages(desk), f"/backups/restore/?backup={backup}"
    asked = pages.browser.get(address).text

    assert "later changes come back at the next sync" in asked
    assert "The restore has worked" in pages.send(address, shown=value_of(asked, "shown"))
    eventually(lambda: desk.claude.find("domain"), "the todo to come back")


def test_erase_says_where_sync_may_leave_the_text(desk):
    desk.claude.memory("delete", "todo 1")

    assert "on a computer that has left" in desk.do("command", "erase", "todo:1", "--dry-run")


def test_a_memory_that_syncs_is_not_moved_to_another_database(desk, tmp_path):
    with pytest.raises(Refusal, match="flowstate sync leave"):
        desk.do("command", "move_database", tmp_path / "other.sqlite3")
