"""Measure the reading and finding of chats: python -m tests.benchmarks.chats {recall,hook,bulk} DATA_FILE

DATA_FILE has the format of tests.benchmarks.recall.

recall  lays each project's records out as the turns of chats, and compares search on those with search on the records.
hook    makes a chat of each record, and counts the prompts for which the hook brings a passage.
bulk    has the service read --gigabytes of transcripts made of the records' texts, while a window goes on working.
"""

import argparse
import json
import random
import re
import sqlite3
import statistics
import time
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from itertools import count
from pathlib import Path
from uuid import uuid4

from tests.benchmarks import prompt_hook, recall
from tests.support import secret_forms
from tests.support.computer import temporary_computer, working_process
from tests.support.git import repository
from tests.support.on_disk import files_holding
from tests.support.transcripts import Chat

TRANSCRIPT_BYTES = 1_000_000
PATIENCE = 1_800


def text_of(record):
    return f"{record['summary']}\n{record.get('details', '')}".strip()


def tie(computer, window, name):
    folder = repository(computer.home / name)
    window.create_project(name, folder=str(folder))
    return folder


def measure_recall(projects):
    rows = defaultdict(list)
    with temporary_computer() as as_records, temporary_computer() as as_chats:
        window, reader = as_records.window(), as_chats.window()
        numbers = [recall.load(as_records, window, project) for project in projects]
        for project in projects:
            folder, chats = tie(as_chats, reader, project["name"]), {}
            for place, record in enumerate(project["records"]):
                sitting = record["id"].partition("x")[0]  # An id such as d03x014 is the 14th turn of the third sitting.
                chat = chats[sitting] = chats.get(sitting) or Chat(as_chats.home, folder)
                (chat.answers if place % 2 else chat.asks)(text_of(record))
        as_chats.run("chats", "on", "--yes", timeout=PATIENCE)
        for project, ids in zip(projects, numbers, strict=True):
            rows["As records"] += recall.scores(project, recall.through_search(window, project, ids, "keyword"))
            rows["As chats"] += recall.scores(project, through_chats(reader, project))
    print("| | Questions | recall@5 / recall@10 / MRR@10 |\n|---|---|---|")
    for name, scores in rows.items():
        means = " / ".join(f"{statistics.mean(column):.3f}" for column in zip(*scores, strict=True))
        print(f"| {name} | {len(scores)} | {means} |")


def through_chats(window, project):
    """A passage that is not a whole turn, word for word, counts as wrong."""
    by_words = {" ".join(text_of(record).split()): record["id"] for record in project["records"]}
    for query in project["queries"]:
        rows = window.ok("search", project=project["name"], query=query["query"], limit=recall.TOP + 1)["results"]
        texts = [
            window.record(f"chat:{row['id']}")["summary"] if "…" in row["summary"] else row["summary"] for row in rows
        ]
        yield [by_words.get(" ".join(text.split())) for text in texts]


def measure_hook(project, shows):
    """A query's own record is left out, as the chat that is asking would be."""
    sessions = {record["id"]: str(uuid4()) for record in project["records"]}
    with temporary_computer() as computer:
        computer.configure(recall_seconds=10)
        window = computer.window()
        folder = tie(computer, window, "Atlas")
        for record in project["records"]:
            chat = Chat(computer.home, folder, sessions[record["id"]])
            chat.asks(record["summary"]).answers(f"{record.get('details', '')} (ref {record['id']})")
        computer.run("chats", "on", "--yes", timeout=PATIENCE)

        def brought(prompt, session=None):
            event = {"hook_event_name": "UserPromptSubmit", "session_id": session or str(uuid4()), "prompt": prompt}
            printed = computer.run(
                "hook", "--app", "claude-code", stdin=json.dumps(event | {"cwd": str(folder)})
            ).stdout
            if not printed:
                return None
            text = json.loads(printed)["hookSpecificOutput"]["additionalContext"]
            if shows:
                print(prompt[:200], *text.splitlines()[2:-1], sep="\n    ")
            last = window.record(re.findall(r"chat:\d+", text)[-1])
            whole = " ".join([last["summary"], *(other["text"] for other in last.get("after", []))])
            return re.search(r"\(ref (\S+)\)", whole)[1]

        idle = [*prompt_hook.idle_prompts("tuning"), *prompt_hook.idle_prompts("held-out")]
        print("Speaks on idle prompts:", prompt_hook.share([brought(prompt) is not None for prompt in idle]))
        answers = [(query, brought(query["query"], sessions.get(query.get("exclude")))) for query in project["queries"]]
        print("Speaks on tasks:", prompt_hook.share([found is not None for _, found in answers]))
        print(
            "Brings a relevant chat:",
            prompt_hook.share([found in query["relevant"] for query, found in answers if found]),
        )
        for prompt in idle:
            Chat(computer.home, folder).asks(prompt).answers("That is done. (ref earlier)")
        computer.run("chats", "on")
        print("Speaks on those asked again:", prompt_hook.share([brought(prompt) is not None for prompt in idle]))


