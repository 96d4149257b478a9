"""What goes wrong meanwhile. The disk is a real file system, of a fixed size, that only this run can see."""

import errno
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.stress import chats
from tests.stress.work import CALL_SECONDS
from tests.support.computer import kill, write_lock

DISK = "1g"
APART = ["unshare", "--mount", *["--map-root-user"] * (sys.platform == "linux" and os.geteuid() != 0)]
"""Runs a command with mounts of its own, which end with it."""


def can_have_a_disk():
    with suppress(OSError):
        return subprocess.run([*APART, "true"], capture_output=True).returncode == 0
    return False


@contextmanager
def small_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK},mode=700", "stress", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Faults:
    def __init__(self, computers, workers, seed):
        """The computers share the disk. The first is the one that `sparing_the_service` spares."""
        self.computers, self.workers, self.chance = computers, workers, random.Random(seed)
        self.done = Counter()
        self.killed_windows = 0
        self.sparing_the_service = [self.kill_windows, self.lock_the_database, self.fill_the_disk]
        self.all = [self.kill_the_service, *self.sparing_the_service, self.kill_the_service_on_a_full_disk]

    def strike(self, faults, seconds):
        """In a new order each time round, and at least once round."""
        end = time.monotonic() + seconds
        while True:
            for fault in self.chance.sample(faults, len(faults)):
                fault()
                self.done[fault.__name__.replace("_", " ")] += 1
                time.sleep(self.chance.uniform(1, 5))
            if time.monotonic() > end:
                return

    def kill_windows(self):
        for worker in self.chance.sample(self.workers, min(3, len(self.workers))):
            if window := worker.window:
                window.process.kill()
                window.process.wait()
                self.killed_windows += 1

    def kill_the_service(self):
        for computer in self._some_computers():
            if pid := computer.status()["pid"]:
                with suppress(psutil.NoSuchProcess):
                    kill(pid)

    def lock_the_database(self):
        """Sometimes for longer than a call may take."""
        files = [computer.database for computer in self._some_computers()]
        files += [chats.file_of(self.computers[0])] * self.chance.randrange(2)
        with ExitStack() as locks:
            for file in files:
                locks.enter_context(write_lock(file))
            time.sleep(self.chance.choice([1, CALL_SECONDS + 3]))

    def fill_the_disk(self, meanwhile=lambda: None):
        # Or the writes could go on for a while in the room that the database's log already has.
        for computer in self._some_computers():
            computer.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        filler, end = self.computers[0].home / "filler", time.monotonic() + self.chance.uniform(2, 6)
        with filler.open("wb", buffering=0) as file:
            _fill(file)
            meanwhile()
            while time.monotonic() < end:
                time.sleep(0.05)
                _fill(file)
        filler.unlink()

    def kill_the_service_on_a_full_disk(self):
        self.fill_the_disk(self.kill_the_service)

    def _some_computers(self):
        """The first, and half of the time the other too."""
        return self.computers[: self.chance.randint(1, 2)]


def _fill(file):
    try:
        while True:
            file.write(bytes(1 << 20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
