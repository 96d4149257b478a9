"""Time deleting, clearing and tidying a large project, and undoing that, while another app writes.

python -m tests.benchmarks.deleting [--records N ...] [--keep FOLDER]
"""

import argparse
import itertools
import json
import shutil
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.benchmarks import seed
from tests.benchmarks.importing import AT_A_TERMINAL
from tests.support import environment
from tests.support.computer import temporary_computer

BETWEEN_WRITES = 0.1


def filled(count, kept):
    """Return a database in which Atlas has that many records. It is made only if the folder has none yet."""
    database = kept / f"{count}.sqlite3"
    if not database.exists():
        with temporary_computer() as computer:
            seed.fill(computer, count)
            computer.sql("VACUUM INTO ?", str(database))
    return database


class Bench:
    def __init__(self, computer, count):
        self.computer, self.count = computer, count
        self.app, self.other = computer.window(), computer.window("cursor")
        self.checkout = computer.home / "atlas"
        self.checkout.mkdir()
        self.commands = []
        self.numbers = itertools.count()

    def restart_service(self):
        """A process keeps the memory that it has once needed, so each step gets a new one."""
        self.computer.shut_down()
        self.app, self.other = self.computer.window(), self.computer.window("cursor")
        self.other.log("change", f"Before {next(self.numbers)}", "Borealis")
        (card,) = self.computer.folder.glob("run/service-*.json")
        self.service = psutil.Process(json.loads(card.read_text())["pid"])
        time.sleep(3)  # The service does its upkeep when it starts.

    def call(self, tool, action, **arguments):
        while (reply := self.app.call(tool, action=action, **arguments)).code == "flowstate_timeout":
            pass
        assert not reply.is_error or reply.code == "still_saving", reply.text
        return reply

    def at_a_terminal(self, *arguments, typing):
        in_the_checkout = f"import os; os.chdir({self.checkout.name!r}); {AT_A_TERMINAL}"
        process = self.computer.start(
            *arguments, command=[sys.executable, "-c", in_the_checkout, *environment.FLOWSTATE]
        )
        self.commands = [psutil.Process(process.pid)]
        process.stdin.write(typing.encode())
        process.stdin.flush()
        said = process.stdout.read()
        assert process.wait() == 0, said

    def wait_until_gone(self):
        while self.computer.sql("SELECT 1 FROM memory_project WHERE name = 'Atlas'"):
            time.sleep(0.1)

    def wait_until_it_has(self, count):
        while (reply := self.app.call("search", project="Atlas")).is_error or reply["total"] != count:
            time.sleep(0.25)

    @contextmanager
    def measuring(self, name):
        self.restart_service()
        ended, waits, peaks = threading.Event(), [], []
        earlier = set(self.computer.folder.glob("backups/*before-*"))

        def write():
            while not (waits and ended.is_set()):
                before = time.perf_counter()
                summary = f"Meanwhile {next(self.numbers)}"
                reply = self.other.call("log_work", project="Borealis", kind="change", summary=summary)
                waits.append((time.perf_counter() - before, reply.is_error))
                ended.wait(BETWEEN_WRITES)

        def watch():
            while not (peaks and ended.wait(0.02)):
                peaks.append(self.service.memory_info().rss)
                for command in self.commands:
                    with suppress(psutil.Error):
                        peaks.extend(child.memory_info().rss for child in command.children())

        threads = [threading.Thread(target=work, daemon=True) for work in (write, watch)]
        for thread in threads:
            thread.start()
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        ended.set()
        for thread in threads:
            thread.join()
        self.commands = []
        size = sum(path.stat().st_size for path in set(self.computer.folder.glob("backups/*before-*")) - earlier)
        copy = f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size else ""
        times = [wait * 1000 for wait, _ in waits]
        waited = f"{statistics.median(times):,.0f} ms, {max(times):,.0f} ms"
        if failed := sum(is_error for _, is_error in waits):
            waited += f", {failed} failed"
        print(f"| {name} | {seconds:.2f} s | {max(peaks) / 1e6:.0f} MB | {copy} | {waited} |", flush=True)

    def run(self):
        for name in ("Borealis", "Empty"):
            self.app.create_project(name)
        with self.measuring("Doing nothing"):
            time.sleep(2)
        with self.measuring("Deleting an empty project"):
            self.call("manage_projects", "delete", project="Empty")
        with self.measuring("Clean-up"):
            self.call("manage_memory", "cleanup", project="Atlas")
        with self.measuring("Deleting the project"):
            self.call("manage_projects", "delete", project="Atlas")
            self.wait_until_gone()
        with self.measuring("Undoing that"):
            self.call("manage_history", "undo", project="Atlas", record_type="project", record_id=1)
            self.wait_until_it_has(self.count)

        self.call("manage_projects", "update", project="Atlas", folder=str(self.checkout))
        with self.measuring("`memory clear`"):
            self.at_a_terminal("memory", "clear", typing="y\n")
        with self.measuring("`memory clear --undo`"):
            self.at_a_terminal("memory", "clear", "--undo", typing="y\n")
        self.wait_until_it_has(self.count)

        self.computer.add_rules("Atlas", ["Ask before deleting"])  # An app's delete then waits for the owner.
        with self.measuring("Asking to delete it"):
            self.call("manage_projects", "delete", project="Atlas")
            while not (items := self.computer.sql("SELECT id FROM review_item WHERE kind = 'delete'")):
                time.sleep(0.1)
        with self.measuring("`approve` of that"):
            self.at_a_terminal("approve", str(items[0][0]), typing="Atlas\ny\n")
            self.wait_until_gone()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--records", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled databases for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.records:
            database = filled(count, (arguments.keep or Path(scratch)).resolve())
            print(f"| {count:,} records | Time | Peak memory | Safety copy | Another app's write: median, longest |")
            print("|---|---|---|---|---|")
            with temporary_computer() as computer:
                shutil.copy(database, computer.database)
                Bench(computer, count).run()


if __name__ == "__main__":
    main()
