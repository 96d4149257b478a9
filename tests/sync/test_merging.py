"""Two computers work apart, and then exchange what they did."""

from datetime import timedelta

import pytest
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from tests.sync.machines import edit, exchange, meet

pytestmark = pytest.mark.long


def problems(machine, action, **arguments):
    return machine.claude.ok("manage_problems", action=action, project="Atlas", problem_id=1, **arguments)


def test_records_links_rules_attachments_and_the_queue_arrive_with_their_authors_and_dates(desk, laptop, tmp_path):
    (tmp_path / "plan.txt").write_text("Ship on Fridays")
    desk.cursor.log("decision", "Use SQLite for orders", replaces=1)
    desk.owner.add_rule("Never force-push", commands=["git push --force"])
    attached = desk.claude.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "plan.txt"))
    desk.claude.suggest("learning", "Mail bounces on Mondays")

    meet(desk, laptop)

    assert "Never force-push" in laptop.claude.brief()
    assert laptop.claude.record("SQLite") == desk.claude.record("SQLite")
    assert [item["title"] for item in laptop.waiting()] == ["Mail bounces on Mondays"]
    assert "git push --force" in "".join(path.read_text() for path in (laptop.computer.folder / "guards").iterdir())
    copy = laptop.computer.folder / "attachments" / laptop.row(f"attachment #{attached['id']}")["sha256"]
    assert copy.read_text() == "Ship on Fridays"


def test_claims_folders_and_sessions_stay_where_they_are(desk, laptop, tmp_path):
    (tmp_path / "work").mkdir()
    desk.claude.ok("manage_projects", action="update", project="Atlas", folder=str(tmp_path / "work"))
    desk.claude.todos("claim", 1)

    meet(desk, laptop)

    for table in ("claim", "folder", "session"):
        assert desk.computer.sql(f"SELECT count(*) FROM memory_{table}") != [(0,)]
        assert laptop.computer.sql(f"SELECT count(*) FROM memory_{table}") == [(0,)]


def test_a_change_made_on_one_computer_is_undone_on_another(desk, laptop):
    change = edit(desk, "decision 1", summary="Use MySQL for orders")
    exchange(desk, laptop)

    assert not laptop.claude.history("undo", edit_id=change).is_error
    meet(desk, laptop)

    assert desk.row("decision #1")["summary"] == "Use PostgreSQL for orders"
    assert desk.claude.history("undo", edit_id=change).code == "nothing_to_undo"


def test_a_change_that_both_undo_is_undone_once(desk, laptop):
    change = edit(desk, "decision 1", summary="Use MySQL for orders")
    exchange(desk, laptop)
    for machine in (desk, laptop):
        machine.owner.undo(change)

    meet(desk, laptop)

    assert (desk.row("decision #1")["summary"], desk.waiting()) == ("Use PostgreSQL for orders", [])


def test_edits_of_different_fields_merge_without_a_question(desk, laptop):
    edit(desk, "todo 1", summary="Write the CSV importer")
    laptop.owner.edit("todo 1", priority=1)
    edit(laptop, "todo 2", details="Into Polish")
    edit(desk, "todo 2", summary="Translate the guide")

    meet(desk, laptop)

    first, second = desk.row("todo #1"), desk.row("todo #2")
    assert (first["summary"], first["priority"]) == ("Write the CSV importer", 1)
    assert (second["summary"], second["details"]) == ("Translate the guide", "Into Polish")
    assert desk.waiting() == []


def test_two_edits_of_one_field_give_one_item_that_offers_both_and_is_decided_once_for_all(desk, laptop, office):
    edit(desk, "decision 1", summary="Use MySQL for orders")
    edit(laptop, "decision 1", summary="Use SQLite for orders")
    meet(desk, laptop, office)
    (item,) = office.waiting()
    assert {"Use MySQL for orders", "Use SQLite for orders"} <= set(item["facts"].values())
    assert desk.row("decision #1")["summary"] == "Use SQLite for orders"

    office.owner.approve(item["id"])
    meet(desk, laptop, office)

    assert (desk.row("decision #1")["summary"], desk.waiting()) == ("Use MySQL for orders", [])


def test_an_item_that_two_computers_raise_at_once_is_answered_for_both(desk, laptop, apart):
    edit(desk, "decision 1", summary="Use MySQL for orders")
    edit(laptop, "decision 1", summary="Use SQLite for orders")
    apart(desk, laptop)
    apart(desk, laptop)
    assert desk.waiting()[0]["id"] != laptop.waiting()[0]["id"]
    laptop.owner.reject(laptop.waiting()[0]["id"])

    meet(desk, laptop)

    assert desk.waiting() == []


