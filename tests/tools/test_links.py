import pytest

from memory.models import Project
from tests.support.tables import journaled

ALERT = "Shared components changed since you last looked"


@pytest.fixture
def shared(claude):
    """Borealis and Cassiopeia use the Wire Protocol of Atlas."""
    claude.ok("manage_projects", action="add_component", project="Atlas", name="Wire Protocol")
    for name in ("Borealis", "Cassiopeia"):
        claude.create_project(name)
        assert not claude.links("add", name, target_project="Atlas", target_component="wire protocol").is_error


def change(app, summary, project="Atlas", kind="change"):
    return app.ok("log_work", project=project, kind=kind, summary=summary, component="Wire Protocol")


def test_a_change_to_a_shared_component_alerts_each_linked_project_once_and_gives_it_a_todo(claude, cursor, shared):
    cursor.brief("Borealis")

    reply = change(claude, "Frames now carry a version")

    assert reply["alerted_projects"] == [{"project": "Borealis", "todo_id": 1}, {"project": "Cassiopeia", "todo_id": 2}]
    first, second = cursor.brief("Borealis"), cursor.brief("Borealis")
    assert f"{ALERT}:\n- change #1 | Wire Protocol, in Atlas: Frames now carry a version" in first
    assert ALERT not in second
    assert "#1 | Check what change #1 to the shared Wire Protocol" in second
    assert "- link #1 | Borealis uses Wire Protocol of Atlas" in second
    assert ALERT in cursor.brief("Cassiopeia")
    assert ALERT not in cursor.brief("Atlas")


def test_an_apps_first_visit_shows_the_later_changes_too(claude, cursor, shared):
    for summary in ("A typo", "The port moved"):
        change(claude, summary)

    assert "The port moved" in cursor.brief("Borealis")


@pytest.mark.both_engines
def test_one_todo_covers_further_changes_until_it_is_closed_and_the_alert_was_seen(claude, cursor, shared):
    def new_todo(summary):
        return "todo_id" in change(claude, summary)["alerted_projects"][0]

    assert new_todo("First")
    cursor.brief("Borealis")
    assert not new_todo("While the todo is open")
    cursor.todos("update", 1, "Borealis", status="done")
    assert not new_todo("While that alert is unseen")
    cursor.brief("Borealis")
    assert new_todo("After both")


def test_a_project_logs_on_the_component_that_it_shares_and_its_owner_is_told(claude, shared):
    reply = change(claude, "Drop version 1", "Borealis", "decision")

    assert reply["receipt"]["saved"][0] == "decision #1"
    assert [alert["project"] for alert in reply["alerted_projects"]] == ["Atlas", "Cassiopeia"]
    assert claude.ok("manage_projects", action="list_components", project="Borealis")["total"] == 0


def test_a_learning_or_a_removed_link_alerts_nobody(claude, shared):
    assert "alerted_projects" not in change(claude, "It is little-endian", kind="learning").data

    claude.links("remove", "Borealis", target_project="Atlas", target_component="Wire Protocol")

    assert change(claude, "Quietly")["alerted_projects"] == [{"project": "Cassiopeia", "todo_id": 1}]


@pytest.mark.both_engines
def test_a_limited_sign_in_alerts_projects_that_it_cannot_see_without_learning_of_them(claude, connect_as, shared):
    guest = connect_as(projects=frozenset([Project.objects.get(name="Atlas").uuid]))

    replies = [change(guest, "From outside"), guest.links("list"), guest.history("who", project=None)]
    replies += [guest.ok("start_here", project="Atlas"), guest.history("list", "change 1"), guest.history("list")]
    replies += [guest.memory("get", "todo 1"), guest.links("remove", link_id=1), guest.history("list", "todo 1")]

    assert [reply.text for reply in replies if "Borealis" in reply.text] == []
    assert ALERT in claude.brief("Borealis")


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://github.com/o/r/issues/7", "github"),
        ("https://linear.app/t/issue/T-7", "linear"),
        ("http://github.com.example.test/x", "other"),
    ],
)
def test_a_url_is_attached_to_a_record(claude, url, kind):
    claude.log("todo", "Fix login")

    link = claude.links("add", item_type="todo", item_id=1, url=url, note="The report")["link"]

    assert link["from"] == {"type": "todo", "id": 1, "project": "Atlas", "label": "Fix login"}
    assert (link["link_type"], link["to"], link["note"]) == (
        "url",
        {"type": "url", "url": url, "kind": kind},
        "The report",
    )
    assert claude.todos("next")["next"][0]["urls"] == [url]


