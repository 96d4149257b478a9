"""Three computers work at random, apart and together, and must end up with one memory that has lost nothing.

    python -m tests.sync.simulation [FIRST_SEED [RUNS [STEPS]]]

With every fifth seed, projects are deleted in chunks. The seed fixes every choice.
UUIDs and the codes of changes are still drawn anew, so two runs of one seed may differ.
"""

import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.sync.machines import KilledError, Machine, assert_alike

FILES = "FlowState sync"
SKEWS = [0, 0, 90, -3 * 3600, 40 * 86400, -400 * 86400]


class Dropbox:
    """Carries files between each computer's folder and a server: late, in any order, and sometimes only half."""

    def __init__(self, chance):
        self.chance = chance
        self.server = {}
        self.agreed = {}

    def carry(self, place, share=1.0):
        folder = place / FILES
        folder.mkdir(parents=True, exist_ok=True)
        agreed = self.agreed.setdefault(place, {})
        here = {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}
        for name in sorted({*here, *agreed, *self.server}):
            if self.chance.random() >= share:
                continue
            if here.get(name) != agreed.get(name):
                self.server[name] = agreed[name] = here.get(name)
            elif (content := self.server.get(name)) != here.get(name):
                if content and share < 1 and self.chance.random() < 0.15:
                    content = content[: len(content) // 2]
                agreed[name] = content
                (folder / name).unlink(missing_ok=True)
                if content:
                    (folder / name).write_bytes(content)


class Simulation:
    def __init__(self, seed, folder):
        self.chance = random.Random(seed)
        self.machines = [Machine(folder / name) for name in ("desk", "laptop", "office")]
        self.dropbox = Dropbox(random.Random(seed))
        self.in_chunks = seed % 5 == 0
        """Whether every project counts as large, so that it is deleted, cleared and brought back by a bulk job."""
        self.away = set()
        self.backups = {machine: [] for machine in self.machines}
        self.done = Counter()
        self.ids, self.changes = {}, []
        self.words = {name: set() for name in ("written", "taken out", "erased")}

    def place(self, machine):
        return machine.computer.home / "Dropbox"

    def run(self, steps):
        first, *others = self.machines
        first.claude.create_project("Atlas")
        for kind in ["decision", "todo", "problem"] * 3:
            first.claude.log(kind, f"An early {kind}, {self.chance.random()}", component="Core")
        first.sync("setup", self.place(first))
        for machine in others:
            self.carry_all()
            machine.join(self.place(machine), first.code())
        events = {self.work: 70, self.sync: 12, self.carry: 10, self.kill: 3, self.travel: 2, self.skew: 1}
        events |= {self.back_up: 1, self.restore: 1}
        if self.in_chunks:
            events |= {self.work_on_job: 25, self.begin_job: 2}
        for _ in range(steps):
            event = self.chance.choices(list(events), events.values())[0]
            self.done[event.__name__] += 1
            event(self.chance.choice(self.machines))
        self.settle()
        self.check()

    def work(self, machine):
        if self.in_chunks:
            machine.do("tests.support.bulk.shrink")  # The process may be a new one.
        self.note(machine.do("tests.sync.random_work.step", self.chance.random(), f"word{self.done['work']}x"))

    def work_on_job(self, machine):
        self.do_deed(machine, "work_on_job")

    def begin_job(self, machine):
        self.do_deed(
            machine, self.chance.choice(["delete_project", "owner_clears", "owner_undoes_job", "owner_undoes_job"])
        )

    def do_deed(self, machine, deed):
        machine.do("tests.support.bulk.shrink")
        self.note(machine.do("tests.sync.random_work.step", self.chance.random(), "", deed=deed))

    def note(self, saved):
        self.done["receipts"] += len({code for code, *_ in saved["changes"]})
        self.changes += saved["changes"]
        for reference, uuid in saved["ids"].items():
            assert self.ids.setdefault(reference, uuid) == uuid, f"{reference} was handed out twice."
        for name, words in self.words.items():
            words.update(saved[name])

    def sync(self, machine):
        self.carry(machine)
        machine.sync()
        self.carry(machine)

    def carry(self, machine):
        if machine not in self.away:
            self.dropbox.carry(self.place(machine), self.chance.choice([1, 1, 0.6]))

    def kill(self, machine):
        self.carry(machine)
        try:
            machine.do("sync_until_killed", self.chance.randint(1, 250))
        except KilledError:
            self.done["killed"] += 1

    def travel(self, machine):
        self.away ^= {machine}

    def skew(self, machine):
        machine.skew = self.chance.choice(SKEWS)

    def back_up(self, machine):
        made = Path(machine.do("back_up"))
        self.backups[machine].append(shutil.copy(made, machine.computer.home / f"{self.done['back_up']}.sqlite3"))

    def restore(self, machine):
        if self.backups[machine]:
            machine.do("restore", self.chance.choice(self.backups[machine]))
            self.done["restored"] += 1

    def carry_all(self):
        for machine in self.machines * 2:
            self.dropbox.carry(self.place(machine))

    def settle(self):
        for _ in range(12):
            if self.in_chunks:
                for machine in self.machines:
                    self.do_deed(machine, "finish_jobs")
            self.carry_all()
            said = [machine.sync() for machine in self.machines]
            if all(text.startswith("Sent 0 changes, and took in 0.") and "Waiting" not in text for text in said):
                carried = dict(self.dropbox.server)
                self.carry_all()
                if carried == self.dropbox.server:
                    return
        raise AssertionError(f"They do not come to rest: {said}")

    def check(self):
        first = self.machines[0]
        assert_alike(*self.machines)
        memory = first.memory()
        for machine in self.machines:
            assert machine.do("closed_projects") == [], f"{machine} has a project that stays closed."
        for reference, uuid in self.ids.items():
            assert memory["rows"].get(reference, {}).get("uuid", uuid) == uuid, f"{reference} has become another."

        history = memory["history"].values()
        erased_projects = {
            int(change[2].split("#")[1])
            for change in history
            if change[1] == "erased" and change[2].startswith("project")
        }
        missing = [
            code
            for code, _, project in self.changes
            if code not in memory["history"] and project not in erased_projects
        ]
        assert not missing, f"These receipted changes are not in the history: {missing}"

        in_history = set(first.do("tests.sync.looking.words_in_history"))
        in_use = set(first.do("tests.sync.looking.words_in_use"))
        offered = set(first.do("tests.sync.looking.words_offered"))
        # A word may only be out of sight if someone who saw it took it out, or if it is erased or offered in an item.
        lost = (self.words["written"] & in_history) - in_use - offered - self.words["taken out"]
        assert not lost, f"These have gone without anybody being asked: {sorted(lost)}"
        assert not self.words["erased"] & in_history, f"Erased, and back: {sorted(self.words['erased'] & in_history)}"
        on_carrier = set(first.do("tests.sync.looking.words_on_carrier"))
        assert on_carrier == in_history, f"The carrier and the history differ in {sorted(on_carrier ^ in_history)}"
        self.done["items"] = sum(row.get("kind") == "merge" for row in memory["rows"].values())
        self.done["repairs"] = sum(change[1] == "merged" for change in history)
        self.done["chunks"] = first.do("count_chunks")
        first.waiting()


def simulate(seed, steps, folder):
    simulation = Simulation(seed, folder)
    with ExitStack() as stack:
        for machine in simulation.machines:
            stack.callback(machine.computer.shut_down)
        simulation.run(steps)
    return simulation.done


def main(first=1, runs=20, steps=400):
    total = Counter()
    for seed in range(first, first + runs):
        folder = Path(tempfile.mkdtemp(prefix=f"flowstate-simulation-{seed}-")).resolve()
        print(f"Seed {seed}, in {folder}", flush=True)
        total += simulate(seed, steps, folder)
        shutil.rmtree(folder)  # That of a run which fails stays, to be looked at.
    print(f"All {runs} runs converged: {dict(total)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
