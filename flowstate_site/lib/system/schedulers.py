"""Each system's way of running a command every night, or from login on."""

import getpass
import os
import plistlib
import re
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from flowstate_site.lib import home, private_files
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places


@dataclass(frozen=True)
class Job:
    command: list[str]
    about: str
    at: tuple[int, int] | None = None
    """The hour and the minute. A job without them starts at login, and keeps running."""


class Scheduler(ABC):
    key: str
    title: str

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def has(self, job: Job) -> bool:
        """Return whether the job is registered, with this very command and time."""

    @abstractmethod
    def add(self, job: Job) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...


class Systemd(Scheduler):
    key, title = "systemd", "systemd"

    def has(self, job: Job) -> bool:
        is_written = all(private_files.read(path) == text.strip() for path, text in self._units(job).items())
        return is_written and _works("systemctl", "--user", "is-enabled", self._unit_to_enable(job))

    def add(self, job: Job) -> None:
        for path, text in self._units(job).items():
            private_files.write(path, text)
        _run("systemctl", "--user", "daemon-reload")
        for verb in ("enable", "restart"):
            _run("systemctl", "--user", verb, self._unit_to_enable(job))

    def remove(self) -> None:
        is_login_job = self._path("service").exists() and not self._path("timer").exists()
        _works("systemctl", "--user", "disable", "--now", self._path("service" if is_login_job else "timer").name)
        for ending in ("timer", "service"):
            private_files.remove(self._path(ending))
        _works("systemctl", "--user", "daemon-reload")

    def _units(self, job: Job) -> dict[Path, str]:
        program, *arguments = (
            '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in job.command
        )
        line = " ".join([program, *(word.replace("$", "$$") for word in arguments)])
        head = f"[Unit]\nDescription={job.about}\n\n"
        if job.at is None:
            # KillMode=process: the service that the job starts is shared with the apps, and must outlive the job.
            service = f"[Service]\nExecStart={line}\nRestart=on-failure\nRestartSec=30\nKillMode=process\n\n"
            return {self._path("service"): f"{head}{service}[Install]\nWantedBy=default.target\n"}
        timer = "[Timer]\nOnCalendar=*-*-* {:02}:{:02}:00\nPersistent=true\n\n".format(*job.at)
        return {
            self._path("service"): f"{head}[Service]\nType=oneshot\nExecStart={line}\n",
            self._path("timer"): f"{head}{timer}[Install]\nWantedBy=timers.target\n",
        }

    def _unit_to_enable(self, job: Job) -> str:
        return self._path("timer" if job.at else "service").name

    def _path(self, ending: str) -> Path:
        return places.app_settings_folder() / "systemd" / "user" / f"{self.name}.{ending}"


class Cron(Scheduler):
    key, title = "cron", "cron"

    def has(self, job: Job) -> bool:
        return self._line(job) in self._table()

    def add(self, job: Job) -> None:
        self._replace_with([self._line(job)])

    def remove(self) -> None:
        self._replace_with([])

    def _line(self, job: Job) -> str:
        # To cron, a bare % ends the command. It takes the backslash off before the shell sees it.
        command = shlex.join(job.command).replace("%", "\\%")
        when = f"{job.at[1]} {job.at[0]} * * *" if job.at else "@reboot"
        return f"{when} {command} >/dev/null # {self.name}"

    def _table(self) -> list[str]:
        try:
            return _run("crontab", "-l").removesuffix("\n").split("\n")
        except Refusal as refusal:
            if re.search("no crontab|no such file", refusal.message, re.I):
                return []
            raise  # Taking the crontab for empty would lose the user's own lines.

    def _replace_with(self, lines: list[str]) -> None:
        others = [line for line in self._table() if not line.endswith(f" # {self.name}")]
        _run("crontab", "-", stdin="".join(f"{line}\n" for line in [*others, *lines]).lstrip("\n"))