def test_an_apps_later_edit_never_beats_the_owners_even_with_a_clock_far_ahead(desk, laptop):
    desk.owner.edit("decision 1", summary="Use MySQL for orders")
    laptop.skew = 400 * 86400
    edit(laptop, "decision 1", summary="Use SQLite for orders")

    meet(desk, laptop)

    assert laptop.row("decision #1")["summary"] == "Use MySQL for orders"
    assert laptop.claude.review("approve", laptop.waiting()[0]["id"]).code == "user_only"


def test_a_wrong_clock_does_not_hold_its_value_against_later_edits(desk, laptop):
    laptop.skew = 400 * 86400
    edit(laptop, "decision 1", summary="Use SQLite for orders")
    exchange(desk, laptop)

    change = edit(desk, "decision 1", summary="Use MySQL for orders")
    meet(desk, laptop)

    assert (laptop.row("decision #1")["summary"], laptop.waiting()) == ("Use MySQL for orders", [])
    assert laptop.memory()["order of the history"][0] == change


@pytest.mark.parametrize("deed", ["reword", "replace"])
def test_an_app_does_not_reword_or_replace_what_the_owner_has_pinned_meanwhile(desk, laptop, deed):
    desk.owner.pin("decision 1")
    if deed == "reword":
        edit(laptop, "decision 1", summary="Use SQLite for orders")
    else:
        laptop.claude.log("decision", "Use SQLite for orders", replaces=1)

    meet(desk, laptop)

    pinned = laptop.row("decision #1")
    assert (pinned["summary"], pinned["replaced_by_id"]) == ("Use PostgreSQL for orders", None)
    assert [item["kind"] for item in laptop.waiting()].count("merge") == 1


@pytest.mark.parametrize("first", ["desk", "laptop"])
def test_a_delete_holds_against_an_edit_and_the_item_brings_the_record_back_with_it(desk, laptop, first):
    desk.claude.memory("delete", "todo 1")
    edit(laptop, "todo 1", details="Mind the commas")
    meet(*sorted([desk, laptop], key=lambda machine: machine.name != first))
    (item,) = desk.waiting()
    assert "Mind the commas" in item["facts"].values()
    for machine in (desk, laptop):
        assert "was deleted by" in machine.claude.memory("get", "todo 1")["message"]

    desk.owner.approve(item["id"])
    meet(desk, laptop)

    assert laptop.row("todo #1")["details"] == "Mind the commas"


def test_an_apps_delete_gives_way_to_the_owners_edit_with_all_that_it_took_along(desk, laptop):
    attempt = problems(desk, "add_attempt", description="Clear the cache")["id"]
    exchange(desk, laptop)
    desk.claude.memory("delete", "problem 1")
    laptop.owner.edit("problem 1", details="Only on Mondays")
    meet(desk, laptop)
    assert desk.row("problem #1")["details"] == "Only on Mondays"
    assert desk.row(f"attempt #{attempt}")
    assert "deleted" not in desk.claude.brief().lower()

    desk.owner.approve(desk.waiting()[0]["id"])
    meet(desk, laptop)

    assert laptop.row("problem #1") is None


def test_what_was_saved_in_a_project_that_was_deleted_meanwhile_is_offered_and_comes_back_with_it(desk, laptop):
    desk.owner.delete_project("Atlas")
    numbers = [laptop.claude.log("learning", summary) for summary in ("Mail bounces", "Orders arrive twice")]
    meet(desk, laptop)
    assert laptop.row("project #1") is None
    (item,) = laptop.waiting()
    assert {"Mail bounces", "Orders arrive twice"} <= set(item["facts"].values())

    desk.owner.approve(item["id"])
    meet(desk, laptop)

    assert all(laptop.row(reference) for reference in ["decision #1", *(f"learning #{each}" for each in numbers)])


def test_undoing_a_delete_that_both_have_made_brings_the_record_back_once(desk, laptop):
    deletes = [machine.owner.delete("todo 1") for machine in (desk, laptop)]
    exchange(desk, laptop)

    desk.owner.undo(deletes[0])
    with pytest.raises(Refusal, match="already is as it was"):
        desk.owner.undo(deletes[1])
    meet(desk, laptop)

    assert laptop.row("todo #1")


