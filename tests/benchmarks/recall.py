"""Measure recall through the `search` tool: python -m tests.benchmarks.recall DATA_FOLDER [--meaning [MODEL]]

Each line of a .jsonl file there is one project: `name`, `records` (`id`, `summary`, `details`, `files`) and `queries`
(`query`, `files`, the `relevant` ids, and `exclude`: the record that the query was taken from).
"""

import argparse
import json
import re
import sqlite3
import statistics
import sys
from collections import defaultdict
from contextlib import closing, nullcontext
from pathlib import Path

from memory.recall.words import STOP_WORDS
from tests.benchmarks import meaning
from tests.support.computer import temporary_computer
from tests.support.postgres import Postgres

TUNED_ON = {"conv-26", "conv-30", "conv-41"}
TOP = 10


def projects_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def load(computer, window, project):
    """Returns each saved record's id in the data, by its kind and number. One that is refused counts as never found."""
    folder = computer.home / project["name"]
    folder.mkdir()
    window.ok("manage_projects", action="create", name=project["name"], folder=str(folder))
    ids = {}
    for record in project["records"]:
        fields = {"project": project["name"], "kind": "learning"}
        fields |= {name: record[name] for name in ("kind", "summary", "details", "files") if name in record}
        reply = window.call("log_work", **fields)
        if "already_saved" in reply.data:  # Two records may have the same words. Another window's is no retry.
            reply = computer.window().call("log_work", **fields)
        if reply.is_error:
            print(f"{record['id']} was not saved: {reply.code}", file=sys.stderr)
            continue
        number = reply["record"]["id"]
        ids[fields["kind"], number] = record["id"]
        if solution := record.get("solution"):
            window.ok("manage_problems", action="solve", project=project["name"], problem_id=number, summary=solution)
    return ids


def plain_bm25(project):
    """The baseline: FTS5 with Porter stems, the query's words joined by OR, and stop words dropped."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize='porter unicode61')")
        rows = [(each["id"], f"{each['summary']} {each.get('details', '')}") for each in project["records"]]
        database.executemany("INSERT INTO t VALUES (?, ?)", rows)
        for query in project["queries"]:
            words = [word for word in re.findall(r"\w+", query["query"].lower()) if word not in STOP_WORDS]
            match = " OR ".join(f'"{word}"' for word in words) or '""'
            yield [
                found for (found,) in database.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", [match, TOP + 1])
            ]


def through_search(window, project, ids, mode):
    for query in project["queries"]:
        asked = {"query": query["query"], "files": query.get("files", [])}
        reply = window.ok("search", project=project["name"], **asked, limit=TOP + 1, mode=mode)
        assert "not by meaning" not in reply.data.get("note", ""), reply["note"]
        yield [ids[row["kind"], row["id"]] for row in reply["results"]]


def scores(project, rankings):
    for query, ranking in zip(project["queries"], rankings, strict=True):
        top = [found for found in ranking if found != query.get("exclude")][:TOP]
        ranks = [rank for rank, found in enumerate(top, start=1) if found in query["relevant"]]
        relevant = len(set(query["relevant"]))
        yield sum(rank <= 5 for rank in ranks) / relevant, len(ranks) / relevant, 1 / ranks[0] if ranks else 0


def measure(path, model, server):
    """One home for each file, since a word's rarity is counted over all projects."""
    projects = projects_in(path)
    rows = defaultdict(lambda: defaultdict(list))
    with temporary_computer() as computer:
        computer.environment |= {"FLOWSTATE_DATABASE_URL": server.new_database()} if server else {}
        meaning.enable(computer, model)
        window = computer.window()
        ids = [load(computer, window, project) for project in projects]
        if model:
            meaning.wait_until_indexed(computer)
        for project, numbers in zip(projects, ids, strict=True):
            part = "used for tuning" if project["name"] in TUNED_ON else "held out"
            ways = [plain_bm25(project), through_search(window, project, numbers, "keyword")]
            for way, rankings in enumerate(ways + [through_search(window, project, numbers, "auto")] * bool(model)):
                found = list(scores(project, rankings))
                for name in [path.stem, *[f"{path.stem}, {part}"] * (len(projects) > 1)]:
                    rows[name][way] += found
    for name, ways in rows.items():
        cells = [
            " / ".join(f"{statistics.mean(column):.3f}" for column in zip(*way, strict=True)) for way in ways.values()
        ]
        print(f"| {name} | {len(ways[0])} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    meaning.add_argument(parser)
    parser.add_argument("--postgres", action="store_true", help="on a PostgreSQL server of its own")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.jsonl"), reverse=True)):
        parser.error(f"{arguments.folder} has no .jsonl file")
    headings = [
        "recall@5 / recall@10 / MRR@10",
        "Queries",
        "Plain BM25",
        "By words",
        *["With meaning"] * bool(arguments.meaning),
    ]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    with closing(Postgres(fsync="off")) if arguments.postgres else nullcontext() as server:
        for path in paths:
            measure(path, arguments.meaning, server)


if __name__ == "__main__":
    main()
