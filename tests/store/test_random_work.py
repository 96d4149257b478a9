"""Random writes, deletes and undos by two apps, over every model that the journal knows."""

from collections import Counter

import hypothesis
import pytest
from django.conf import settings as django_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from flowstate_site.mcp.catalogue import TOOLS
from memory.journal import undo
from memory.models import (
    Attempt,
    Change,
    Component,
    Conflict,
    Handoff,
    Link,
    Project,
    Record,
    RowChange,
    Solution,
    journaled_models,
)
from memory.recall import words
from memory.text import names
from memory.work import folders, mutes
from review import capture, decisions, naming, queue, safeguards
from review.kinds import settings as setting_kinds
from review.kinds.base import Choice
from review.models import Item
from tests.support import git
from tests.support.damage import fewer
from tests.support.owner import AT_TERMINAL, OWNER, OWNER_HERE
from tests.support.tables import broken_keys, empty_database, journaled, replayed, sql
from tests.support.transfer import check_round_trip

WORDS = ["alpha", "beta", "gamma", "部署"]
KINDS = ["decision", "change", "problem", "learning", "todo"]
# No shrinking: with a real database it takes minutes, and the steps are printed as they are.
BUDGET = hypothesis.settings(stateful_step_count=25, phases=[hypothesis.Phase.generate])
RARE_WRITES = [
    ("manage_projects", {"action": "update", "description": "alpha"}),
    ("manage_handoffs", {"action": "leave", "where_i_was": "alpha"}),
    ("manage_problems", {"action": "add_attempt", "problem_id": 1, "description": "gamma"}),
    ("manage_variables", {"action": "create", "name": "alpha", "value": "beta"}),
    ("manage_methods", {"action": "create", "name": "alpha", "description": "beta", "related_component_id": 1}),
    ("manage_files", {"action": "attach", "component_id": 1, "problem_id": 1}),
    ("manage_skills", {"action": "learn", "skill": "alpha", "skill_type": "approach"}),
    ("manage_skills", {"action": "save_state", "focus_summary": "alpha"}),
]
"""Each run starts by making and undoing these, since chance alone might never undo a change to their models."""

texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
parts = st.sampled_from(["", "Core", "Shared"])


def contents():
    """Without conflicts and the questions about them, which follow from a write in changes of their own."""
    return {
        key: row
        for key, row in journaled().items()
        if key[0] != "memory.conflict" and not row.get("conflict_id") and row.get("kind") != "reopen_conflict"
    }


def taken_by(tool, arguments):
    """A rule draws the arguments of several actions at once, and a write refuses those that are not its own."""
    if "action" not in arguments:
        return arguments
    own = TOOLS[tool].actions[arguments["action"]].parameters
    return {name: value for name, value in arguments.items() if name == "action" or name in own}


