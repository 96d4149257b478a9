"""How often the brief's note on a finished todo is wrong, and how often it is missing.

    python -m tests.benchmarks.finished_todos REPOSITORY...

Each repository keeps its todos in `.beads/issues.jsonl`, with the times at which they were opened and closed. A note is
taken for right if its commit was made within a day of the closing. The todos' ids are cut out of the commits first.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from datetime import datetime

import django

TRACKER = ".beads/issues.jsonl"
DAY = 86_400


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, errors="replace").stdout


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def measure(folder):
    from memory.git.recent_work import MESSAGE_CHARACTERS, with_message
    from memory.recall.commit_claims import Claims

    last = git(folder, "log", "-1", "--format=%H", "--diff-filter=AM", "HEAD", "--", TRACKER).strip()
    rows = [json.loads(line) for line in git(folder, "show", f"{last}:{TRACKER}").split("\n") if line.startswith("{")]
    todos = [row for row in rows if row.get("title") and row.get("status") != "tombstone"]
    if not (last and todos):
        return Counter()
    log = git(folder, "log", "--no-merges", "-z", "--format=%H %at %B", last)
    commits = [entry.split(" ", 2) for entry in log.split("\0") if entry]
    ids = "|".join(sorted((re.escape(todo["id"]) for todo in todos), key=len, reverse=True))
    an_id = re.compile(rf"[(\[]?\b({ids})\b(?!\.\d)[)\]]?:?")
    named = [(name, int(time)) for _, time, text in commits for name in an_id.findall(text)]
    texts = {name: an_id.sub("", text)[:MESSAGE_CHARACTERS] for name, _, text in commits}
    claims = Claims(with_message(name, int(time), texts[name]) for name, time, _ in commits)

    counts = Counter(commits=len(commits), todos=len(todos))
    for todo in todos:
        opened = seconds(todo["created_at"])
        closed = seconds(todo["closed_at"]) if todo["status"] == "closed" and todo.get("closed_at") else float("inf")
        found = [commit for commit in claims.finishing(0, todo["title"]) if opened <= commit.time <= closed + DAY]
        first = min(found, key=lambda commit: commit.time, default=None)
        is_right = first is not None and first.time >= closed - DAY
        has_a_commit = any(name == todo["id"] and time >= opened and abs(time - closed) < DAY for name, time in named)
        counts["closed"] += closed != float("inf")
        counts["right notes"] += is_right
        counts["closed by a commit that names it"] += has_a_commit
        counts["of those, noted"] += has_a_commit and is_right
        if first and not is_right:
            counts["wrong notes"] += 1
            print(f"  wrong: {todo['title']!r} by {texts[first.name].splitlines()[0]!r}")
    return counts


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # These give the process a temporary home.
    django.setup()
    total = Counter()
    for folder in sys.argv[1:]:
        counts = measure(folder)
        print(folder, dict(counts))
        total += counts
    print("In all", dict(total))


if __name__ == "__main__":
    main()
