"""The computer on which a page's examples run."""

import json
import os
import re
import select
import shlex
import socket
import subprocess
import sys
import termios
from pathlib import Path

from tests.support import environment, preloaded
from tests.support.computer import PATIENCE, Computer
from tests.support.schedulers import System

SHOWN_HOME = "/home/you"
QUESTION_ENDS = ("] ", "? ", ": ", "> ")
PAUSE_SECONDS = 0.1
"""An unfinished line is a question only if nothing follows it for this long."""
QUIET_SECONDS = 15
"""A command that is to be interrupted, but prints something else than the page shows, gets this long to go on."""


class Home:
    """A home folder and its shell. `computer` runs whatever a scene needs to, unseen."""

    def __init__(self, parent, name="desk", others=None):
        self.name, self.others = name, {} if others is None else others
        self.others[name] = self
        self._parent = parent
        self.computer = Computer(parent / name / "you")
        self.path = self.folder = self.computer.home
        self.configure()
        self.programs = parent / name / "bin"
        self.programs.mkdir()
        # So that no example can reach the real scheduler or open a browser.
        System(self.programs).has("systemctl", "crontab", "launchctl")
        # FlowState's advice says `flowstate` only if it finds that on the PATH. The shell runs a quicker fork instead.
        (self.programs / "flowstate").symlink_to(environment.FLOWSTATE[0])
        path = os.pathsep.join([str(self.programs), self.computer.environment["PATH"]])
        self.computer.environment |= {"PATH": path, "BROWSER": "true", "SHELL": "/bin/bash", "GIT_PAGER": "cat"}

    def configure(self, **options):
        self.computer.configure(recall_seconds=30, **options)  # A busy test machine is no reason for a hook to give up.

    def other(self, name="laptop"):
        return self.others.get(name) or Home(self._parent, name, self.others)

    def share(self, folder, other):
        """Give both homes a folder of that name with the same files, as Dropbox would."""
        (self.path / folder).mkdir(exist_ok=True)
        (other.path / folder).symlink_to(self.path / folder)

    def write(self, files):
        """Write the texts under their paths, which start from the current folder."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def run(self, command, *answers):
        """For a scene: run a command as the user, who gives those answers."""
        left = list(answers)
        screen, status = self.type(command, lambda question: left.pop(0) if left else None)
        assert status == 0, screen
        return screen

    def as_shown(self, text):
        for home in self.others.values():
            text = text.replace(str(home.path), SHOWN_HOME)
        return text.replace(str(environment.ROOT), f"{SHOWN_HOME}/flowstate")

    def without_host_name(self, text):
        return re.sub(rf"\b{re.escape(socket.gethostname())}\b", self.name, text)

    def type(self, command, answer, is_enough=None):
        """Return the screen and the exit status. With `is_enough`, Ctrl+C is pressed once that accepts the screen."""
        state = self.programs / "state.json"
        save = "import json, os, sys; json.dump([os.getcwd(), dict(os.environ)], open(sys.argv[1], 'w'))"
        lines = [
            f'flowstate() {{ {shlex.join(map(str, preloaded.command()))} "$@"; }}',
            "set -o pipefail",
            command.replace(SHOWN_HOME, str(self.path)),
        ]
        changes_the_shell = command.startswith(("cd ", "export ", "unset "))
        if changes_the_shell:
            lines[-1] += " && " + shlex.join([sys.executable, "-ISc", save, str(state)])
        screen, status = _Terminal("\n".join(lines), self.folder, self.computer.environment).watch(answer, is_enough)
        if changes_the_shell and status == 0:
            folder, self.computer.environment = json.loads(state.read_text())
            self.folder = Path(folder)
        return screen, status

    def shut_down(self):
        for home in self.others.values():
            home.computer.shut_down()


class _Terminal:
    def __init__(self, script, folder, variables):
        self._keyboard, device = os.openpty()
        # Opening it as a session leader makes it the controlling terminal, which is what sends Ctrl+C's signal.
        self._process = subprocess.Popen(
            ["bash", "-c", f": <{os.ttyname(device)}\n{script}"],
            cwd=folder,
            env=variables,
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
        )
        os.close(device)
        self._shown = b""

    @property
    def screen(self):
        """What stays visible: of a line that was drawn over, such as a progress count, only its last state."""
        text = re.sub(r"\x1b\[[\d;]*[a-zA-Z]", "", self._shown.decode(errors="replace")).replace("\r\n", "\n")
        return "\n".join(line.rpartition("\r")[2] for line in text.split("\n"))

    def watch(self, answer, is_enough):
        try:
            while self._read():
                if is_enough and (is_enough(self.screen) or self._is_quiet(QUIET_SECONDS)):
                    os.write(self._keyboard, b"\x03")
                    while self._read():
                        pass
                    self._process.wait(PATIENCE)
                    return self.screen.partition("^C")[0] + "^C", 0
                if self.screen.endswith(QUESTION_ENDS) and self._is_quiet(PAUSE_SECONDS):
                    self._answer(answer(self.screen.rpartition("\n")[2]))
            return self.screen, self._process.wait(PATIENCE)
        finally:
            self._process.kill()
            os.close(self._keyboard)

    def _answer(self, line):
        assert line is not None, f"No answer is given to this question:\n{self.screen}"
        if not termios.tcgetattr(self._keyboard)[3] & termios.ECHO:
            self._shown += line.encode()  # The page shows even what is typed unseen.
        os.write(self._keyboard, f"{line}\n".encode())

    def _is_quiet(self, seconds):
        return not select.select([self._keyboard], [], [], seconds)[0]

    def _read(self):
        assert not self._is_quiet(PATIENCE), f"It hangs:\n{self.screen}"
        try:
            chunk = os.read(self._keyboard, 65_536)
        except OSError:  # Linux's way of saying that the other end has closed.
            return False
        self._shown += chunk
        return bool(chunk)