class Work(RuleBasedStateMachine):
    def __init__(self, apps, undone, repository):
        super().__init__()
        self.apps, self.undone, self.repository = apps, undone, repository

    @initialize()
    def start(self):
        call_log.flush().result()
        empty_database()
        app = self.apps[0]
        for name in ("Atlas", "Borealis"):
            app.create_project(name)
        app.ok("manage_projects", action="add_component", project="Atlas", name="Shared")
        folder = str(django_settings.DATA_FOLDER)
        self.as_the_owner(lambda: folders.bind(Project.objects.get(pk=2), folder, actor=OWNER_HERE), and_undo=True)
        app.ok("manage_projects", action="update", project="Atlas", folder=folder)
        app.links("add", "Borealis", target_project="Atlas", target_component="Shared")
        for kind in ("todo", "todo", "problem", "decision"):
            app.log(kind, "alpha", details=str(Record.objects.count()))
        app.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="beta")
        # Every model has a row from the start, so that deletes and their undoing meet them all.
        solve = {"action": "solve", "problem_id": app.log("problem", "beta"), "summary": "beta"}
        app.log("change", "gamma", component="Shared")
        app.todos("handoff", 1)
        app.todos("claim", 1)
        app.log("decision", "gamma")
        app.links("flag_conflict", item_id=1, target_id=2, topic="beta")
        app.ok("manage_rules", action="add", project="Atlas", rule="Never beta")
        queue.put(setting_kinds.offer_cards("phone"), actor=OWNER)
        for tool, arguments in [("manage_problems", solve), *RARE_WRITES]:
            before, made = journaled(), app.ok(tool, project="Atlas", file_path=__file__, **arguments)["receipt"]
            app.history("undo", edit_id=made["change"])
            assert journaled() == before
            self.undone.update(RowChange.objects.filter(change__code=made["change"]).values_list("model", flat=True))
            app.ok(tool, project="Atlas", file_path=__file__, **arguments)
        self.as_the_owner(
            lambda: capture.enable(Project.objects.get(pk=1), str(self.repository), actor=OWNER), and_undo=True
        )
        for item in Item.objects.all():
            self.as_the_owner(lambda item=item: decisions.approve(item, AT_TERMINAL, Choice(keep="a")), and_undo=True)
        self.as_the_owner(lambda: safeguards.set_approvals(Project.objects.get(pk=2), True, actor=OWNER), and_undo=True)
        muted = Record.objects.get(kind="decision", number=1)
        for and_undo in (True, False):
            self.as_the_owner(lambda: mutes.mute(muted, muted.project, "a.py", actor=OWNER), and_undo=and_undo)
        self.as_the_owner(lambda: naming.rename("Office", actor=OWNER), and_undo=True)

    def as_the_owner(self, act, *, and_undo):
        before, newest = journaled(), Change.objects.latest("pk")
        try:
            act()
        except Refusal:
            assert journaled() == before
            return
        if and_undo:
            for change in Change.objects.filter(pk__gt=newest.pk).order_by("-pk"):
                project = Project.objects.filter(pk=change.project_id).first() or Project(pk=change.project_id)
                assert undo.undo(change, project=project, actor=OWNER).skipped == []
                self.undone.update(change.rows.values_list("model", flat=True))
            assert journaled() == before

    def write(self, data, tool, **arguments):
        """Make the call. Half the time, undo it at once and compare; sometimes redo it and compare again."""
        app, before = data.draw(st.sampled_from(self.apps)), contents()
        reply = app.call(tool, **taken_by(tool, arguments))
        assert reply.code != "tool_failed", reply.text
        if reply.is_error or "receipt" not in reply.data or "already_saved" in reply.data:
            assert contents() == before
            return
        if arguments.get("action") == "flag_conflict" or not data.draw(st.booleans()):
            return
        after, code = contents(), reply["receipt"]["change"]
        project = f"#{RowChange.objects.filter(change__code=code)[0].change.project_id}"
        back = app.history("undo", project=project, edit_id=code)
        if arguments.get("action") == "undo" and back.code in (
            "delete_needs_approval",
            "not_your_record",
            "user_approved",
            "nothing_to_undo",
            "user_only",
        ):
            assert contents() == after
            return
        if "link_id" in arguments and back.code == "user_only":
            # Putting another app's replacement back would settle a dispute, and that is the owner's to do.
            link = Link.objects.get(pk=arguments["link_id"])
            assert (link.link_type, Conflict.objects.touching(link.to_record).exists()) == ("supersedes", True)
            assert contents() == after
            return
        assert not back.is_error, back.text
        assert "skipped" not in back.data, back.text
        assert contents() == before
        self.undone.update(RowChange.objects.filter(change__code=code).values_list("model", flat=True))
        is_request = reply["receipt"]["saved"][0].startswith("review_item")
        if not (is_request or arguments.get("action", "").startswith(("delete", "undo"))) and data.draw(st.booleans()):
            assert not app.history("undo", project=project, edit_id=back["undo_edit_id"]).is_error
            assert contents() == after

    def pick(self, data, rows):
        rows = list(rows.order_by("pk"))
        return data.draw(st.sampled_from(rows)) if rows else None

    def on(self, data, row, tool, **arguments):
        self.write(data, tool, project=f"#{row.project_pk}", **arguments)

    @rule(data=st.data(), kind=st.sampled_from(KINDS), summary=texts, component=parts, replaces=st.integers(0, 2))
    def log(self, data, kind, summary, component, replaces):
        if project := self.pick(data, Project.objects.all()):
            more = {"component": component, "replaces": replaces if kind == "decision" else 0}
            self.on(data, project, "log_work", kind=kind, summary=summary, **more)

    @rule(data=st.data(), summary=texts)
    def change_what_is_shared(self, data, summary):
        self.write(data, "log_work", project="#1", kind="change", summary=summary, component="Shared")

    @rule(data=st.data(), details=texts, component=parts, action=st.sampled_from(["update", "mark_checked"]))
    def edit(self, data, details, component, action):
        if row := self.pick(data, Record.objects.all()):
            target = {"record_type": row.kind, "record_id": row.number}
            self.on(data, row, "manage_memory", action=action, details=details, component=component, **target)

    @rule(data=st.data(), action=st.sampled_from(["handoff", "block", "unblock", "update", "add"]))
    def work_on_todo(self, data, action):
        if todo := self.pick(data, Record.objects.filter(kind="todo")):
            other, status = data.draw(st.integers(1, 3)), data.draw(st.sampled_from(["done", "pending"]))
            more = {"blocked_by": [other], "status": status, "title": "gamma", "parent_todo_id": todo.number}
            self.on(data, todo, "manage_todos", action=action, todo_id=todo.number, due_date="2031-01-01", **more)

    @rule(data=st.data(), action=st.sampled_from(["add_attempt", "end_attempt", "solve"]), text=texts)
    def work_on_problem(self, data, action, text):
        if problem := self.pick(data, Record.objects.filter(kind="problem")):
            attempt = self.pick(data, problem.attempts.all())
            ids = dict.fromkeys(["attempt_id", "parent_attempt_id", "winning_attempt_id"], attempt and attempt.pk)
            more = {"description": text, "summary": text, "outcome": "failure", "problem_id": problem.number}
            self.on(data, problem, "manage_problems", action=action, **ids, **more)

    @rule(data=st.data(), todo=st.integers(1, 2), action=st.sampled_from(["claim", "renew", "release"]))
    def claim(self, data, todo, action):
        self.write(data, "manage_todos", project="#1", action=action, todo_id=todo)

    @rule(data=st.data(), action=st.sampled_from(["leave", "pickup"]))
    def hand_off(self, data, action):
        self.write(data, "manage_handoffs", project="#1", action=action, where_i_was="here", handoff_id=1)

    @rule(data=st.data(), link_type=st.sampled_from(["supersedes", "subtask_of"]), ends=st.permutations([1, 2, 3]))
    def link(self, data, link_type, ends):
        self.write(
            data,
            "manage_links",
            project="#1",
            action="add",
            link_type=link_type,
            item_id=ends[0],
            target_id=ends[1],
        )

    @rule(data=st.data())
    def unlink(self, data):
        if link := self.pick(data, Link.objects.all()):
            self.on(data, link, "manage_links", action="remove", link_id=link.pk)

    @rule(
        data=st.data(),
        action=st.sampled_from(["add_component", "update_component", "update", "create"]),
        name=st.sampled_from(["Core", "CORE", "Edge"]),
    )
    def organise(self, data, action, name):
        if part := self.pick(data, Component.objects.all()):
            self.on(
                data,
                part,
                "manage_projects",
                action=action,
                name=name,
                component_id=part.pk,
                parent_component_id=part.pk,
            )

    @rule(data=st.data(), model=st.sampled_from([Record, Record, Attempt, Handoff, Link, Component, Project]))
    def delete(self, data, model):
        if row := self.pick(data, model.objects.all()):
            tool = "manage_projects" if model in (Component, Project) else "manage_memory"
            action = "delete_component" if model is Component else "delete"
            self.on(
                data,
                row,
                tool,
                action=action,
                component_id=row.pk,
                record_type=row.record_type,
                record_id=row.record_id,
            )

    @rule(data=st.data())
    def delete_several_and_restore_them_in_any_order(self, data):
        def lasting():  # A row that had to wait for another comes back with a new time, and a claim may not at all.
            return {key: {**row, "updated_at": None} for key, row in contents().items() if key[0] != "memory.claim"}

        # An app's delete of a muted record waits for the owner, so it leaves nothing to restore.
        records = list(Record.objects.filter(mutes=None).exclude(project__name="Everywhere").order_by("pk"))
        before, app = lasting(), self.apps[0]
        chosen = data.draw(st.permutations(records))[:4]
        for row in chosen:
            assert not app.memory("delete", f"{row.kind} {row.number}", f"#{row.project_id}").is_error
        for row in data.draw(st.permutations(chosen)):
            assert not app.undo(f"{row.kind} {row.number}", f"#{row.project_id}").is_error
        assert lasting() == before

    @rule(data=st.data(), by_change=st.booleans())
    def undo_anything(self, data, by_change):
        rows = list(RowChange.objects.exclude(record_type__in=["claim", "alert"]).order_by("-pk"))
        row = data.draw(st.sampled_from(rows))
        target = (
            {"edit_id": row.change.code} if by_change else {"record_type": row.record_type, "record_id": row.record_id}
        )
        self.write(data, "manage_history", action="undo", project=f"#{row.change.project_id}", **target)

    @rule(data=st.data(), kind=st.sampled_from(KINDS), summary=texts, replaces=st.integers(0, 2))
    def suggest(self, data, kind, summary, replaces):
        replaces = replaces if kind == "decision" else 0
        self.write(data, "log_work", project="#1", kind=kind, summary=summary, replaces=replaces, suggested=True)

    @rule(data=st.data(), ends=st.permutations([1, 2, 3]))
    def flag(self, data, ends):
        ids = {"item_id": ends[0], "target_id": ends[1]}
        self.write(data, "manage_links", project="#1", action="flag_conflict", topic="alpha", **ids)

    @rule(data=st.data(), keep=st.sampled_from(["", "a", "b", "both", None]), and_undo=st.booleans())
    def decide(self, data, keep, and_undo):
        def act():
            if keep is None:
                decisions.reject(item, AT_TERMINAL)
            else:
                decisions.approve(item, AT_TERMINAL, Choice(keep=keep, confirm_name=item.project.name))

        if item := self.pick(data, Item.objects.pending()):
            self.as_the_owner(act, and_undo=and_undo)

    @rule(
        data=st.data(),
        text=texts,
        tool=st.sampled_from(["manage_variables", "manage_methods"]),
        action=st.sampled_from(["create", "update", "delete"]),
    )
    def keep_know_how(self, data, text, tool, action):
        ids = dict.fromkeys(["variable_id", "method_id"], data.draw(st.integers(2, 3)))
        self.write(data, tool, project="#1", action=action, name=text, description=text, **ids)

    @rule(data=st.data(), act=st.sampled_from([mutes.mute, mutes.unmute]), and_undo=st.booleans())
    def mute(self, data, act, and_undo):
        if record := self.pick(data, Record.objects.all()):
            project, file = self.pick(data, Project.objects.all()), data.draw(st.sampled_from(["", "a.py"]))
            self.as_the_owner(lambda: act(record, project, file, actor=OWNER), and_undo=and_undo)

    @rule(data=st.data(), text=texts)
    def bring_memories(self, data, text):
        self.write(data, "manage_memory", project="#1", action="import", text=f"- {text}\n- {text} again")

    @invariant()
    def each_open_conflict_has_one_question_and_two_current_sides(self):
        asked = Item.objects.pending().exclude(conflict=None).values_list("conflict", flat=True)
        assert sorted(asked) == sorted(Conflict.objects.open().values_list("pk", flat=True))
        assert not Conflict.objects.overtaken().exists()

    @invariant()
    def the_journal_replays_to_the_tables(self):
        assert replayed() == journaled()
        assert broken_keys() == []

    @invariant()
    def search_agrees_with_the_tables(self):
        records = list(Record.objects.select_related("component"))
        assert sql("SELECT count(*) FROM memory_search") == [(len(records),)]
        word = [*WORDS, "shared"][RowChange.objects.count() % 5]
        solved = {each.problem_id: f"{each.summary} {each.key_insight}" for each in Solution.objects.all()}
        texts = {row: f"{row.summary} {row.details} {row.component or ''} {solved.get(row.pk, '')}" for row in records}
        for attempt in Attempt.objects.select_related("problem"):
            texts[attempt.problem] += f" {attempt.description} {attempt.notes}"
        having = {(row.kind, row.number) for row in records if word in words.index_words(texts[row]).split()}
        found = self.apps[0].ok("search", query=word, limit=50)
        assert ({(row["kind"], row["id"]) for row in found["results"]}, found["total"]) == (having, len(having))

    @invariant()
    def every_name_finds_its_row(self):
        assert all(row.key == names.key(row.name) for model in (Project, Component) for row in model.objects.all())

    @invariant()
    def nothing_waits_for_or_replaces_itself(self):
        assert not any(row.obstacle() for model in (Link, Record) for row in model.objects.all())


class Moving(Work):
    def teardown(self):
        call_log.flush().result()
        if Change.objects.exists():
            check_round_trip(django_settings.DATA_FOLDER)


@pytest.fixture
def run(connect, settings, tmp_path):
    settings.DATA_FOLDER = tmp_path / "home"
    settings.DATA_FOLDER.mkdir()
    apps, undone = [connect(name, tools="full") for name in ("claude-code", "cursor")], Counter()
    repository = git.repository(tmp_path / "code")

    def run_machine(machine, budget):
        run_state_machine_as_test(lambda: machine(apps, undone, repository), settings=budget)
        return undone

    return run_machine


@pytest.mark.slow
def test_undo_returns_the_exact_rows_and_search_always_agrees_with_the_tables(run):
    assert run(Work, fewer(BUDGET, by=12)).keys() == {model._meta.label_lower for model in journaled_models()}


@pytest.mark.slow
def test_whatever_was_done_an_export_that_is_imported_into_an_empty_home_exports_the_same(run):
    run(Moving, fewer(BUDGET, by=25))
