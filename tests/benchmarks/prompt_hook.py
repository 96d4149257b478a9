"""Measure when the prompt hook speaks: python -m tests.benchmarks.prompt_hook [DATA_FILE ...] [--meaning [MODEL]]

Each prompt goes to the real hook as the first of a new chat in Claude Code. The memories are the invented ones in
prompts/, and those of any files in the format of tests.benchmarks.recall.
"""

import argparse
import json
import re
import statistics
from pathlib import Path
from uuid import uuid4

from tests.benchmarks import meaning, recall
from tests.support.computer import temporary_computer

PROMPTS = Path(__file__).with_name("prompts")
HEADINGS = [
    "Memory",
    "Records",
    "Speaks on idle prompts: tuning",
    "held out",
    "Has a relevant record, where search has one in its top three",
    "Records for a task",
    "Speaks on a task that has none",
]


def idle_prompts(name):
    lines = (PROMPTS / f"idle-{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(" | ", 1)[1] for line in lines if not line.startswith("#")]


def recalled(computer, folder, prompt):
    """The kind and number of each record that the hook gives."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": str(uuid4()), "cwd": str(folder), "prompt": prompt}
    printed = computer.run("hook", "--app", "claude-code", stdin=json.dumps(event)).stdout
    text = json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""
    return [(kind, int(number)) for kind, number in re.findall(r"^- (\w+) #(\d+)", text, re.M)]


def share(results):
    return f"{sum(results)} of {len(results)} ({statistics.mean(results):.1%})" if results else ""


def measure(project, model):
    with temporary_computer() as computer:
        meaning.enable(computer, model)
        window = computer.window()
        ids = recall.load(computer, window, project)
        if model:
            meaning.wait_until_indexed(computer)
        folder = computer.home / project["name"]
        idle = [
            [bool(recalled(computer, folder, each)) for each in idle_prompts(name)] for name in ("tuning", "held-out")
        ]
        has_one, counts, needless = [], [], []
        for query in project["queries"]:
            given = {ids[record] for record in recalled(computer, folder, query["query"])}
            if not query["relevant"]:
                needless.append(bool(given))
                continue
            counts.append(len(given))
            rows = window.ok("search", project=project["name"], query=query["query"], limit=3)["results"]
            if {ids[row["kind"], row["id"]] for row in rows} & {*query["relevant"]}:
                has_one.append(bool(given & {*query["relevant"]}))
    cells = [*map(share, idle), share(has_one), f"{statistics.mean(counts):.1f}", share(needless)]
    print(f"| {project['name']} | {len(ids):,} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    meaning.add_argument(parser)
    arguments = parser.parse_args()
    projects = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(PROMPTS.glob("*.json"), reverse=True)]
    projects += [project for path in arguments.files for project in recall.projects_in(path)]
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for project in projects:
        measure(project, arguments.meaning)


if __name__ == "__main__":
    main()
