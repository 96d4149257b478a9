"""Keep what this version offers and stores, for later ones to be tested against: python -m tests.releases.freeze"""

import json
import sys
import zipfile
from pathlib import Path

from flowstate_site import __version__
from tests.support import environment
from tests.support.computer import temporary_computer
from tests.support.transcripts import Chat

HERE = Path(__file__).parent
IN_ATLAS = [
    ("log_work", {"kind": "decision", "summary": "Use Postgres for the tile index", "component": "Storage"}),
    ("log_work", {"kind": "decision", "summary": "Use SQLite for the tile index", "component": "Storage"}),
    ("log_work", {"kind": "decision", "summary": "Labels are drawn last", "source": "user_stated"}),
    ("log_work", {"kind": "decision", "summary": "Labels get a layer of their own", "replaces": 3}),
    ("log_work", {"kind": "learning", "summary": "部署 needs a café ☕", "details": "Two\nlines", "files": ["a.py"]}),
    ("log_work", {"kind": "learning", "summary": "Zoom is costly", "evidence": ["zoom.py:3 -- sleep(1)"]}),
    ("log_work", {"kind": "learning", "summary": "Tiles could be vectors", "suggested": True}),
    ("log_work", {"kind": "change", "summary": "Ported the renderer"}),
    ("log_work", {"kind": "problem", "summary": "Tiles flicker", "priority": "high"}),
    ("manage_problems", {"action": "add_attempt", "problem_id": 1, "description": "Drew them twice"}),
    ("manage_problems", {"action": "solve", "problem_id": 1, "summary": "Waited for the frame"}),
    ("manage_todos", {"action": "add", "title": "Port the legend", "due_date": "2031-01-01"}),
    ("manage_todos", {"action": "add", "title": "Release", "blocked_by": [1]}),
    ("manage_todos", {"action": "claim", "todo_id": 1}),
    ("manage_todos", {"action": "release", "todo_id": 1}),
    ("manage_handoffs", {"action": "leave", "where_i_was": "Halfway through the legend"}),
    ("manage_rules", {"action": "add", "rule": "Never draw on the main thread"}),
    ("manage_links", {"action": "add", "target_project": "Borealis"}),
    ("manage_memory", {"action": "update", "record_type": "change", "record_id": 1, "details": "All but the legend"}),
    ("manage_memory", {"action": "delete", "record_type": "learning", "record_id": 2}),
    ("manage_variables", {"action": "create", "name": "TILE_SIZE", "value": "256"}),
    ("manage_methods", {"action": "create", "name": "Profiling", "description": "One frame at a time"}),
    ("manage_skills", {"action": "learn", "skill": "Bisect a flicker", "skill_type": "approach"}),
    ("manage_files", {"action": "attach", "file_path": "~/notes.txt"}),
    ("search", {"query": "tile index"}),
    ("search", {"query": "D4"}),
    ("search", {"query": "What draws the labels?", "answer": True}),
    ("manage_memory", {"action": "get", "record_type": "learning", "record_id": 1}),
    ("manage_history", {"action": "list", "record_type": "change", "record_id": 1}),
    ("manage_history", {"action": "who"}),
    ("manage_todos", {"action": "next"}),
    *((tool, {"action": "list"}) for tool in ("manage_todos", "manage_review", "manage_links", "manage_handoffs")),
    ("manage_todos", {"action": "claim", "todo_id": 99}),
]
CALLS = [
    *(("manage_projects", {"action": "create", "name": name}) for name in ("Atlas", "Borealis")),
    *((tool, {"project": "Atlas", **arguments}) for tool, arguments in IN_ATLAS),
]
SAID_IN_A_CHAT = "Where do the quokkas go on the map?"
IN_A_DELETED_PROJECT = "Hexagons tile badly"
GUARDED = "git push --force"
AS_THE_OWNER = f"""
from tests.support import owner
owner.add_rule("Never force-push", "Everywhere", commands=[{GUARDED!r}])
owner.pin("decision 4")
owner.mute("problem 1", "a.py")
owner.delete_project("Scratch")
"""
PASSING = {"run", "logs", "credentials"}


def keys_in(value, start=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{start}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys_in(item, f"{start}.{name}")}
    return {f"{start}: {value if start == '.error' else type(value).__name__}"}


def replay(computer, calls):
    """Returns each call with the keys of its answer, their types, and any refusal's code."""
    (computer.home / "notes.txt").write_text("Tiles are square.\n")
    window = computer.window(FLOWSTATE_TOOLS="full")
    answered = [[tool, arguments, sorted(keys_in(window.call(tool, **arguments).data))] for tool, arguments in calls]
    window.close()
    computer.run("stop")
    return answered


def python(computer, code):
    return computer.run("shell", "--no-imports", "-c", code, PYTHONPATH=str(environment.ROOT)).stdout


def add_what_no_call_stores(computer):
    computer.run("config", "stale_days", "45")
    (computer.home / "atlas").mkdir()
    computer.run("projects", "bind", "Atlas", computer.home / "atlas")
    Chat(computer.home, computer.home / "atlas").asks(SAID_IN_A_CHAT)
    computer.run("chats", "on", "--yes")
    computer.run("projects", "create", "Scratch")
    computer.run("log", "learning", IN_A_DELETED_PROJECT, "--project", "Scratch")
    python(computer, AS_THE_OWNER)


def pack(file, home, paths):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(paths):
            if path.is_file() and not PASSING & {*(name := path.relative_to(home)).parts}:
                archive.write(path, name)


def main():
    folder = HERE / __version__
    if folder.exists():
        return f"{folder} exists. Delete it first, and only if that version was never released."
    with temporary_computer() as computer:
        home = computer.home
        computer.configure(workspace="desk")  # Or the files would have this computer's name.
        answered = replay(computer, CALLS)
        refused = [(*call, key) for *call, keys in answered for key in keys if key.startswith(".error")]
        assert [tuple(call) for *call, _ in refused] == CALLS[-1:], refused
        add_what_no_call_stores(computer)
        computer.run("backup")
        computer.run("export", home / "export.jsonl")
        interface = python(computer, "from tests.releases import interface; print(*interface.lines(), sep='\\n')")

        folder.mkdir()
        (folder / "interface.txt").write_text(interface, encoding="utf-8")
        (folder / "calls.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in answered), encoding="utf-8")
        pack(folder / "home.zip", home, [home / "export.jsonl", *computer.folder.rglob("*")])

        # Sync comes last, since a data folder that syncs would be taken for a copy wherever it is unpacked.
        (home / "place").mkdir()
        computer.run("sync", "setup", home / "place")
        (home / "code.txt").write_text(python(computer, "from relay.sync import group; print(group.code())"))
        pack(folder / "sync.zip", home, [home / "code.txt", *home.glob("place/**/*")])
    return None


if __name__ == "__main__":
    sys.exit(main())
