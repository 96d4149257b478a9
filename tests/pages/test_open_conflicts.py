"""An open flag hides no text, wherever records are read. The brief has tests of its own."""

import pytest

from flowstate_site.kickoff import context
from memory.models import Project
from tests.support.imports import command

SIDES = ["Use Postgres for the job queue", "Use Redis for the job queue"]


@pytest.fixture(autouse=True)
def flagged(claude):
    claude.log("decision", SIDES[0])
    assert claude.ok("log_work", project="Atlas", kind="decision", summary=SIDES[1])["possible_conflicts"]


def sides_in(text):
    return [side for side in SIDES if side in text]


@pytest.mark.parametrize("more", [{}, {"answer": True}])
def test_a_search_has_both_sides(claude, more):
    assert sides_in(claude.ok("search", project="Atlas", query="job queue", **more).text) == SIDES


def test_the_next_decision_is_shown_both_sides(claude):
    reply = claude.ok("log_work", project="Atlas", kind="decision", summary="Jobs leave the queue after a day")

    assert sorted(row["summary"] for row in reply["related"]) == SIDES


@pytest.mark.parametrize("path", ["/projects/1/", "/inbox/1/"])
def test_a_page_has_both_sides(me, path):
    assert sides_in(me.read(path)) == SIDES


def test_the_markdown_copy_has_both_sides(tmp_path):
    command("export-md", "--project", "Atlas", "--out", tmp_path / "atlas.md")

    assert sides_in((tmp_path / "atlas.md").read_text(encoding="utf-8")) == SIDES


def test_the_context_files_have_both_sides(tmp_path):
    written = context.write(tmp_path, Project.objects.get(name="Atlas"))

    assert sides_in("".join((tmp_path / name).read_text(encoding="utf-8") for name in written)) == SIDES
