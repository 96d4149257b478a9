"""Measure the conflict detector through `log_work`: python -m tests.benchmarks.conflicts [--meaning [MODEL]]"""

import argparse
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks import meaning
from tests.support.computer import temporary_computer

CLASHING = ("swap", "flip", "reworded")


def pairs():
    """Each with the name of its file first."""
    return [
        [path.stem, *line.split(" | ")]
        for path in sorted(Path(__file__).with_name("decision_pairs").iterdir(), reverse=True)
        for line in path.read_text(encoding="utf-8").splitlines()
        if not line.startswith("#")
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    meaning.add_argument(parser)
    model = parser.parse_args().meaning
    with temporary_computer() as computer:
        meaning.enable(computer, model)
        window = computer.window()
        for number, (_, _, older, newer) in enumerate(pairs(), start=1):
            assert window.create_project(f"Pair {number}") == number
            for summary in (older, newer):
                window.log("decision", summary, number)
        if model:
            meaning.wait_until_indexed(computer)
            time.sleep(2)  # The last batch is looked at just after it is stored.
        flagged = {project for (project,) in computer.sql("SELECT project_id FROM memory_conflict")}

    print("| Pairs | Precision | Recall | Flagged, of each label |\n|---|---|---|---|")
    for name in ("tuning", "held-out"):
        labels = {number: pair[1] for number, pair in enumerate(pairs(), start=1) if pair[0] == name}
        every, hits = Counter(labels.values()), Counter(labels[number] for number in flagged & labels.keys())
        right = sum(hits[label] for label in CLASHING)
        precision, recall = right / hits.total(), right / sum(every[label] for label in CLASHING)
        counts = ", ".join(f"{label} {hits[label]}/{every[label]}" for label in every)
        print(f"| {name} | {precision:.2f} | {recall:.2f} | {counts} |")


if __name__ == "__main__":
    main()
