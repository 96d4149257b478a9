"""The cast of these tests: one person's `desk`, `laptop` and `office` computers, and the folder that they share."""

import pytest

from tests.support.git import git
from tests.sync.machines import Machine, exchange


@pytest.fixture
def new_machine(tmp_path):
    made = []

    def make(name):
        made.append(Machine(tmp_path.resolve() / name))
        return made[-1]

    yield make
    for machine in made:
        machine.computer.shut_down()


@pytest.fixture
def place(tmp_path):
    return tmp_path.resolve() / "Dropbox"


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "memory.git")
    return tmp_path / "memory.git"


@pytest.fixture
def desk(new_machine, place):
    """It has the project Atlas with D1, D2, the todos 1 and 2 and problem 1, and has set up sync."""
    machine = new_machine("desk")
    machine.claude.create_project("Atlas")
    machine.claude.log("decision", "Use PostgreSQL for orders")
    machine.claude.log("decision", "Send mail through a queue")
    machine.claude.log("todo", "Write the importer")
    machine.claude.log("todo", "Translate the manual")
    machine.claude.log("problem", "The build hangs")
    machine.sync("setup", place)
    return machine


@pytest.fixture
def laptop(new_machine, desk, place):
    machine = new_machine("laptop")
    machine.join(place, desk.code())
    desk.sync()
    return machine


@pytest.fixture
def office(new_machine, desk, laptop, place):
    machine = new_machine("office")
    machine.join(place, desk.code())
    exchange(desk, laptop, machine)
    return machine


@pytest.fixture
def apart(place):
    """Lets each computer sync once with a folder that the others' files have not reached, and then carries all over."""

    def sync_apart(*machines):
        start = {path: path.read_bytes() for path in place.rglob("*") if path.is_file()}
        written = {}
        for machine in machines:
            machine.sync()
            for path in [path for path in place.rglob("*") if path.is_file()]:
                if path.read_bytes() != start.get(path):
                    written[path] = path.read_bytes()
                path.unlink()
            for path, content in start.items():
                path.write_bytes(content)
        for path, content in written.items():
            path.write_bytes(content)

    return sync_apart
