"""A receipt means that the write is kept, whoever else is writing and whatever dies."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.computer import PATIENCE, kill

both_ways = pytest.mark.parametrize("service", ["on", "off"])


def assert_sound(computer):
    assert computer.sql("PRAGMA integrity_check") == [("ok",)]
    assert computer.sql("PRAGMA foreign_key_check") == []
    counted = ("memory_record", "memory_search", "memory_rowchange WHERE model = 'memory.record'")
    assert len({computer.sql(f"SELECT count(*) FROM {rows}")[0] for rows in counted}) == 1


@both_ways
@pytest.mark.slow
def test_eight_windows_started_together_on_a_new_database_lose_none_of_800_writes(computer, service):
    def work(number):
        app = computer.app(f"app-{number}", FLOWSTATE_SERVICE=service, FLOWSTATE_CALL_TIMEOUT=str(PATIENCE))
        created = app.call("manage_projects", action="create", name="Atlas")
        assert created.code in (None, "name_taken")
        return {app.log("learning", summary): summary for summary in (f"Note {number}.{n}" for n in range(100))}

    with ThreadPoolExecutor(8) as windows:
        receipts = {number: text for done in windows.map(work, range(8)) for number, text in done.items()}

    assert sorted(receipts) == list(range(1, 801))
    assert dict(computer.sql("SELECT number, summary FROM memory_record")) == receipts
    assert computer.sql("SELECT count(*) FROM django_migrations GROUP BY app, name HAVING count(*) > 1") == []
    assert computer.log().count("Serving http") == (1 if service == "on" else 0)
    assert_sound(computer)


@both_ways
@pytest.mark.slow
def test_kill_9_in_the_middle_of_writing_loses_no_write_that_has_a_receipt(computer, service):
    chance, receipts = random.Random(7), {}

    def write_until_it_fails(window, round_, under_way):
        try:
            for n in range(100_000):
                summary = f"Round {round_} note {n}"
                reply = window.call(
                    "log_work", project="Atlas", kind="learning", summary=summary, details="word " * 800
                )
                if reply.is_error:
                    return
                receipts[reply["record"]["id"]] = summary
                under_way.set()
                if stop.is_set():
                    return
        except (EOFError, BrokenPipeError):
            return

    for round_ in range(4):
        window, under_way, stop = computer.window(FLOWSTATE_SERVICE=service), threading.Event(), threading.Event()
        window.call("manage_projects", action="create", name="Atlas")
        victim = computer.status()["pid"] or window.process.pid
        with ThreadPoolExecutor() as background:
            writing = background.submit(write_until_it_fails, window, round_, under_way)
            assert under_way.wait(60)
            time.sleep(chance.uniform(0.01, 0.2))
            kill(victim)
            stop.set()
            writing.result()

    survivor = computer.window(FLOWSTATE_SERVICE=service)
    assert len(receipts) >= 4
    for number, summary in receipts.items():
        kept = survivor.record(f"learning:{number}")
        assert (kept["summary"], len(kept["details"])) == (summary, 4000)
    assert survivor.find('"round 3 note 0"') == ["Round 3 note 0"]
    assert_sound(computer)