def write_in_bulk(computer, folder, records, gigabytes):
    """Each turn has a prompt, four tool calls with their output, and two answers. Return the planted secrets."""
    chance, secrets, said = random.Random(1), [], 0

    def text(pieces):
        return "\n\n".join(map(text_of, chance.choices(records, k=pieces)))

    for number in range(int(gigabytes * 1e9 / TRANSCRIPT_BYTES)):
        chat = Chat(computer.home, folder, ago=timedelta(hours=number))
        secrets.append(secret_forms.hexadecimal(chance))
        chat.asks(secret_forms.filled(chance.choice(secret_forms.PASSWORD_PLACES), secrets[-1]))
        while chat.path.stat().st_size < TRANSCRIPT_BYTES:
            prompt, remark, answer = text(1), text(1), text(3)
            said += len(prompt + remark + answer)
            chat.asks(prompt).answers(remark).edits(f"src/module{chance.randrange(500)}.py", output=text(4))
            for _ in range(3):
                chat.calls("Bash", command="make test", output=text(25))
            chat.answers(answer)
    print(f"Of {gigabytes} GB, {said / 1e6:.0f} MB were said.")
    return secrets


def measure_bulk(project, gigabytes):
    with temporary_computer() as computer:
        window = computer.window()
        folder = tie(computer, window, "Atlas")
        for record in project["records"][:1000]:
            window.call("log_work", project="Atlas", kind="learning", summary=record["summary"])
        secrets = write_in_bulk(computer, folder, project["records"], gigabytes)
        service, numbers = working_process(computer.status()["pid"]), count()
        kept = computer.database.with_name("chats.sqlite3")
        queries = [query["query"][:80] for query in project["queries"]]
        calls = {
            "write": lambda number: window.log("change", f"Change {number}"),
            "brief": lambda number: window.brief(),
            "search": lambda number: window.find(queries[number % len(queries)], project="Atlas"),
        }

        def work(phase, is_over):
            taken, memory, began = defaultdict(list), [], time.monotonic()
            while not is_over(time.monotonic() - began):
                for name, call in calls.items():
                    start = time.perf_counter()
                    call(next(numbers))
                    taken[name].append(1000 * (time.perf_counter() - start))
                memory.append(service.memory_info().rss / 1e6)
                time.sleep(0.5)
            cells = [f"{statistics.median(each):.0f} / {max(each):.0f}" for each in taken.values()]
            held = " / ".join(f"{value:.0f}" for value in (memory[len(memory) // 10], max(memory)))
            print(f"| {phase} | {time.monotonic() - began:.0f} s | {' | '.join(cells)} | {held} |", flush=True)

        def is_read(_):
            with closing(sqlite3.connect(kept)) as db:
                return db.execute("SELECT count(*) FROM chat WHERE size > 0").fetchone()[0] == len(secrets)

        print("| Median / longest | Lasts | Write, ms | Brief, ms | Search, ms | Service early / at most, MB |")
        print("|---" * 6 + "|")
        work("Chats off", lambda seconds: seconds > 20)
        computer.run("setup", "--clients", "none", "--chats")
        work("Being read", is_read)
        work("All read", lambda seconds: seconds > 20)
        print(f"The file of chats has {kept.stat().st_size / 1e6:.0f} MB.")
        print(f"Files with any of {len(secrets)} planted secrets:", files_holding("\n".join(secrets), kept.parent))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["recall", "hook", "bulk"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--show", action="store_true", help="print what the hook brings")
    flags = parser.parse_args()
    projects = recall.projects_in(flags.file)
    if flags.what == "recall":
        measure_recall(projects)
    elif flags.what == "hook":
        measure_hook(projects[0], flags.show)
    else:
        measure_bulk(projects[0], flags.gigabytes)


if __name__ == "__main__":
    main()
