import pytest
import time_machine

from tests.support import owner
from tests.support.tables import counting_queries


@pytest.mark.both_engines
def test_list_shows_each_edit_with_old_and_new_values_and_what_undid_it(claude, cursor):
    claude.log("todo", "Ship")
    claude.log("learning", "Unrelated")
    edit = cursor.memory("update", "todo 1", priority="critical", component="Release", model="m-1")["receipt"]["change"]
    cursor.undo("todo 1")
    claude.links("add", item_type="todo", item_id=1, url="https://example.test")

    link, undo, edited, created = claude.history("list", "todo 1")["history"]

    assert (link["record_type"], created["changes"]) == ("link", {"created": True})
    assert edited["changes"]["priority"] == {"old": "normal", "new": "critical"}
    assert [edited[key] for key in ("edit_id", "app", "model", "machine")] == [edit, "cursor", "m-1", "laptop"]
    assert (undo["undo_of"], edited["undone_at"]) == (edit, undo["at"])
    assert claude.history("list", "learning ")["total"] == 1
    assert claude.history("list", limit=2)["next_page"].endswith("offset=2)")


def test_who_names_every_kind_of_deed(claude, cursor):
    claude.log("todo", "Fix login")
    for action in ("claim", "renew", "release", "claim", "handoff"):
        cursor.todos(action, 1)
    claude.ok("manage_handoffs", action="pickup", project="Atlas", handoff_id=1)
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Here")
    for action in ("add", "remove"):
        claude.links(action, url="https://example.test")
    claude.todos("update", 1, status="done")
    claude.undo("todo 1")

    rows = claude.history("who")["rows"][::-1]

    assert [row["event"] for row in rows] == [
        *("created", "created", "todo_claim", "todo_renew", "todo_release", "todo_claim", "todo_handoff"),
        *("handoff_picked_up", "handoff_left", "link_added", "link_removed", "edit", "undo"),
    ]
    assert {key: rows[2][key] for key in ("app", "machine", "identity", "project", "what", "session")} == {
        "app": "cursor",
        "machine": "laptop",
        "identity": "self-reported",
        "project": "Atlas",
        "what": "claimed todo #1: Fix login",
        "session": 2,
    }
    assert ["undo" in row for row in rows[-3:]] == [True, False, True]
    assert not claude.call("manage_history", action="undo", project="Atlas", **rows[-3]["undo"]).is_error


@pytest.fixture
def three_days(claude, connect, connect_as, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    claude.create_project("Borealis")
    apps = [claude, connect("Éditeur", workspace="Büro", model="gpt-x"), connect_as(app="grok", sign_in="work-key")]
    for app, project, moment in zip(
        apps, ["Atlas", "Atlas", "Borealis"], ["01 14:59:59", "01 15:00:00", "03 03:30:20"], strict=True
    ):
        with time_machine.travel(f"2031-03-{moment} +0000", tick=False):
            app.log("todo", f"At {moment}", project)


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("filters", "todos"),
    [
        ({}, [3, 2, 1]),
        ({"project": "Atlas"}, [2, 1]),
        ({"by_app": "éDIT"}, [2]),
        ({"by_app": "WORK-"}, [3]),
        ({"by_model": "GPT"}, [2]),
        ({"by_machine": "BÜRO"}, [2]),
        ({"by_app": "claude", "by_model": "gpt"}, []),
        ({"by_app": "%"}, []),
        ({"since": "2031-03-02"}, [3, 2]),
        ({"until": "2031-03-01"}, [1]),
        ({"since": "2031-03-02 00:00:01", "until": "2031-03-03 12:30"}, [3]),
        ({"until": "2031-03-03 12:30:19"}, [2, 1]),
        ({"since": "2031-03-01T15:00:00Z"}, [3, 2]),
    ],
)
@pytest.mark.long
def test_who_filters_by_app_model_machine_project_and_local_time(claude, three_days, filters, todos):
    rows = claude.history("who", **{"project": None} | filters)["rows"]

    assert [row["record_id"] for row in rows if row["record_type"] == "todo"] == todos


def test_who_shows_local_times_in_pages(claude, three_days):
    reply = claude.history("who", project=None, limit=2, page=2)

    assert [reply[key] for key in ("total", "page", "per_page", "pages")] == [5, 2, 2, 3]
    assert reply["rows"][0]["at"] == "2031-03-01 23:59:59"
    assert "Asia/Tokyo" in reply["note"]


@pytest.mark.parametrize("text", ["yesterday", "03/01/2031", "2031-02-30", "0001-01-01", "9999-12-31"])
def test_a_time_that_cannot_be_read_is_refused(claude, text):
    assert claude.history("who", until=text).code == "bad_time"


@pytest.mark.both_engines
@pytest.mark.long
def test_long_histories_fit_and_cost_no_more_queries(claude):
    def queries():
        with counting_queries() as counted:
            replies = [claude.history(*call, limit=100) for call in [("list",), ("who",), ("list", "todo 1")]]
        assert max(len(reply.text.encode()) for reply in replies) <= 18_000
        return len([statement for statement in counted if not statement.startswith("PRAGMA")])

    def edit(rounds):
        for n in rounds:
            claude.memory(
                "update", "todo 1", summary=f"{n}" + "🚀" * 1900, details=f"{n}" + "🚀" * 900, component=f"C{n}"
            )
            claude.links("add", item_type="todo", item_id=1, url=f"https://example.test/{n}")

    claude.log("todo", "Ship")
    edit(range(2))
    few = queries()
    edit(range(2, 14))

    assert queries() == few


@pytest.mark.both_engines
def test_a_records_history_has_its_conflicts_also_once_the_other_side_is_deleted(claude):
    def conflicts(reference):
        rows = claude.history("list", reference)["history"]
        return [(row.get("between"), row["changes"]) for row in rows if row["record_type"] == "conflict"]

    for summary in ("Use Postgres for the job queue", "Use Redis for the job queue", "Ship weekly"):
        claude.log("decision", summary)
    owner.reject(1)

    assert (conflicts("decision 1"), conflicts("decision 3")) == (conflicts("decision 2"), [])
    assert conflicts("decision 1") == [
        ("D2 vs D1", {"status": {"old": "open", "new": "compatible"}}),
        ("D2 vs D1", {"created": True}),
    ]
    for side in ("decision 2", "decision 1"):
        claude.memory("delete", side)
        assert [between for between, _ in conflicts("decision 1")] == ["D2 vs D1"] * 3