class Launchd(Scheduler):
    key, title = "launchd", "launchd"

    def has(self, job: Job) -> bool:
        return self._path().is_file() and self._path().read_bytes() == self._content(job) and self._is_loaded()

    def add(self, job: Job) -> None:
        self.remove()
        private_files.write(self._path(), self._content(job))
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self._path()))

    def remove(self) -> None:
        _works("launchctl", "bootout", f"gui/{os.getuid()}/{self.name}")
        private_files.remove(self._path())

    def _is_loaded(self) -> bool:
        return _works("launchctl", "print", f"gui/{os.getuid()}/{self.name}")

    def _content(self, job: Job) -> bytes:
        when = {"StartCalendarInterval": {"Hour": job.at[0], "Minute": job.at[1]}} if job.at else {"RunAtLoad": True}
        path = {"PATH": "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"}  # For git and gh.
        agent = {"Label": self.name, "ProgramArguments": job.command, **when}
        return plistlib.dumps({**agent, "EnvironmentVariables": path})

    def _path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"


class TaskScheduler(Scheduler):
    key, title = "schtasks", "the Task Scheduler"

    def has(self, job: Job) -> bool:
        is_written = self._path().is_file() and self._path().read_bytes() == self._content(job)
        return is_written and _works("schtasks", "/Query", "/TN", self.name)

    def add(self, job: Job) -> None:
        private_files.write(self._path(), self._content(job))
        _run("schtasks", "/Create", "/F", "/TN", self.name, "/XML", str(self._path()))

    def remove(self) -> None:
        if _works("schtasks", "/Query", "/TN", self.name):
            _run("schtasks", "/Delete", "/F", "/TN", self.name)
        private_files.remove(self._path())

    def _content(self, job: Job) -> bytes:
        windowless = Path(job.command[0]).with_name("pythonw.exe")
        task = ElementTree.Element("Task", version="1.2", xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task")
        when = {"Triggers/LogonTrigger/UserId": getpass.getuser(), "Settings/ExecutionTimeLimit": "PT0S"}
        if job.at:
            when = {
                "Triggers/CalendarTrigger/StartBoundary": "2020-01-01T{:02}:{:02}:00".format(*job.at),
                "Triggers/CalendarTrigger/ScheduleByDay/DaysInterval": "1",
            }
        for place, text in {
            **when,
            "Settings/DisallowStartIfOnBatteries": "false",
            "Settings/StopIfGoingOnBatteries": "false",
            "Settings/StartWhenAvailable": "true",
            "Actions/Exec/Command": str(windowless) if windowless.exists() else job.command[0],
            "Actions/Exec/Arguments": subprocess.list2cmdline(job.command[1:]),
        }.items():
            node = task
            for tag in place.split("/"):
                child = node.find(tag)
                node = ElementTree.SubElement(node, tag) if child is None else child
            node.text = text
        return bytes(ElementTree.tostring(task, encoding="UTF-16"))

    def _path(self) -> Path:
        return home.data_folder() / "run" / f"{self.name}.xml"


KNOWN: dict[str, type[Scheduler]] = {each.key: each for each in (Systemd, Cron, Launchd, TaskScheduler)}


def of_this_system() -> type[Scheduler] | None:
    if places.SYSTEM in (places.WINDOWS, places.MACOS):
        return TaskScheduler if places.SYSTEM == places.WINDOWS else Launchd
    if _works("systemctl", "--user", "show-environment"):
        return Systemd
    return Cron if shutil.which("crontab") else None


def _works(*command: str) -> bool:
    try:
        _run(*command)
    except Refusal:
        return False
    return True


def _run(*command: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(
            command, input=os.fsencode(stdin), capture_output=True, timeout=60, env=os.environ | {"LC_ALL": "C"}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal("bad_request", f"Cannot run {command[0]}: {error}.", "Check that it works.") from error
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise Refusal("bad_request", f"{command[0]} refused: {complaint}", "Mend that, and run it again.")
    return done.stdout.decode(errors="surrogateescape")
