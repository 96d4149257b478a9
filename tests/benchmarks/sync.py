"""Time setting up sync, joining, and ten changes crossing: python -m tests.benchmarks.sync [--records N ...] [--git]"""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.benchmarks import seed
from tests.benchmarks.corpus import Corpus
from tests.support import environment
from tests.sync.machines import Machine

CROSSINGS = 40


def run(machine, *arguments, stdin=""):
    """Run a command, and return its seconds and its peak memory."""
    started, peak = time.perf_counter(), 0
    process = machine.computer.start(*arguments)
    process.stdin.write(stdin.encode())
    process.stdin.close()
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.05)
    assert process.returncode == 0, process.stdout.read()
    return f"{time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB"


def cross(sender, receiver, corpus):
    """Return the seconds that the sender's round and the receiver's take together, in processes that are running."""
    for _ in range(10):
        draft = corpus.record()
        sender.claude.log(draft.pop("kind"), **draft)
    started = time.perf_counter()
    sender.sync()
    said = receiver.sync()
    seconds = time.perf_counter() - started
    assert int(said.partition("took in ")[2].partition(".")[0]) >= 10, said
    return seconds


def size_on_disk(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*") if path.is_file())


def measure(count, folder, is_git):
    place = folder / "place"
    if is_git:
        subprocess.run(["git", "init", "--quiet", "--bare", place], env=environment.isolated(folder), check=True)
    desk, laptop = Machine(folder / "desk"), Machine(folder / "laptop")
    with ExitStack() as stack:
        for machine in (desk, laptop):
            stack.callback(machine.computer.shut_down)
        seed.fill(desk.computer, count)
        setting_up = run(desk, "sync", "setup", place)
        joining = run(laptop, "sync", "join", place, stdin=desk.code())
        assert laptop.computer.sql("SELECT count(*) FROM memory_record") == [(count,)]
        corpus, pair = Corpus(seed=5), [desk, laptop]
        cross(*pair, corpus)  # The first one loads the code.
        crossings = [cross(*pair[:: 1 if turn % 2 else -1], corpus) for turn in range(CROSSINGS)]
        crossing = f"{statistics.median(crossings) * 1000:.0f} ms, {max(crossings) * 1000:.0f} ms"
        sizes = f"{size_on_disk(place) / 1e6:.1f} MB | {desk.computer.database.stat().st_size / 1e6:.0f} MB"
        print(f"| {count:,} | {setting_up} | {joining} | {crossing} | {sizes} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--records", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--git", action="store_true", help="through a bare repository, and not a folder")
    options = parser.parse_args()
    print("| Records | `sync setup` | `sync join` | Ten changes cross: median, longest | Carrier | Database |")
    print("|---|---|---|---|---|---|")
    for count in options.records:
        with tempfile.TemporaryDirectory() as folder:
            measure(count, Path(folder).resolve(), options.git)


if __name__ == "__main__":
    main()
