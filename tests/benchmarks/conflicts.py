"""Measure flags and `related` through `log_work`: python -m tests.benchmarks.conflicts DATA_FOLDER [--meaning [MODEL]]

The folder has task-history.jsonl, whose first 1,000 records are logged as the decisions of one project.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import meaning
from tests.support.computer import eventually, temporary_computer

HISTORY = 1_000
PARTS = ("tuning", "held-out")
PLAIN, REWORDED = ("swap", "flip"), "reworded"
NATURAL = "A general decision, as another chat words it"


class Decision(NamedTuple):
    summary: str
    details: str = ""


class Reversal(NamedTuple):
    kind: str
    part: str
    older: Decision
    newer: Decision


def rows(name):
    lines = (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def reversals(history, with_details):
    for part in PARTS:
        for commit, plain, reworded, details in rows(f"reversals/curl-{part}"):
            yield Reversal("A commit, in its own words", part, history[commit], Decision(plain, details))
            yield Reversal("A commit, in other words", part, history[commit], Decision(reworded, details))
        for label, older, newer in [] if with_details else rows(f"decision_pairs/{part}"):
            if label in (*PLAIN, REWORDED):
                kind = "A general decision, " + ("reworded" if label == REWORDED else "swapped or negated")
                yield Reversal(kind, part, Decision(older), Decision(newer))
        for row in rows(f"reversals/general-{part}"):
            yield Reversal("A general decision, in other words", part, Decision(*row[:2]), Decision(*row[2:]))
    for row in rows("reversals/natural-held-out"):
        yield Reversal(NATURAL, "held-out", Decision(*row[:2]), Decision(*row[2:]))


def measure_among_the_history(history, model, with_details):
    def log(decision):
        details = decision.details if with_details else ""
        return window.ok("log_work", project="Atlas", kind="decision", summary=decision.summary, details=details).data

    def probe(decision):
        """Log a decision and take it back, so that it is not in the way of the next."""
        answer = log(decision)
        assert not window.undo(f"decision {answer['record']['id']}").is_error
        return [row["id"] for row in answer.get("related", [])]

    def wait_for_vectors():
        if model:
            meaning.wait_until_indexed(computer)

    def measure(some):
        for pair in some:
            if pair.older not in answers:
                answers[pair.older] = log(pair.older)
        wait_for_vectors()
        for pair in some:
            found[pair.kind][pair.part].append(answers[pair.older]["record"]["id"] in probe(pair.newer))

    with temporary_computer() as computer:
        meaning.enable(computer, model)
        window = computer.window()
        window.create_project("Atlas")
        if model:
            eventually(lambda: window.ok("search", query="model")["mode"] != "keywords", "the model to load")
        answers = {decision: log(decision) for decision in history.values()}
        flags = computer.sql("SELECT count(*) FROM memory_conflict")[0][0]
        wait_for_vectors()
        pairs = list(reversals(history, with_details))
        strangers = list(dict.fromkeys(pair.older for pair in pairs if pair.older not in answers))
        with_rows = sum(bool(probe(decision)) for decision in strangers)
        found = defaultdict(lambda: defaultdict(list))
        # The natural pairs have a subject each. The other sets decide many of those subjects again, as no one project
        # would, so these are measured before the others are logged too.
        measure([pair._replace(kind=f"{NATURAL}, before the others") for pair in pairs if pair.kind == NATURAL])
        measure(pairs)

    print(f"\n{'With details' if with_details else 'Summaries alone'}: {flags} flags among {len(history):,} decisions.")
    print(f"{with_rows} of {len(strangers)} general decisions, which reverse none of them, got rows.\n")
    print("| The reversed one is in `related` | Used for tuning | Held out |\n|---|---|---|")
    for kind, parts in found.items():
        print(f"| {kind} | {' | '.join(f'{sum(parts[part])} of {len(parts[part])}' for part in PARTS)} |", flush=True)


def measure_flags_of_pairs():
    """Each pair gets a project of its own. Flags go by words alone, so no model is needed."""
    print("| Pairs | Flagged, of each label |\n|---|---|")
    with temporary_computer() as computer:
        window = computer.window()
        for part in PARTS:
            every, flagged = Counter(), Counter()
            for number, (label, older, newer) in enumerate(rows(f"decision_pairs/{part}")):
                project = window.create_project(f"{part} {number}")
                window.log("decision", older, project)
                answer = window.ok("log_work", project=project, kind="decision", summary=newer)
                every[label] += 1
                flagged[label] += "possible_conflicts" in answer.data
            print(f"| {part} | {', '.join(f'{label} {flagged[label]}/{every[label]}' for label in every)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    meaning.add_argument(parser)
    arguments = parser.parse_args()
    path = arguments.folder / "task-history.jsonl"
    if not path.is_file():
        parser.error(f"{arguments.folder} has no {path.name}")
    records = json.loads(path.read_text(encoding="utf-8").splitlines()[0])["records"][:HISTORY]
    history = {record["id"]: Decision(record["summary"], record.get("details", "")) for record in records}
    measure_flags_of_pairs()
    for with_details in (False, True):
        measure_among_the_history(history, arguments.meaning, with_details)


if __name__ == "__main__":
    main()
