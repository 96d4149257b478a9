"""FlowState, with its service up and with none running."""

import time

import psutil

from tests.benchmarks import seed
from tests.benchmarks.peers.program import Program, cpu_seconds, timed
from tests.support.computer import eventually, has_ended


class FlowState(Program):
    name = "FlowState"
    filled = "record by record, by the function that `log_work` calls"

    def fill(self):
        seed.fill(self.computer, len(self.seeded))

    def open(self):
        return self.computer.window()

    def write(self, window, note):
        fields = {name: getattr(note, name) for name in ("kind", "summary", "details", "component")}
        return bool(window.ok("log_work", project="Atlas", **fields)["receipt"]["saved"])

    def search(self, window, word):
        return window.ok("search", project="Atlas", query=word).text

    def brief(self, window):
        return window.brief()

    def attach(self):
        super().attach()
        self.service = psutil.Process(self.computer.status()["pid"])

    def processes(self):
        return [psutil.Process(self.window.process.pid), *self._of_service()]

    def window_megabytes(self):
        return psutil.Process(self.window.process.pid).memory_info().rss / 1e6

    def service_megabytes(self):
        return sum(process.memory_info().rss for process in self._of_service()) / 1e6

    def idle_percent(self, seconds):
        """Of one core, with a window open."""
        self.settle()
        before = cpu_seconds(self._of_service())
        time.sleep(seconds)
        used = cpu_seconds(self._of_service()) - before
        return used / seconds * 100

    def time_command(self, name):
        word = next(self._queries)
        more = {"brief": ["Atlas"], "search": [word]}.get(name, [])
        took, done = timed(self.computer.run, name, *more)
        if more:
            fitting = [note for note in self._saved if name == "brief" or word in note.text]
            self._expect(fitting, done.stdout, f"command {name}")
        else:
            assert {"status": f"pid {self.service.pid}", "--help": "usage: flowstate"}[name] in done.stdout, done.stdout
        return took

    def _of_service(self):
        assert not has_ended(self.service.pid), "The service has ended. It gives way when its source is edited."
        return [self.service, *self.service.children(recursive=True)]


class FlowStateAtRest(FlowState):
    """A copy of the memory in a second home, where each window finds no service and has to start one."""

    def copy(self, flowstate):
        flowstate.computer.sql("VACUUM INTO ?", str(self.computer.database))
        self.computer.database.chmod(0o600)

    def time_start(self):
        assert not self.computer.status()["running"]
        took = super().time_start()
        pid = self.computer.status()["pid"]
        assert pid, "The window answered without starting a service."
        self.computer.run("stop")
        eventually(lambda: has_ended(pid), "the service to stop")
        return took

    def processes(self):
        return []
