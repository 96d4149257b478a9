"""One random write of an app's or the owner's, inside a computer's process.

It leans on few rows and few names, so that two computers often touch the same.
"""

import random
from contextlib import suppress

from flowstate_site.lib.refusal import Refusal
from memory.journal.deleted_rows import DeletedRows
from memory.models import Attempt, Change, Component, Link, Project, Record, Rule, Variable
from review import intake
from review.models import Item
from tests.support import bulk, owner
from tests.sync import inside, looking

KINDS = ["decision", "decision", "todo", "todo", "problem", "learning", "change"]
NAMES = ["Core", "Edge", "Atlas", "Borealis"]


class NothingToPickError(Exception):
    pass


def step(seed, word, never=(), deed=None):
    """Write, and return the changes, the ids that they have handed out, and the words that came and went."""
    before, newest = set(looking.words_in_use()), Change.objects.newest_key()
    in_history = looking.words_in_history()
    work = Work(random.Random(seed), word)
    deeds = {name: weight for name, weight in DEEDS.items() if name not in never}
    deed = deed or work.chance.choices(list(deeds), deeds.values())[0]
    with suppress(Refusal, NothingToPickError):
        getattr(work, deed)()
    entries = looking.shared_entries().filter(change__gt=newest).not_erased()
    after = set(looking.words_in_use())
    return {
        "deed": deed,
        "changes": list(entries.values_list("change__code", "uuid", "project")),
        "ids": {entry.reference: entry.uuid for entry in entries.filter(before__isnull=True)},
        "written": sorted(after - before),
        "taken out": sorted(before - after),
        "erased": sorted(set(in_history) - set(looking.words_in_history())),
    }


