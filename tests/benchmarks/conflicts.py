"""Measure the conflict detector through `log_work`: python -m tests.benchmarks.conflicts [--meaning [MODEL]]"""

import argparse
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks import meaning
from tests.support.computer import temporary_computer

CLASHING = ("swap", "flip", "reworded")


def pairs():
    lines = Path(__file__).with_name("decision_pairs.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    meaning.add_argument(parser)
    model = parser.parse_args().meaning
    with temporary_computer() as computer:
        meaning.enable(computer, model)
        window = computer.window()
        for number, (_, older, newer) in enumerate(pairs(), start=1):
            assert window.create_project(f"Pair {number}") == number
            for summary in (older, newer):
                window.log("decision", summary, number)
        if model:
            meaning.wait_until_indexed(computer)
            time.sleep(2)  # The last batch is looked at just after it is stored.
        flagged = {project for (project,) in computer.sql("SELECT project_id FROM memory_conflict")}

    print("| Pairs | Precision | Recall | Flagged, of each label |\n|---|---|---|---|")
    for name, start in [("Used for tuning", 0), ("Held out", 1)]:
        half = list(enumerate(pairs(), start=1))[start::2]
        every, hits = Counter(pair[0] for _, pair in half), Counter(pair[0] for at, pair in half if at in flagged)
        right = sum(hits[label] for label in CLASHING)
        precision, recall = right / hits.total(), right / sum(every[label] for label in CLASHING)
        counts = ", ".join(f"{label} {hits[label]}/{every[label]}" for label in every)
        print(f"| {name} | {precision:.2f} | {recall:.2f} | {counts} |")


if __name__ == "__main__":
    main()
