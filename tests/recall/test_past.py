"""`as_of` shows what was known and current then."""

from datetime import UTC, datetime

import pytest
import time_machine

from identity import signin
from memory.models import Change
from tests.pages.conftest import signed_in
from tests.support import owner

pytestmark = pytest.mark.both_engines


def on(day):
    return time_machine.travel(datetime(2030, 5, day, 12, tzinfo=UTC))


@pytest.fixture
def story(connect):
    """Begun on the 1st, all changed on the 10th, and partly put back on the 20th."""
    with on(1):
        app = connect("claude-code")
        app.create_project("Atlas", description="A mesh VPN")
        owner.add_rule("Never push to main")
        app.log("decision", "Use Postgres for the job queue")
        app.log("learning", "The queue drains at midnight", component="Jobs")
        app.log("learning", "Zebras break the queue")
        app.log("change", "Added the queue")
        app.log("todo", "Tune the queue")
        app.log("problem", "The queue stalls")
        app.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway through")
    with on(10):
        app.log("decision", "Use Redis for the job queue", replaces=1)
        app.memory("update", "learning 1", summary="The queue drains at noon")
        app.memory("delete", "learning 2")
        app.todos("update", 1, status="done")
        app.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Add an index")
        app.ok("manage_handoffs", action="pickup", project="Atlas", handoff_id=1)
        app.ok("manage_projects", action="update", project="Atlas", description="A job runner")
        owner.add_rule("Never skip the tests")
    with on(20):
        app.undo("learning 2")
        yield app


@pytest.mark.long
def test_the_brief_shows_what_was_current_then_under_todays_rules(story):
    early, late = story.brief(as_of="2030-05-05"), story.brief(as_of="2030-05-15")

    then = [
        "Use Postgres",
        "at midnight",
        "Zebras",
        "Tune the queue",
        "The queue stalls",
        "Halfway through",
        "mesh VPN",
    ]
    since = ["Use Redis", "at noon", "job runner"]
    assert [words for words in then + since if words in early] == then
    assert [words for words in then + since if words in late] == since
    assert "as of 2030-05-05 23:59:59" in early
    assert (early.count("Never push to main"), early.count("Never skip the tests")) == (2, 1)
    assert "Added the queue" in early
    assert "No records" in story.brief(as_of="2030-04-30")
    assert "Zebras" in story.brief(as_of="2030-05-20")


@pytest.mark.long
def test_search_finds_the_words_and_the_standing_of_then(story):
    def found(query, day, **more):
        rows = story.ok("search", query=query, as_of=f"2030-05-{day:02}", **more)["results"]
        return [(row["summary"], row.get("status")) for row in rows]

    assert found("postgres redis", 5) == found("D1", 5) == [("Use Postgres for the job queue", None)]
    assert found("postgres", 15) == [("Use Postgres for the job queue", "superseded")]
    assert (len(found("midnight", 5)), found("noon", 5), found("midnight", 15)) == (1, [], [])
    assert (len(found("zebras", 5)), found("zebras", 15), len(found("zebras", 25))) == (1, [], 1)
    assert (found("index", 5), found("index", 15)) == ([], [("The queue stalls", "solved")])
    assert found("queue", 5, content_types=["todo"]) == [("Tune the queue", "pending")]
    assert (len(found(None, 5)), len(found("queue", 5)), found("D2", 5)) == (6, 6, [])


def test_an_answer_and_a_focus_go_back_too(story):
    answer = story.ok("search", query="What runs the job queue?", answer=True, as_of="2030-05-05")["answer"]

    assert ("Postgres" in answer, "Redis" in answer) == (True, False)
    assert "your focus:\n- 2030-05-01 #1 | Use Postgres" in story.brief(as_of="2030-05-05", focus="postgres")


@pytest.mark.long
def test_a_deleted_and_restored_project_keeps_its_past_and_a_stranger_sees_none_of_it(story, connect_as):
    story.ok("manage_projects", action="create", name="Borealis")
    owner.delete_project("Atlas")
    assert story.find("queue", as_of="2030-05-05") == []
    owner.undo(Change.objects.get(event="deleted", record_type="project"))

    assert len(story.find("queue", as_of="2030-05-05")) == 6
    assert connect_as(projects=frozenset()).find("queue", as_of="2030-05-05") == []


@pytest.mark.parametrize("text", ["yesterday", "01/02/2030", "2030-13-01", "0001-01-01"])
def test_a_date_that_cannot_be_read_is_refused(claude, text):
    assert (
        claude.call("search", as_of=text).code
        == claude.call("start_here", project="Atlas", as_of=text).code
        == "bad_time"
    )


@pytest.mark.long
def test_the_project_page_has_a_date_picker(story):
    me = signed_in(signin.make_link(for_terminal=True))
    assert 'type="date" name="as_of"' in me.get("/projects/1/").text

    page = me.read("/projects/1/", as_of="2030-05-05")

    assert all(words in page for words in ("Use Postgres", "Zebras", "Tune the queue", "Halfway through", "Never push"))
    assert not any(words in page for words in ("Use Redis", "Never skip"))
    assert "Write a date like" in me.read("/projects/1/", as_of="9999-12-31")
