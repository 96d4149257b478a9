"""The owner, at a real pseudo-terminal or, where the terminal is not the point, just behind it."""

import os
import select
import subprocess
import sys
from dataclasses import dataclass, replace

import pytest
from django.conf import settings

from identity.actor import Actor, IdentifiedBy
from memory.guards.guard import Guard
from memory.models import Kind, Rule
from memory.recall import lookup
from memory.work import mutes, pins, projects, rules
from memory.work.records import Draft
from review import decisions, intake, safeguards
from review.kinds.base import Choice
from review.models import Item, Route
from review.policy import Decider
from tests.support import environment, preloaded
from tests.support.computer import PATIENCE

OWNER = Actor(app="command line", identified_by=IdentifiedBy.OWNER)
OWNER_HERE = replace(OWNER, on_this_computer=True)
AT_TERMINAL = Decider(OWNER, Route.TERMINAL)
PROMPTS = ("[y/N] ", "both? ", "name: ", "key: ", "code: ", "passphrase: ", "Enter): ", "\n> ", "[Y/n] ")


def approve(item_id, **choice):
    return decisions.approve(Item.objects.get(pk=item_id), AT_TERMINAL, Choice(**choice))


def reject(item_id):
    return decisions.reject(Item.objects.get(pk=item_id), AT_TERMINAL)


def undo(change):
    project = projects.find_even_if_deleted(f"#{change.project_id}", actor=OWNER)[0]
    return intake.undo_change(change, project=project, actor=OWNER)


def log(kind, summary, project="Atlas", **more):
    draft = Draft(kind=Kind(kind), summary=summary, **more)
    return intake.log(projects.find(project, actor=OWNER), draft, actor=OWNER).written.record.number


def edit(reference, **values):
    return intake.update(_record(reference), values, actor=OWNER)[0].receipt.change


def pin(reference):
    record = _record(reference)
    return pins.pin(record, seen=pins.fingerprint(record), actor=OWNER).receipt.change


def unpin(reference):
    return pins.unpin(_record(reference), actor=OWNER).receipt.change


def mute(reference, file="", project="Atlas"):
    return mutes.mute(_record(reference), projects.find(project, actor=OWNER), file, actor=OWNER).change


def _record(reference):
    record_type, record_id = reference.split()
    return lookup.find(None, record_type, int(record_id), OWNER)


def set_mode(mode, *kinds, project=None):
    intake.set_mode(project and projects.find(project, actor=OWNER), safeguards.Level(mode, kinds), actor=OWNER)


def add_rule(text, project="Atlas", commands=(), paths=()):
    return rules.add(projects.find(project, actor=OWNER), text, Guard(commands, paths), actor=OWNER).row.pk


def lift_guard(rule):
    rules.lift_guard(Rule.objects.get(pk=rule), actor=OWNER)


def delete_project(name):
    project = projects.find(name, actor=OWNER)
    intake.delete_now(project, project=project, actor=OWNER)


def set_approvals(is_on, project=None):
    scope = safeguards.scope(project and projects.find(project, actor=OWNER))
    safeguards.set_approvals(scope, is_on, actor=OWNER)


def waiting(**filters):
    return list(Item.objects.pending().filter(**filters).order_by("pk").values_list("pk", flat=True))


def home_environment():
    """For a process that uses this test's database."""
    return (
        environment.isolated(settings.DATA_FOLDER.parent) | {"FLOWSTATE_HOME": str(settings.DATA_FOLDER)} | settings.URL
    )


@dataclass
class Ran:
    screen: str
    status: int


class Terminal:
    """`flowstate` in the foreground of a terminal of its own."""

    def __init__(self, *arguments, command=None, computer=None, **variables):
        if sys.platform == "win32":
            pytest.skip("Windows has no pseudo-terminals of this kind.")
        self._keyboard, device = os.openpty()
        # Opening it as a session leader makes it the controlling terminal, as in a real window.
        login = "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-Sc", login, *(command or preloaded.command()), *map(str, arguments)],
            env=(computer.environment if computer else home_environment()) | variables,
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
        )
        os.close(device)
        self._shown = b""

    @property
    def screen(self):
        return self._shown.decode(errors="replace").replace("\r\n", "\n")

    def wait_for_prompt(self):
        """False if the command ends instead."""
        while self._read():
            if self.screen.endswith(PROMPTS):
                return True
        return False

    def type(self, line):
        os.write(self._keyboard, f"{line}\n".encode())

    def finish(self):
        try:
            assert not self.wait_for_prompt(), f"It asks for more:\n{self.screen}"
            return Ran(self.screen, self.process.wait(PATIENCE))
        finally:
            self.process.kill()
            os.close(self._keyboard)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], f"It hangs:\n{self.screen}"
        try:
            chunk = os.read(self._keyboard, 65_536)
        except OSError:  # Linux's way of saying that the other end has closed.
            return False
        self._shown += chunk
        return bool(chunk)


def run(*arguments, typing=(), **more):
    terminal = Terminal(*arguments, **more)
    for line in typing:
        assert terminal.wait_for_prompt(), f"It did not ask:\n{terminal.screen}"
        terminal.type(line)
    return terminal.finish()


def piped(*arguments, **variables):
    """As an AI's shell would run it, with a "y" at the ready."""
    command = [*preloaded.command(), *map(str, arguments)]
    done = subprocess.run(
        command,
        env=home_environment() | variables,
        input="y\n" * 5,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )
    return Ran(done.stdout + done.stderr, done.returncode)
