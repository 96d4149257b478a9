"""The limits on the reference page are those that a call meets: it may go up to each, and no further."""

import re
from functools import cache
from itertools import count

import pytest

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.reference import tools
from tests.support import owner, tables
from tests.tools.test_nothing_dropped import needed

TOO_LONG = ("too_long", "too_large", "rule_too_long", "too_much_evidence")
CHARACTERS = r"up to ([\d,]+) characters"
SERIAL = count()
ROW = re.compile(r"^\| \**(\w+)\**(?: \((.*?)\))? \| (.*?) \| (.*?) ?\|$", re.M)

NOT_KEPT = {"project", "folder", "group", "edit_id", "file_path", "target_component", "manage_links component"}
NOT_KEPT |= {"manage_links remove", "manage_memory text", "manage_data_git"}
"""These name something that must exist, or are not stored as they are. They must only not be refused as too long."""

SHAPES = {
    "evidence": lambda size: "a" * 158 + ":1 -- " + words(size - 164),
    "target_evidence": lambda size: "b" * 158 + ":1 -- " + words(size - 164),
    "url": lambda size: "https://example.test/".ljust(size, "x"),
    "files": lambda size: "x" * size,
}
ITEMS = {"evidence": "a.py:{}", "target_evidence": "b.py:{}", "files": "{}.py", "block_commands": "deploy {}"}


def words(size):
    """Return a text that no other call has."""
    return f"n{next(SERIAL)} {'tile seam ' * size}"[: size - 1] + "x"


def number(text):
    return int(text.replace(",", ""))


@cache
def stated(tool, action):
    """Return the page's value and notes for each argument of the action."""
    section = tools.page().split(f"## {tool}\n")[1].split("\n## ")[0].split("| Argument | Value")[1]
    listed = [name for name, parameter in TOOLS[tool].actions[action].parameters.items() if parameter.arg.listed]
    return {
        name: (value, notes)
        for name, actions, value, notes in ROW.findall(section)
        if name in listed and (not actions or f"`{action}`" in actions)
    }


def limits_like(pattern):
    """Yield each tool, action and argument whose value on the page has the pattern, with the number in it."""
    for tool in TOOLS.values():
        for action in () if tool.page else tool.actions:
            for name, (value, _) in stated(tool.name, action).items():
                if limit := re.search(pattern, value):
                    yield tool.name, action, name, number(limit[1])


class Calls:
    """Makes calls that succeed, each on rows of its own."""

    def __init__(self, app, file):
        self.app, self.file, self.count = app, file, 0

    def make(self, tool, action, **values):
        self.count += 1
        declared = TOOLS[tool].actions[action]
        usual = needed(declared)
        usual |= {name: f"Some words {self.count}" for name, value in usual.items() if value == "Some words"}
        usual |= {"project": "Atlas"} if "project" in declared.parameters else {}
        return self.app.call(tool, **usual | self._rows_for(tool, action) | values)

    def new(self, kind):
        self.count += 1
        return self.app.log(kind, f"Record {self.count}")

    def _id(self, tool, action):
        return self.make(tool, action)["id"]

    def _new_session(self):
        project = self._id("manage_projects", "create")
        opened = self.app.ok("manage_sessions", action="start", project=project)
        return {"project": project, "session_id": opened["session_id"]}

    def _new_file(self):
        file = self.file.with_stem(f"notes-{self.count}")
        file.write_text(f"Note {self.count}")
        return {"file_path": str(file)}

    def _rows_for(self, tool, action):
        new, made = self.new, self._id
        makers = {
            "log_work": lambda: {"kind": "decision", "conflicts_with": new("decision"), "topic": "Tiles"},
            "manage_todos add": dict,
            "manage_todos handoff": lambda: {"todo_id": new("todo"), "where_i_was": "Half way"},
            "manage_todos": lambda: {"todo_id": new("todo")},
            "manage_problems end_attempt": lambda: {"attempt_id": made("manage_problems", "add_attempt")},
            "manage_problems": lambda: {"problem_id": new("problem")},
            "manage_review set_mode": lambda: {"mode": "everything", "project": made("manage_projects", "create")},
            "manage_review": lambda: {"item_id": self.app.suggest("learning", f"Suggestion {self.count}")},
            "manage_rules remove": lambda: {"rule_id": owner.add_rule(f"Never do thing {self.count}")},
            "manage_links add": lambda: {"item_type": "todo", "item_id": new("todo"), "url": "https://example.test/"},
            "manage_links flag_conflict": lambda: {"item_id": new("decision"), "target_id": new("decision")},
            "manage_projects update": lambda: {"project": made("manage_projects", "create")},
            "manage_projects update_component": lambda: {"component_id": made("manage_projects", "add_component")},
            "manage_memory update": lambda: {"record_type": "learning", "record_id": new("learning")},
            "manage_memory import": lambda: {"text": f"- The tile cache number {self.count} is cleared on Mondays"},
            "manage_sessions end": self._new_session,
            "manage_files attach": self._new_file,
            "manage_variables update": lambda: {"variable_id": made("manage_variables", "create")},
            "manage_methods update": lambda: {"method_id": made("manage_methods", "create")},
        }
        return makers.get(f"{tool} {action}", makers.get(tool, dict))()


