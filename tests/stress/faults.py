"""What goes wrong meanwhile. The disk is a real file system, of a fixed size, that only this run can see."""

import errno
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil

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
    def __init__(self, computer, workers, seed):
        self.computer, self.workers, self.chance = computer, workers, random.Random(seed)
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
        if pid := self.computer.status()["pid"]:
            with suppress(psutil.NoSuchProcess):
                kill(pid)

    def lock_the_database(self):
        """Sometimes for longer than a call may take."""
        with write_lock(self.computer.database):
            time.sleep(self.chance.choice([1, CALL_SECONDS + 3]))

    def fill_the_disk(self, meanwhile=lambda: None):
        # Or the writes could go on for a while in the room that the database's log already has.
        self.computer.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        filler, end = self.computer.home / "filler", time.monotonic() + self.chance.uniform(2, 6)
        with filler.open("wb", buffering=0) as file:
            _fill(file)
            meanwhile()
            while time.monotonic() < end:
                time.sleep(0.05)
                _fill(file)
        filler.unlink()

    def kill_the_service_on_a_full_disk(self):
        self.fill_the_disk(self.kill_the_service)


def _fill(file):
    try:
        while True:
            file.write(bytes(1 << 20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
