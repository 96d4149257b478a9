"""A repository to kick off, and a stand-in for `claude`. No real one can be found: the PATH has only git."""

import io
import json
import sys
from pathlib import Path

import pytest

from flowstate_site.kickoff import bridge
from tests.support import environment
from tests.support.git import git
from tests.support.imports import command

ANSWERS = [
    "Atlas",
    "vector tiles, offline sync",
    "Maps fail without a network",
    "Any map, offline, in a second",
    "Render tiles; Cache them, 2 GB at most; Sync",
    "90",
    "modular monolith",
]


class StandIn:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "stand in"
        source = (environment.ROOT / "tests/support/claude_stand_in.py").read_text(encoding="utf-8")
        self.path.write_text(f"#!{sys.executable}\n{source}", encoding="utf-8")
        self.path.chmod(0o700)
        self.on_call({})

    def on_call(self, cues):
        """By the number of the call: fields of its result, or what it does instead."""
        (self.folder / "script.json").write_text(json.dumps(cues))

    @property
    def calls(self):
        path = self.folder / "calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "atlas maps").mkdir(mode=0o755)
    git(folder, "init")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def model(store, repository, tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("The stand-in is a script.")
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(environment.program("git", "Install git."))
    stand_in = StandIn(programs)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("FLOWSTATE_CLAUDE_BIN", str(stand_in.path))
    monkeypatch.setattr(bridge, "USUAL_PLACES", bridge.USUAL_PLACES[:1])  # The others are this machine's own.
    stand_in.variables = {"PATH": str(programs), "FLOWSTATE_CLAUDE_BIN": str(stand_in.path)}
    return stand_in


@pytest.fixture
def init(model, monkeypatch):
    """In this process, with the answers piped in."""

    def run(*flags, answers=ANSWERS):
        given = answers if isinstance(answers, bytes) else "".join(f"{line}\n" for line in answers).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
        return command("init", *flags).out

    return run


def saved():
    return json.loads(Path("flowstate.json").read_text(encoding="utf-8"))


def statuses():
    return [step["status"] for step in saved()["tools"].values()]


def text_of(name):
    return Path(name).read_text(encoding="utf-8")