class Work:
    def __init__(self, chance, word):
        self.chance, self.word = chance, word
        self.app = inside.app(chance.choice(["claude-code", "cursor"]))

    def pick(self, rows):
        """Mostly one of the oldest rows, which all computers have."""
        if not (rows := list(rows.order_by("pk"))):
            raise NothingToPickError
        return self.chance.choice(rows[:4] if self.chance.random() < 0.6 else rows)

    def project(self):
        return self.pick(Project.objects.exclude(name="Everywhere"))

    def record(self, *kinds):
        return self.pick(Record.objects.filter(kind__in=kinds or KINDS))

    def call(self, row, tool, **arguments):
        reply = self.app.call(tool, project=f"#{row.project_pk}", **arguments)
        assert reply.code != "tool_failed", reply.text

    def named(self, row):
        return {"record_type": row.record_type, "record_id": row.record_id}

    def log(self):
        component = self.chance.choice(["", "", *NAMES[:2]])
        self.call(self.project(), "log_work", kind=self.chance.choice(KINDS), summary=self.word, component=component)

    def suggest(self):
        self.call(self.project(), "log_work", kind="learning", summary=self.word, suggested=True)

    def replace(self):
        older = self.record("decision")
        self.call(older, "log_work", kind="decision", summary=self.word, replaces=older.number)

    def edit(self):
        row = self.record()
        values = self.chance.choice([{"summary": self.word}, {"details": self.word}, {"component": "Edge"}])
        self.call(row, "manage_memory", action="update", **self.named(row), **values)

    def set_status(self):
        row = self.record("todo")
        self.call(
            row, "manage_todos", action="update", todo_id=row.number, status=self.chance.choice(["done", "pending"])
        )

    def claim(self):
        row = self.record("todo")
        self.call(row, "manage_todos", action=self.chance.choice(["claim", "release", "handoff"]), todo_id=row.number)

    def attempt(self):
        row = self.record("problem")
        self.call(row, "manage_problems", action="add_attempt", problem_id=row.number, description=self.word)

    def solve(self):
        row = self.record("problem")
        self.call(row, "manage_problems", action="solve", problem_id=row.number, summary=self.word)

    def link(self):
        link_type, kind = self.chance.choice([("supersedes", "decision"), ("subtask_of", "todo")])
        one, other = self.record(kind), self.record(kind)
        self.call(one, "manage_links", action="add", link_type=link_type, item_id=one.number, target_id=other.number)

    def block(self):
        one, other = self.record("todo"), self.record("todo")
        self.call(one, "manage_todos", action="block", todo_id=one.number, blocked_by=[other.number])

    def unlink(self):
        link = self.pick(Link.objects.live())
        self.call(link, "manage_links", action="remove", link_id=link.pk)

    def flag(self):
        one, other = self.record("decision"), self.record("decision")
        self.call(one, "manage_links", action="flag_conflict", item_id=one.number, target_id=other.number, topic="it")

    def create_project(self):
        self.app.call("manage_projects", action="create", name=self.chance.choice(NAMES))

    def rename_project(self):
        self.call(self.project(), "manage_projects", action="update", name=self.chance.choice(NAMES))

    def organise(self):
        one, other = self.pick(Component.objects.all()), self.pick(Component.objects.all())
        values = self.chance.choice([{"name": self.chance.choice(NAMES)}, {"parent_component_id": other.pk}])
        self.call(one, "manage_projects", action="update_component", component_id=one.pk, **values)

    def set_variable(self):
        self.call(self.project(), "manage_variables", action="create", name=self.chance.choice(NAMES), value=self.word)

    def leave_handoff(self):
        self.call(self.project(), "manage_handoffs", action="leave", where_i_was=self.word)

    def delete(self):
        row = self.pick(self.chance.choice([Record, Record, Record, Attempt, Link]).objects.all())
        self.call(row, "manage_memory", action="delete", **self.named(row))

    def undo(self):
        change = self.chance.choice(list(Change.objects.order_by("-pk")[:10]))
        self.app.call("manage_history", action="undo", project=f"#{change.project_id}", edit_id=change.code)

    def delete_project(self):
        self.call(self.project(), "manage_projects", action="delete")

    def work_on_job(self):
        bulk.work(self.chance.choice([1, 3, 30]))

    def finish_jobs(self):
        bulk.finish()

    def owner_undoes_job(self):
        changes = Change.objects.without_chunks().filter(record_type="project", undone_by=None)
        owner.undo(self.pick(changes.filter(event__in=["deleted", "cleared", "undo"])))

    def owner_logs(self):
        owner.log(self.chance.choice(KINDS), self.word, f"#{self.project().pk}")

    def owner_edits(self):
        row = self.record()
        intake.update(row, {self.chance.choice(["summary", "details"]): self.word}, actor=owner.OWNER)

    def owner_pins(self):
        row = self.pick(Record.objects.filter(pinned_at=None))
        owner.pin(f"{row.kind} {row.number}")

    def owner_adds_rule(self):
        owner.add_rule(f"Never {self.word} " + "again " * 45, f"#{self.project().pk}")

    def owner_removes_rule(self):
        intake.remove_rule(self.pick(Rule.objects.in_force()), "", actor=owner.OWNER)

    def owner_deletes(self):
        row = self.pick(self.chance.choice([Record, Record, Component, Variable]).objects.all())
        intake.delete_now(row, project=row.project, actor=owner.OWNER)

    def owner_deletes_project(self):
        owner.delete_project(f"#{self.project().pk}")

    def owner_moves(self):
        inside.move(self.record().reference.replace("#", ""), f"#{self.project().pk}")

    def owner_clears(self):
        inside.clear(f"#{self.project().pk}")

    def owner_undoes(self):
        changes = Change.objects.exclude(project=None).exclude(tool="everywhere").order_by("-pk")
        owner.undo(self.chance.choice(list(changes[: self.chance.choice([5, 60])])))

    def owner_decides(self):
        item = self.pick(Item.objects.waiting())
        if self.chance.random() < 0.7:
            owner.approve(item.pk, keep="a")
        else:
            owner.reject(item.pk)

    def owner_erases(self):
        gone = [named for named in DeletedRows().rows if named[0] in (*KINDS, "project")]
        if gone:
            inside.erase(*self.chance.choice(sorted(gone)))


BY_APPS = {
    "log": 16,
    "suggest": 2,
    "replace": 4,
    "edit": 14,
    "set_status": 3,
    "claim": 3,
    "attempt": 4,
    "solve": 3,
    "link": 6,
    "block": 4,
    "unlink": 1,
    "flag": 2,
    "create_project": 2,
    "rename_project": 1,
    "organise": 3,
    "set_variable": 2,
    "leave_handoff": 1,
    "delete": 5,
    "undo": 4,
}
BY_THE_OWNER = {
    "logs": 2,
    "edits": 6,
    "pins": 2,
    "adds_rule": 3,
    "removes_rule": 0.5,
    "deletes": 3,
    "deletes_project": 0.4,
    "moves": 3,
    "clears": 0.2,
    "undoes": 5,
    "decides": 5,
    "erases": 1.5,
}
DEEDS = BY_APPS | {f"owner_{name}": weight for name, weight in BY_THE_OWNER.items()}
"""Each of `Work`'s methods, with how often it is chosen."""
