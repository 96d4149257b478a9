"""Running `flowstate setup` in a home of its own, and reading what it wrote."""

import io
import shutil
import tomllib
from contextlib import nullcontext
from uuid import uuid4

import pytest
from django.core.management import call_command

from flowstate_site.lib import config, jsonc
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places
from tests.support.computer import PATIENCE, Computer
from tests.support.git import repository
from tests.support.hooks import Session, log_one_for_each_hook


@pytest.fixture
def home(store, tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "hôme dir"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr(places, "SYSTEM", "linux")
    yield folder
    for path in config.file().parent.glob("config.json*"):
        path.unlink()
    config.read.cache_clear()


@pytest.fixture(scope="package")
def running(tmp_path_factory, empty_database_file):
    """One computer with its service up, for the tests of the hook. Each has a project of its own."""
    shared = Computer(tmp_path_factory.mktemp("hooks").resolve() / "hôme dir")
    shutil.copy(empty_database_file, shared.database)
    shared.configure(remind="on", recall_seconds=PATIENCE)
    shared.claude = shared.window("claude-code")
    yield shared
    shared.shut_down()


@pytest.fixture
def project(running, tmp_path):
    name = uuid4().hex[:8]
    running.claude.create_project(name, folder=str(repository(tmp_path / "my rëpo")))
    return name


@pytest.fixture
def session(running, project, tmp_path):
    return Session(running, tmp_path / "my rëpo" / "packages")


@pytest.fixture
def chat(running, project, session):
    """A session in a subfolder of a project that has a record for each hook."""
    log_one_for_each_hook(running.claude, project)
    return session


def setup(*arguments, fails=False):
    printed = io.StringIO()
    with pytest.raises(Refusal) if fails else nullcontext() as raised:
        call_command("setup", *map(str, arguments), stdout=printed)
    return printed.getvalue() + (str(raised.value) if fails else "")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return (tomllib if path.suffix == ".toml" else jsonc).loads(path.read_text(encoding="utf-8"))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verbs(printed):
    return {line.split()[0] for line in printed.split("\n\n")[0].splitlines() if not line.startswith(" ")}
