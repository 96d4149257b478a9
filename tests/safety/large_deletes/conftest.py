from contextlib import contextmanager
from unittest import mock

import pytest

from memory.models import BulkJob, Project
from tests.support import bulk
from tests.support.tables import broken_keys, journaled, replayed

WORDS = "passwords postgres redis login ship note"
IN_BOREALIS = {"target_project": "Borealis", "target_type": "todo", "target_id": 2}


@pytest.fixture(autouse=True)
def atlas(claude, cursor, monkeypatch):
    """Atlas has rows of most kinds, and Borealis refers to some of them."""
    claude.create_project("Borealis")
    claude.log("change", "Hash passwords", component="Auth")
    claude.links("add", "Borealis", target_project="Atlas", target_component="Auth")
    claude.log("learning", "Salt them", "Borealis", component="Auth")
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use Redis", replaces=1)
    claude.log("problem", "Login stalls")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Try")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Fixed", winning_attempt_id=1)
    claude.todos("add", title="Ship")
    claude.todos("handoff", 1, where_i_was="Half way")
    for number in range(5):
        claude.log("learning", f"Note {number}")
    bulk.shrink(monkeypatch.setattr)
    return Project.objects.get(name="Atlas")


def delete(app):
    return app.ok("manage_projects", action="delete", project="Atlas")


def assert_is_as(before):
    assert not BulkJob.objects.exists()
    assert journaled() == before
    assert replayed() == before
    assert not broken_keys()


@contextmanager
def counting_loaded(model):
    with mock.patch.object(model, "from_db", side_effect=model.from_db) as loading:
        yield loading