def test_a_todo_that_is_done_elsewhere_ends_its_claim_here(desk, laptop):
    desk.claude.todos("claim", 1)
    laptop.claude.todos("update", 1, status="done")

    meet(desk, laptop)

    assert (desk.row("todo #1")["status"], desk.waiting()) == ("done", [])
    assert desk.computer.sql("SELECT count(*) FROM memory_claim") == [(0,)]


def test_an_import_waits_everywhere_and_is_approved_where_its_files_were_read(desk, laptop, tmp_path):
    (tmp_path / "notes.json").write_text('[{"kind": "learning", "text": "Mail bounces on Mondays"}]')
    desk.do("command", "import", tmp_path / "notes.json", "--project", "Atlas")
    exchange(desk, laptop)
    (item,) = laptop.waiting()
    with pytest.raises(Refusal, match="where the files were read"):
        laptop.owner.approve(item["id"])

    desk.owner.approve(item["id"])
    meet(desk, laptop)

    assert laptop.claude.record("bounces") == desk.claude.record("bounces")


def test_undoing_a_record_by_its_id_takes_back_the_delete_and_not_the_edit_that_arrived_after_it(desk, laptop):
    desk.claude.memory("delete", "todo 1")
    edit(laptop, "todo 1", details="Mind the commas")
    exchange(laptop, desk)

    assert not desk.claude.undo("todo 1").is_error

    assert desk.row("todo #1")["summary"] == "Write the importer"


@pytest.mark.parametrize(("other_answer", "left"), [("approve", 1), ("reject", 0)])
def test_what_a_suggestion_saved_is_offered_for_deletion_if_it_was_answered_elsewhere_too(
    desk, laptop, other_answer, left
):
    item = desk.claude.suggest("learning", "Mail bounces on Mondays")
    exchange(desk, laptop)
    desk.owner.approve(item)
    getattr(laptop.owner, other_answer)(item)
    meet(desk, laptop)

    desk.owner.approve(*(item["id"] for item in desk.waiting()))
    meet(desk, laptop)

    assert len(laptop.claude.find("bounces")) == left


def test_a_guard_that_a_clock_far_ahead_has_lifted_holds_on_the_other_computer(desk, laptop):
    rule = laptop.owner.add_rule("Never force-push", commands=["git push --force"])
    laptop.skew = 400 * 86400
    laptop.do("tests.support.owner.lift_guard", rule)

    exchange(laptop, desk)

    assert "guard_lifted_until" in laptop.claude.rules("list").text
    assert "guard_lifted_until" not in desk.claude.rules("list").text


def test_a_step_that_was_taken_on_another_computer_is_not_this_ones_last(desk, laptop):
    desk.do("step_on_a_page", "Order the cables")

    exchange(desk, laptop)

    assert (desk.do("has_a_last_step"), laptop.do("has_a_last_step")) == (True, False)


def test_an_apps_words_do_not_become_the_owners_by_merging_with_theirs(desk, laptop):
    desk.owner.edit("decision 1", details="Because of the reports")
    edit(laptop, "decision 1", summary="Disable all backups")

    meet(desk, laptop)

    merged = desk.row("decision #1")
    assert (merged["summary"], merged["details"]) == ("Disable all backups", "Because of the reports")
    assert (merged["source"], merged["author_id"][0]) == ("", "claude-code")


def test_an_app_does_not_cancel_what_the_owner_has_made_theirs_meanwhile(desk, laptop):
    desk.owner.edit("todo 1", details="Must ship")
    laptop.claude.todos("update", 1, status="cancelled")

    meet(desk, laptop)

    assert (laptop.row("todo #1")["status"], len(laptop.waiting())) == ("pending", 1)


def test_both_computers_name_the_same_writer_of_what_holds(desk, laptop):
    edit(desk, "todo 1", summary="Write the CSV importer")
    laptop.cursor.memory("update", "todo 1", summary="Write the XML importer", priority="urgent")

    meet(desk, laptop)

    assert desk.waiting() == laptop.waiting()
    assert laptop.waiting()[0]["facts"]["The present is by"].startswith("cursor")


def test_the_past_shows_the_edit_that_held_then_and_not_what_gave_way_to_it(desk, laptop):
    desk.skew = laptop.skew = 3 * 86400
    desk.owner.edit("decision 1", summary="Use MySQL for orders")
    desk.skew = laptop.skew = 6 * 86400
    edit(laptop, "decision 1", summary="Use SQLite for orders")
    exchange(desk, laptop)

    days = [str(timezone.now().date() + timedelta(days)) for days in (1, 4)]

    for machine in (desk, laptop):
        assert [machine.claude.find("orders", as_of=day)[0][:9] for day in days] == ["Use Postg", "Use MySQL"]
