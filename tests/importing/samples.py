"""A made-up sample of each format, with the records that it stands for."""

import json
import sqlite3
from contextlib import closing


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def learning(summary, **more):
    return {"kind": "learning", "summary": summary, **more}


def todo(summary, status, **more):
    return {"kind": "todo", "summary": summary, "status": status, **more}


def pipeline_database(rows, columns="superseded_by"):
    with closing(sqlite3.connect(":memory:")) as database:
        names = ["id", "kind", "summary", "content", "source", "run_id", "tags", "metadata", "created_at", columns]
        database.execute(f"CREATE TABLE memories ({', '.join(filter(None, names))})")
        for row in rows:
            database.execute(
                f"INSERT INTO memories ({', '.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()]
            )
        database.commit()
        return database.serialize()


SAMPLES = {
    "claude list": (
        {"memories.txt": "[2026-03-02] - Tiles are cached for a día.\n[unknown] - Likes “short” commit subjects.\n"},
        [learning("Tiles are cached for a día.", day="2026-03-02"), learning("Likes “short” commit subjects.")],
    ),
    "claude export": (
        {
            "memories.json": json.dumps(
                [
                    {
                        "account_uuid": "u-7",
                        "conversations_memory": "**Background**\n\nRuns a café on weekends.",
                        "project_memories": {
                            "p-3": "**Where it stands**\n\nThe renderer is half ported.\n\n- Zoom is next"
                        },
                        "memory_files": [
                            {
                                "path": "/areas/maps.md",
                                "content": "- Previews use port 7100",
                                "updated_at": "2026-08-04T07:00:00Z",
                            }
                        ],
                    }
                ],
                ensure_ascii=False,
                indent=1,
            ),
            "projects.json": json.dumps([{"uuid": "p-3", "name": "Maps", "docs": []}]),
            "conversations.json": json.dumps([{"uuid": "c-1", "chat_messages": [{"text": "Hello there"}]}]),
        },
        [
            learning("Previews use port 7100", day="2026-08-04"),
            learning("Where it stands: The renderer is half ported."),
            learning("Where it stands: Zoom is next"),
            learning("Background: Runs a café on weekends."),
        ],
    ),
    "chatgpt list": (
        {"saved.md": "- Is porting a map renderer to Rust.\n- Wants naïve examples first.\n"},
        [learning("Is porting a map renderer to Rust."), learning("Wants naïve examples first.")],
    ),
    "chatgpt json": (
        {
            "saved.json": json.dumps(
                {
                    "memories": [
                        {"content": "Works from Malmö.", "status": "warm"},
                        {"text": "Uses fish.", "created_at": 1767268800},
                    ],
                    "memory_num_tokens": 7,
                },
                ensure_ascii=False,
                indent=2,
            )
        },
        [learning("Works from Malmö."), learning("Uses fish.", day="2026-01-01")],
    ),
    "memory server": (
        {
            "memory.json": lines(
                {
                    "type": "entity",
                    "name": "Tiler",
                    "entityType": "service",
                    "observations": ["Cuts façades", "Runs nightly"],
                },
                {"type": "entity", "entityName": "Glyphs", "entityType": "library", "observations": []},
                {"type": "relation", "from_id": "Tiler", "to_id": "Font Store", "relation_type": "reads_from"},
            )
        },
        [
            learning(text)
            for text in ("Tiler: Cuts façades", "Tiler: Runs nightly", "Glyphs: library", "Tiler reads from Font Store")
        ],
    ),
    "basic-memory": (
        {
            "maps/cache.md": "---\ntitle: Tile cache\ntags: [maps, speed]\npermalink: maps/cache\ncreated: 2026-04-07\n---\n"
            "The cache sits in front\nof the tiler.\n\n"
            "- [decision] Keep tiles on disk #cache (cheap)\n- [gotcha] Zoom 0 is never cached\n- [bug] Résumé drops the ETag\n"
            "- [ ] Add an expiry\n- [x] Pick a folder\n- depends_on [[Disk layout]]\n",
            "maps/plain.md": "Fonts are loaded lazily.\n",
        },
        [
            learning("Tile cache: The cache sits in front of the tiler.", day="2026-04-07"),
            {"kind": "decision", "summary": "Tile cache: Keep tiles on disk #cache (cheap)", "day": "2026-04-07"},
            learning("Tile cache: Zoom 0 is never cached", category="gotcha", day="2026-04-07"),
            {"kind": "problem", "summary": "Tile cache: Résumé drops the ETag", "status": "open", "day": "2026-04-07"},
            {"kind": "todo", "summary": "Tile cache: Add an expiry", "status": "pending", "day": "2026-04-07"},
            {"kind": "todo", "summary": "Tile cache: Pick a folder", "status": "done", "day": "2026-04-07"},
            learning("Tile cache depends on Disk layout", day="2026-04-07"),
            learning("Fonts are loaded lazily."),
        ],
    ),
    "beads": (
        {
            "issues.jsonl": lines(
                {
                    "id": "mp-1.1",
                    "title": "Port the décor layer",
                    "status": "closed",
                    "priority": 0,
                    "issue_type": "task",
                    "close_reason": "Merged",
                    "dependencies": [{"issue_id": "mp-1.1", "depends_on_id": "mp-1", "type": "parent-child"}],
                },
                {
                    "_type": "issue",
                    "id": "mp-1",
                    "title": "Port the renderer",
                    "status": "open",
                    "priority": 1,
                    "issue_type": "epic",
                    "created_at": "2026-05-11T09:00:00Z",
                    "updated_at": "2026-05-20T09:00:00.123456789Z",
                    "due_at": "2027-02-01T12:00:00Z",
                    "dependencies": [{"depends_on_id": "mp-2", "type": "blocks"}],
                },
                {"id": "mp-1", "title": "An older title", "issue_type": "epic", "updated_at": "2026-05-12T09:00:00Z"},
                {
                    "id": "mp-2",
                    "title": "Labels overlap",
                    "description": "At zoom 14.",
                    "status": "in_progress",
                    "priority": 4,
                    "issue_type": "bug",
                },
                {"id": "mp-3", "title": "Dropped", "status": "tombstone", "issue_type": "task"},
                {"id": "mp-4", "title": "A gate", "issue_type": "gate"},
                {"_type": "memory", "key": "fonts", "value": "Fonts need a fallback"},
            )
        },
        [
            {
                "kind": "todo",
                "summary": "Port the décor layer",
                "details": "Close reason: Merged",
                "status": "done",
                "urgency": "critical",
            },
            {
                "kind": "todo",
                "summary": "Port the renderer",
                "details": "Type: epic",
                "status": "pending",
                "urgency": "urgent",
                "day": "2026-05-11",
                "due": "2027-02-01",
            },
            {
                "kind": "problem",
                "summary": "Labels overlap",
                "details": "At zoom 14.",
                "status": "investigating",
                "urgency": "low",
            },
            learning("Fonts need a fallback"),
        ],
    ),
    "instructions": (
        {
            "CLAUDE.md": "@AGENTS.md\n",
            "AGENTS.md": "## Checks\n\n- Run the façade suite first:\n\n```sh\nmake facade\n```\n\n- Never commit tiles.\n<!-- for maintainers -->\n"
            "<claude-mem-context>\n- A generated line\n</claude-mem-context>\n",
        },
        [
            learning("Checks: Run the façade suite first: `make facade`", details="```sh\nmake facade\n```"),
            learning("Checks: Never commit tiles."),
        ],
    ),
    "cursor": (
        {
            ".cursor/rules/tiles.mdc": "---\ndescription:\nglobs: *.rs\nalwaysApply: false\n---\n# Coding Rules\n\n## Avoid\n\n- Naïve rounding\n",
            ".github/copilot-instructions.md": "Naming\n\n- Say tile, in full.\n",
        },
        [
            learning("For *.rs > Avoid: Naïve rounding", details="Applies to: *.rs"),
            learning("Naming: Say tile, in full."),
        ],
    ),
    "cline": (
        {
            "memory-bank/activeContext.md": "# Active Context\n\n## Active Decisions\n- Cut façades nightly\n\n## Next Steps\n- Port the labels\n",
            "memory-bank/progress.md": "# Progress\n\n## What Works\n- Zoom\n\n## Known Issues\n- Labels overlap\n- ~~Tiles flicker~~\n",
        },
        [
            {"kind": "decision", "summary": "Cut façades nightly"},
            {"kind": "todo", "summary": "Port the labels", "status": "pending"},
            learning("What Works: Zoom"),
            {"kind": "problem", "summary": "Labels overlap", "status": "open"},
            {"kind": "problem", "summary": "~~Tiles flicker~~", "status": "solved"},
        ],
    ),
    "task master": (
        {
            "tasks.json": json.dumps(
                {
                    "master": {
                        "tasks": [
                            {"id": 1, "title": "Cut façades", "status": "done", "testStrategy": "Look at one."},
                            {
                                "id": 2,
                                "title": "Port the labels",
                                "description": "All scripts.",
                                "status": "in-progress",
                                "priority": "high",
                                "dependencies": [1],
                                "subtasks": [
                                    {"id": 1, "title": "Latin", "status": "pending", "dependencies": []},
                                    {"id": 2, "title": "Arabic", "status": "deferred", "dependencies": [1]},
                                ],
                            },
                        ],
                        "metadata": {"created": "2026-05-04T09:00:00.000Z"},
                    },
                    "globe": {"tasks": [{"id": 1, "title": "Draw the poles", "status": "cancelled"}]},
                },
                ensure_ascii=False,
                indent=2,
            )
        },
        [
            todo("Cut façades", "done", details="Test strategy: Look at one.", day="2026-05-04"),
            todo("Port the labels", "in_progress", details="All scripts.", urgency="urgent", day="2026-05-04"),
            todo("Latin", "pending", urgency="urgent", day="2026-05-04"),
            todo("Arabic", "blocked", details="Status: deferred", urgency="urgent", day="2026-05-04"),
            todo("globe: Draw the poles", "cancelled"),
        ],
    ),
    "backlog": (
        {
            "backlog/tasks/task-2 - Port.md": "---\nid: TASK-2\ntitle: Port the décor\nstatus: To Do\nassignee: []\ncreated_date: '2026-05-06 10:15'\n"
            "labels:\n  - maps\ndependencies:\n  - task-1\npriority: low\n---\n\n## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\nAll layers.\n<!-- SECTION:DESCRIPTION:END -->\n",
            "backlog/completed/task-1 - Cut.md": "---\nid: task-1\ntitle: Cut tiles\nstatus: Done\ncreated_date: '2026-05-05'\n---\n",
            "backlog/decisions/decision-1 - Fonts.md": "---\nid: decision-1\ntitle: Fonts\ndate: '2026-05-07 11:00'\nstatus: accepted\n---\n## Decision\n\nWe ship our own.\n",
        },
        [
            todo("Cut tiles", "done", day="2026-05-05"),
            {
                "kind": "decision",
                "summary": "Fonts: We ship our own.",
                "details": "## Decision\n\nWe ship our own.\n\nStatus: accepted",
                "day": "2026-05-07",
            },
            todo("Port the décor", "pending", details="All layers.\n\nLabels: maps", urgency="low", day="2026-05-06"),
        ],
    ),
    "claude code": (
        {
            "MEMORY.md": "- [Fonts](project_fonts.md) — where they are\n- [Me](user_me.md) — role\n- Builds run on Sundays\n",
            "project_fonts.md": "---\nname: fonts\ndescription: Fonts: kept in São Paulo\nmetadata:\n  type: project\n  modified: 2026-10-03T08:00:00.000Z\n---\nThe mirror is there.\n**Why:** it is near.\n",
            "user_me.md": "---\ndescription: Draws maps for a living\ntype: user\n---\n",
        },
        [
            learning("Builds run on Sundays"),
            learning(
                "Fonts: kept in São Paulo",
                details="The mirror is there.\n**Why:** it is near.\n\nIn the index: where they are",
                day="2026-10-03",
            ),
            learning("Draws maps for a living", details="In the index: role"),
        ],
    ),
    "decision records": (
        {
            "0001-raster.md": "# 1. Serve raster tiles\n\nDate: 2026-01-15\n\n## Status\n\nSuperceded by [2. Vector](0002-vector.md)\n\n## Decision\n\nPNG, naïvely.\n",
            "0002-vector.md": "---\nstatus: accepted\ndate: 2026-06-20\n---\n# Serve vector tiles\n\n## Decision Outcome\n\nThey are smaller.\n",
            "0003-globe.md": "# Draw a globe\n\n* Status: proposed\n* Date: 2026-07-01\n",
            "README.md": "# Our decisions\n",
            "0000-template.md": "# Title\n",
        },
        [
            {
                "kind": "decision",
                "summary": "Serve raster tiles: PNG, naïvely.",
                "status": "superseded",
                "day": "2026-01-15",
                "details": "## Decision\n\nPNG, naïvely.\n\nSuperseded by: [2. Vector](0002-vector.md)",
            },
            {
                "kind": "decision",
                "summary": "Serve vector tiles: They are smaller.",
                "details": "## Decision Outcome\n\nThey are smaller.\n\nStatus: accepted",
                "day": "2026-06-20",
            },
            learning(
                "Proposed, not decided: Draw a globe",
                details="Status: proposed",
                category="architecture",
                day="2026-07-01",
            ),
        ],
    ),
    "pipeline": (
        {
            "memory.db": pipeline_database(
                [
                    {
                        "id": "aa01",
                        "kind": "strategy",
                        "summary": "Go raster",
                        "content": "Simple.",
                        "superseded_by": "aa02",
                        "created_at": "2026-07-05T09:00:00+00:00",
                    },
                    {
                        "id": "aa02",
                        "kind": "decision",
                        "summary": "Go vector",
                        "content": "Small.",
                        "superseded_by": "gone",
                    },
                    {
                        "id": "aa03",
                        "kind": "insight",
                        "summary": "Mind the poles",
                        "tags": '["gotcha"]',
                        "metadata": '{"count": 3}',
                    },
                    {
                        "id": "aa04",
                        "kind": "tool_run",
                        "summary": "Research timed out",
                        "tags": '["failure"]',
                        "metadata": "{broken",
                    },
                    {"id": "aa05", "kind": "run", "summary": "Run 7"},
                ]
            )
        },
        [
            {
                "kind": "decision",
                "summary": "Go raster",
                "details": "Simple.",
                "status": "superseded",
                "day": "2026-07-05",
            },
            learning("Superseded: Go vector", details="Small.", category="architecture"),
            learning("Mind the poles", details="Tags: gotcha\nCount: 3", category="gotcha"),
            {"kind": "problem", "summary": "Research timed out", "details": "Tags: failure", "status": "open"},
        ],
    ),
    "flowly": (
        {
            "MEMORY.md": "<!-- 2026-06-09 11:15 -->\nPreviews moved to Zürich.\n\nWritten by hand.\n\n<!-- FLOWLY-GENERATED-START -->\n<!-- Leave this block alone -->\n\n"
            "# Memory\n\n## Profile\n- Is left-handed\n\n## Projects\n- Previews moved to Zürich.\n- Maps ship on Fridays\n\n<!-- FLOWLY-GENERATED-END -->\n",
            "2026-06-10.md": "Tried a darker theme.\n",
        },
        [
            learning("Tried a darker theme.", day="2026-06-10"),
            learning("Previews moved to Zürich.", day="2026-06-09"),
            learning("Written by hand."),
            learning("Maps ship on Fridays"),
            learning("Is left-handed"),
        ],
    ),
}