@pytest.fixture
def calls(claude, connect, tmp_path):
    return Calls(connect("cursor", tools="full"), tmp_path / "notes.txt")


def text_for(tool, action, name, size):
    text = SHAPES.get(name, words)(size)
    return [text] if TOOLS[tool].actions[action].parameters[name].many else text


def times_stored(text):
    places = ("memory_rowchange", "review_importentry", "review_safeguards")
    return str([tables.sql(f"SELECT * FROM {table}") for table in places]).count(text)


@pytest.mark.long
def test_a_write_keeps_a_text_of_the_stated_length_whole(calls):
    kept = 0
    for tool, action, name, limit in limits_like(CHARACTERS):
        text = text_for(tool, action, name, limit)
        ending = (text[0] if isinstance(text, list) else text).split(" -- ")[-1]
        before = times_stored(ending)

        reply = calls.make(tool, action, **{name: text})

        assert reply.code not in TOO_LONG, (tool, action, name, reply.text)
        if TOOLS[tool].actions[action].writes and not NOT_KEPT & {name, tool, f"{tool} {name}", f"{tool} {action}"}:
            assert times_stored(ending) > before, (tool, action, name, reply.text)
            kept += 1
    assert kept > 70


def test_a_longer_text_is_refused_with_the_stated_limit(calls):
    for tool, action, name, limit in limits_like(CHARACTERS):
        arguments = needed(TOOLS[tool].actions[action]) | {name: text_for(tool, action, name, limit + 1)}

        refused = calls.app.call(tool, **arguments)

        assert (refused.data.get("field"), refused.data.get("limit")) == (name, limit), (tool, action)


@pytest.mark.long
def test_a_list_may_have_the_stated_number_of_items_and_no_more(calls):
    todos = [calls.new("todo") for _ in range(51)]
    for tool, action, name, limit in limits_like(r"list of up to (\d+): (?:text|number)"):
        is_text = TOOLS[tool].actions[action].parameters[name].is_text
        items = [ITEMS.get(name, "item{}").format(n) for n in range(limit + 1)] if is_text else todos

        assert calls.make(tool, action, **{name: items[:limit]}).code is None, (tool, action, name)
        assert calls.make(tool, action, **{name: items})["limit"] == limit, (tool, action, name)


def lower_limits(tool, action):
    return [
        (name, record_type, number(limit))
        for name in ("summary", "details")
        for limit, record_type in re.findall(r"([\d,]*\d) for a (\w+)", stated(tool, action)[name][1])
    ]


@pytest.mark.parametrize("record_type", ["attempt", "solution", "handoff", "link"])
def test_an_edit_has_the_limits_that_are_stated_for_its_type_of_record(calls, record_type):
    lower = {name: limit for name, of, limit in lower_limits("manage_memory", "update") if of == record_type}
    made_by = {
        "attempt": ("manage_problems", "add_attempt"),
        "solution": ("manage_problems", "solve"),
        "handoff": ("manage_handoffs", "leave"),
        "link": ("manage_links", "add"),
    }
    calls.make(*made_by[record_type])

    for name in ["details"] if record_type == "link" else ["summary", "details"]:
        limit = lower.get(name) or number(re.search(r"\d[\d,]+", stated("manage_memory", "update")[name][0])[0])
        assert calls.app.memory("update", f"{record_type} 1", **{name: words(limit)})["receipt"]
        assert calls.app.memory("update", f"{record_type} 1", **{name: words(limit + 1)})["limit"] == limit


def test_an_edit_on_approval_has_the_limits_that_are_stated_for_a_rule(claude):
    (limit,) = (limit for _, of, limit in lower_limits("manage_review", "approve") if of == "rule")
    item = claude.rules("add", rule="Never push to main")["queued_for_review"]

    with pytest.raises(Refusal, match=f"the limit is {limit}"):
        owner.approve(item, edits={"summary": words(limit + 1)})


def test_a_limit_on_rows_above_the_stated_one_counts_as_that(claude):
    (most,) = map(int, re.findall(r"counts as (\d+)", stated("manage_history", "who")["limit"][0]))

    assert claude.history("who", limit=most + 1)["per_page"] == most
