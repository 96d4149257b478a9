"""Measure flags and `related` through `log_work`: python -m tests.benchmarks.conflicts DATA_FOLDER [--meaning [MODEL]]

The folder has task-history.jsonl, whose first 1,000 records are logged as the decisions of one project.
"""

import argparse
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import meaning
from tests.support.computer import Computer, eventually, temporary_computer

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


@dataclass
class Decisions:
    computer: Computer
    window: object
    model: str | None
    with_details: bool
    numbers: dict[Decision, int] = field(default_factory=dict)

    def keep(self, decisions):
        """Log those that are not there yet."""
        for decision in decisions:
            if decision not in self.numbers:
                self.numbers[decision] = self._log(decision)["record"]["id"]
        if self.model:
            meaning.wait_until_indexed(self.computer)

    def related_to(self, decision):
        """Log a decision and take it back, so that it is not in the way of the next."""
        answer = self._log(decision)
        assert not self.window.undo(f"decision {answer['record']['id']}").is_error
        return [row["id"] for row in answer.get("related", [])]

    def _log(self, decision):
        texts = {"summary": decision.summary, "details": decision.details if self.with_details else ""}
        return self.window.ok("log_work", project="Atlas", kind="decision", **texts).data


def measure_among_the_history(history, model, with_details):
    pairs = list(reversals(history, with_details))
    # The natural pairs have a subject each. The other sets decide many of those subjects again, as no one project
    # would, so these are also measured before the others are logged.
    natural = [pair._replace(kind=f"{NATURAL}, before the others") for pair in pairs if pair.kind == NATURAL]
    found = defaultdict(lambda: defaultdict(list))
    with temporary_computer() as computer:
        meaning.enable(computer, model)
        window = computer.window()
        window.create_project("Atlas")
        if model:
            eventually(lambda: window.ok("search", query="model")["mode"] != "keywords", "the model to load")
        decisions = Decisions(computer, window, model, with_details)
        decisions.keep(history.values())
        flags = computer.sql("SELECT count(*) FROM memory_conflict")[0][0]
        strangers = list(dict.fromkeys(pair.older for pair in pairs if pair.older not in decisions.numbers))
        with_rows = sum(bool(decisions.related_to(decision)) for decision in strangers)
        for some in (natural, pairs):
            decisions.keep(pair.older for pair in some)
            for pair in some:
                found[pair.kind][pair.part].append(decisions.numbers[pair.older] in decisions.related_to(pair.newer))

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
