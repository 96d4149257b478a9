"""A database as FlowState 2.4 lays it out, with made-up contents."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from contextlib import closing

WITHOUT_ID = {
    *("record_meta", "entry_standing", "review_settings", "approval_settings", "app_controls"),
    *("auto_sessions", "session_runs", "todo_claims", "git_capture"),
}
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
SPEC = b"# Tiles\nEach tile is 256 pixels wide.\n"


def build(path, tables, highest=None):
    """Each table gets just the columns that its rows name, as some release may have had no more."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        for table, rows in {"projects": [], "components": [], **tables}.items():
            columns = dict.fromkeys(["created_at", *(name for row in rows for name in row if name != "id")])
            key = ["id INTEGER PRIMARY KEY AUTOINCREMENT"] * (table not in WITHOUT_ID)
            database.execute(f"CREATE TABLE {table} ({', '.join([*key, *columns])})")
            for row in rows:
                row = {"created_at": "2025-03-01 10:00:00", **row}
                values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
                database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({','.join('?' * len(row))})", values)
        for table, number in (highest or {}).items():
            database.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = ?", (number, table))
        database.commit()
    return path


def confirmed_hash(**columns):
    return hashlib.sha256(
        json.dumps(columns, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    ).hexdigest()


def version_one():
    tables = defaultdict(list)

    def add(table, **row):
        tables[table].append(row)

    add("projects", id=2, name="Harbour Maps", description="Sea charts", status="active")
    add("projects", id=3, name="harbour maps", status="paused")
    add("projects", id=5, name="Tides", status=None)
    add("components", id=1, project_id=2, name="General")
    add("components", id=2, project_id=2, name="Tiler", parent_component_id=4, status="testing")
    add("components", id=3, project_id=2, name="tiler")
    add("components", id=4, project_id=2, name="Git")
    said = {"project_id": 2, "user_prompt_summary": "Which formats?"}
    add(
        "conversations",
        id=4,
        **said,
        key_decisions=["Serve PNG", "Cap zoom at 18"],
        assistant_response_summary="Small.",
    )
    add("conversations", id=5, project_id=2, user_prompt_summary="Talked about buoys", key_decisions=None)
    add("conversations", id=6, **said, key_decisions="[not json")
    add("changes", id=4, component_id=2, field_name="Tile size", old_value="128", new_value="256", reason="Sharper")
    add("changes", id=5, component_id=77, field_name="An orphan")
    add("problems", id=4, component_id=2, title="Seams show", severity="high", status=None, root_cause="Rounding")
    add("problems", id=6, component_id=1, title="Slow start", status="closed", solved_at="2025-04-01T09:30:00.5")
    add("solution_attempts", id=1, problem_id=6, description="Warm the cache", outcome="pending", parent_attempt_id=2)
    add("solution_attempts", id=2, problem_id=6, description="Load fonts lazily", outcome="success")
    add("solution_attempts", id=3, problem_id=99, description="For nothing")
    add(
        "solutions",
        id=1,
        problem_id=6,
        winning_attempt_id=2,
        summary="Fonts load on demand",
        key_insight="Few are used",
    )
    add(
        "todos",
        id=4,
        project_id=2,
        title="Fix the seams",
        priority="high",
        blocked_by_problem_id=4,
        due_date="2025-05-01",
    )
    add(
        "todos",
        id=7,
        project_id=2,
        title="Draw depths",
        priority="medium",
        completed_at="2025-03-02 10:00:00",
        due_date="soon",
    )
    add(
        "learnings",
        id=4,
        project_id=2,
        category="gotcha",
        insight="Charts use fathoms",
        source="documentation",
        verified=1,
    )
    add("learnings", id=5, project_id=2, insight=f"Deploy with {TOKEN} on Mondays")
    add("learnings", id=6, project_id=5, insight="Tide tables", context=" ".join(f"row{n}" for n in range(2_500)))
    ends = {"source_type": "learning", "source_id": 4, "target_type": "solution", "target_id": 1}
    add("cross_references", source_project_id=2, target_project_id=2, relationship="derived_from", **ends)
    add("sessions", id=1, project_id=2, started_at="2025-03-01 09:00:00", summary="Set up", outcomes=["Tiles render"])
    add("project_variables", project_id=2, category="server", name="host", value="charts.example.com")
    add("project_variables", project_id=2, category="credentials", name="db_password", value="tr0ub4dor&3")
    add("project_methods", project_id=2, name="Release", description="Each Friday", steps=["Tag", "Push"])
    add("learned_skills", skill_type="approach", skill="Read the chart legend first", project_id=None, promoted=1)
    add("session_state", project_id=2, focus_summary="Seams", active_problem_ids=[4], key_facts="{broken")
    add("algorithm_metrics", project_id=2, metric_type="tool_choice", effectiveness_score=0.5)
    for name, path, tags in [
        ("spec.md", "attachments/spec.md", "tiles, sizes"),
        ("lost.txt", "attachments/lost.txt", ["a", "b"]),
        ("outside.txt", "../../outside.txt", None),
    ]:
        add(
            "attachments",
            project_id=2,
            file_name=name,
            file_path=path,
            tags=tags,
            file_hash=hashlib.sha256(SPEC).hexdigest(),
        )
    return tables


def version_two():
    tables = version_one()

    def add(table, **row):
        tables[table].append(row)

    def link(source, link_type, target, **more):
        ends = dict(zip(("from_type", "from_id", "to_type", "to_id"), (*source, *target), strict=True))
        add("record_links", from_project_id=2, link_type=link_type, **ends, **more)

    def edit(edit_id, table, key, tool, old, new, day, **more):
        rows = {"old_row": old, "new_row": new, "created_at": f"2025-06-{day:02} 10:00:00", "project_id": 2}
        add("record_history", edit_id=edit_id, table_name=table, record_id=key, tool=tool, **rows, **more)

    def item(kind, summary, payload, **more):
        add(
            "review_items",
            project_id=2,
            kind=kind,
            summary=summary,
            payload=payload,
            **{"status": "pending", "source": "cursor"} | more,
        )

    for number, text in [(12, "Serve WebP"), (13, "Serve AVIF"), (14, "Host in Oslo"), (15, "Host in Bergen")]:
        decision = {"user_prompt_summary": f"Decision: {text}", "key_decisions": [text], "session_id": "2"}
        add("conversations", id=number, project_id=2, created_at=f"2025-05-{number} 10:00:00", **decision)
    add("learnings", id=8, project_id=2, insight="Charts use metres", category="other")
    add("todos", id=8, project_id=2, title="Label the buoys", status="done", description=None)
    add("todos", id=9, project_id=5, title="Follow the tiler")
    link(("decision", 13), "supersedes", ("decision", 12), app="codex")
    link(("decision", 13), "about", ("component", 2))
    link(("problem", 4), "blocks", ("todo", 4))
    link(("todo", 7), "subtask_of", ("todo", 4), removed_at="2025-04-01 10:00:00")
    link(("todo", 9), "blocks", ("todo", 7))
    link(("project", 5), "uses", ("component", 2))
    link(("todo", 4), "url", ("url", None), url="https://example.com/issues/1")
    link(("todo", 4), "blocks", ("todo", 404))
    add("entry_standing", record_type="learning", record_id=4, standing="superseded", by_type="learning", by_id=8)
    add(
        "entry_evidence",
        record_type="decision",
        record_id=13,
        kind="file",
        label="src/tiles.py:4",
        excerpt="avif",
        position=0,
    )
    words = confirmed_hash(category="other", insight="Charts use metres", context=None)
    add(
        "record_meta",
        record_type="learning",
        record_id=8,
        source="user_stated",
        source_set_by="user",
        confirmed_hash=words,
    )
    add(
        "record_meta",
        record_type="todo",
        record_id=8,
        source="user_stated",
        source_set_by="user",
        confirmed_hash="0" * 64,
    )
    add("record_meta", record_type="todo", record_id=404, source="from_code")
    add("project_rules", id=3, project_id=2, rule="Never redraw a coastline", set_by_user="terminal")
    add("project_rules", id=4, project_id=2, rule="Never use raster labels", created_by="cursor", set_by_user=None)
    add("project_rules", id=5, project_id=2, rule="[erased]", removed_at="2025-04-01 10:00:00")
    who = {"app": "claude-ai", "machine": "relay (signed in as Phone Claude)", "identity_source": "oauth_client"}
    add("handoff_notes", id=7, project_id=2, where_i_was="Halfway through the seams", next_step="Round up", **who)
    add(
        "sessions",
        id=2,
        project_id=2,
        started_at="2025-05-12 09:00:00",
        ended_at="2025-05-15 12:00:00",
        outcomes={"calls": 4},
    )
    add("auto_sessions", session_id=2, project_id=2, client="claude-code", close_reason="idle")
    add("activity_log", app="windsurf", record_type="problem", record_id=4, ok=1, machine="desk (signed in as nobody)")
    add("todo_claims", todo_id=4, project_id=2, holder="cursor", expires_at="2099-01-01 00:00:00")
    add("link_alerts", project_id=5, component_id=2, record_type="change", record_id=4, summary="x", todo_id=9)
    add("link_alerts", project_id=5, component_id=2, record_type="change", record_id=404, summary="x")
    add("decision_conflicts", project_id=2, new_id=15, old_id=14, score=0.7, status="open")
    add("conflict_cards", project_id=2, topic="x", a_type="todo", a_id=404, b_type="todo", b_id=4, status="open")
    add("review_settings", scope="project:5", mode="types", kinds=["decision"])
    add("approval_settings", key="approvals", value="on")
    add("app_controls", app="Grok", paused=1)

    item(
        "todo",
        "Label the buoys",
        {},
        status="approved",
        result_table="todos",
        result_id=8,
        decided_by="phone (k3x9q2m7)",
        model="m-2",
    )
    item("decision", "Serve JPEG XL", {"replaces": 13, "component": "Tiler"})
    item("rule", "Add a rule", {"rule": "Never guess a depth"})
    item("handoff", "A note", {"where_i_was": "At the legend"})
    item(
        "session_summary",
        "[auto-captured, needs review] Chose formats",
        {"records": [["decision", 13, "saved"]]},
        session_id=2,
    )
    item("edit", "Edit", {"record": ["todo", 7], "set": {"title": "Draw the depths", "status": "done"}})
    item("source", "Yours?", {"record_type": "decision", "record_id": 13})
    item("cleanup", "Twice", {"type": "duplicate", "records": [["todo", 4], ["todo", 7]]})
    item("delete", "Delete", {"record_type": "change", "record_id": 4})
    item("delete", "Delete what is gone", {"record_type": "change", "record_id": 404})
    item("learning", "Its payload is broken", "{broken")

    gone = {"id": 10, "project_id": 2, "title": "Paint the lighthouse", "created_at": "2025-05-20 10:00:00"}
    edit("0a0a0a0a0a01", "todos", 7, "create/todo", None, {"id": 7}, 1, app="codex")
    edit(
        "0a0a0a0a0a02",
        "todos",
        8,
        "todo/update",
        {"id": 8, "status": "pending"},
        {"id": 8, "status": "done"},
        2,
        app="cursor",
    )
    edit("0a0a0a0a0a0a0a03", "todos", 10, "delete/todo", gone, None, 3, client="command-line")
    edit("0a0a0a0a0a04", "todos", 4, "todo/update", "{broken", {"id": 4}, 4)
    return tables


def write(folder, tables=None):
    """With its attachments, under the name that their project once had."""
    bundle = folder / "projects" / "sea-charts.flowstate" / "attachments"
    bundle.mkdir(parents=True)
    (bundle / "spec.md").write_bytes(SPEC)
    (folder / "outside.txt").write_bytes(SPEC)
    return build(folder / "flowstate.db", tables or version_two(), highest={"conversations": 20})