@pytest.mark.both_engines
def test_links_are_listed_both_ways_added_once_and_kept_when_removed(claude, cursor, shared):
    again = cursor.links("add", "Borealis", target_project="Atlas", target_component="Wire Protocol")
    assert (again["existing"], again["link"]["id"]) == (True, 1)
    assert [link["id"] for link in claude.links("list")["links"]] == [2, 1]
    assert claude.links("list", component="Wire Protocol", link_type="part_of")["count"] == 0

    assert claude.links("remove", link_id=1)["link"]["removed_at"]
    assert cursor.links("remove", link_id=1)["already_removed"]

    assert claude.links("list", "Borealis")["count"] == 0
    assert claude.links("list", "Borealis", include_removed=True)["count"] == 1


def test_a_supersedes_link_replaces_a_decision_and_removing_it_brings_that_back(claude):
    for summary in ("Use Postgres", "Use Redis"):
        claude.log("decision", summary)

    claude.links("add", link_type="supersedes", item_id=2, target_id=1)
    assert "Postgres" not in claude.brief()
    assert claude.links("add", link_type="supersedes", item_id=1, target_id=2).code == "cycle"

    claude.links("remove", link_id=1)
    assert "Postgres" in claude.brief()
    claude.undo("link 1")
    assert claude.record("D1")["replaced_by"] == 2
    claude.memory("delete", "link 1")
    assert "replaced_by" not in claude.record("D1")


TODO = {"item_type": "todo", "item_id": 1}


@pytest.mark.parametrize(
    ("action", "arguments", "code"),
    [
        ("add", {}, "target_required"),
        ("add", {"link_type": "likes", "target_project": "Borealis"}, "bad_link_type"),
        ("add", {"link_type": "supersedes", **TODO, "target_project": "Borealis"}, "bad_link_type"),
        ("add", {"link_type": "uses", "url": "https://example.test"}, "bad_link_type"),
        ("add", {"link_type": "url"}, "url_required"),
        *(
            ("add", {"url": url}, "bad_url")
            for url in ("javascript:alert(1)", "https://me@example.test", "http://[", "a b")
        ),
        ("add", {"url": "https://example.test/" + "x" * 500}, "too_long"),
        ("add", {"target_project": "Atlas"}, "self_link"),
        ("add", {"target_project": "Draco"}, "project_not_found"),
        ("add", {"target_project": "Borealis", "target_component": "Nothing"}, "component_not_found"),
        ("add", {"item_type": "todo", "target_project": "Borealis"}, "id_required"),
        ("add", {"item_id": 1, "target_project": "Borealis"}, "record_required"),
        ("add", {"project": "Borealis", **TODO, "url": "https://example.test"}, "project_mismatch"),
        ("remove", {"link_id": 99}, "link_not_found"),
        ("remove", {"url": "https://example.test"}, "link_not_found"),
        ("remove", {"target_project": "Borealis"}, "ambiguous"),
        ("remove", {"project": "Borealis", "link_id": 2}, "project_mismatch"),
    ],
)
@pytest.mark.long
def test_bad_input_gets_its_own_code_and_changes_nothing(claude, shared, action, arguments, code):
    claude.log("todo", "Fix login")
    for link_type in ("uses", "depends_on"):
        claude.links("add", link_type=link_type, target_project="Borealis")
    before = journaled()

    assert claude.links(action, **arguments).code == code
    assert journaled() == before
