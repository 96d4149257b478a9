"""A merge keeps the rules that writes keep."""

import pytest
from django.db.models import UniqueConstraint

from memory.models import Record, journaled_models
from review.merging.uniqueness import PLACES
from tests.sync.machines import meet

pytestmark = pytest.mark.long


def problems(machine, action, **arguments):
    return machine.claude.ok("manage_problems", action=action, project="Atlas", problem_id=1, **arguments)


def test_two_halves_of_a_cycle_leave_one_link_and_a_question(desk, laptop):
    desk.claude.todos("block", 1, blocked_by=[2])
    laptop.claude.todos("block", 2, blocked_by=[1])

    meet(desk, laptop)

    links = [row for name, row in desk.memory()["rows"].items() if name.startswith("link") and not row["removed_at"]]
    assert (len(links), len(desk.waiting())) == (1, 1)


def test_two_decisions_that_replace_each_other_leave_one_current(desk, laptop):
    desk.claude.links("add", link_type="supersedes", item_id=1, target_id=2)
    laptop.claude.links("add", link_type="supersedes", item_id=2, target_id=1)

    meet(desk, laptop)

    assert [desk.row(f"decision #{number}")["replaced_by_id"] for number in (1, 2)].count(None) == 1


def test_a_decision_that_is_replaced_twice_has_one_successor_and_the_owner_can_choose_the_other(desk, laptop):
    first = desk.claude.log("decision", "Orders go to a ledger", replaces=1)
    second = laptop.claude.log("decision", "Orders go to a warehouse", replaces=1)
    meet(desk, laptop)
    assert desk.row("decision #1")["replaced_by_id"] == desk.row(f"decision #{second}")["id"]

    desk.owner.approve(*(item["id"] for item in desk.waiting()))
    meet(desk, laptop)

    assert laptop.row("decision #1")["replaced_by_id"] == laptop.row(f"decision #{first}")["id"]


def test_a_solved_problem_is_solved_though_an_attempt_was_made_later_elsewhere(desk, laptop):
    problems(desk, "solve", summary="Raise the timeout")
    problems(laptop, "add_attempt", description="Clear the cache")

    meet(desk, laptop)

    assert (laptop.row("problem #1")["status"], laptop.waiting()) == ("solved", [])


def test_of_two_solutions_one_stands_and_the_other_is_offered(desk, laptop):
    standing = problems(desk, "solve", summary="Raise the timeout")["receipt"]["saved"][0]
    problems(laptop, "solve", summary="Pin the compiler")
    meet(desk, laptop)

    desk.owner.approve(*(item["id"] for item in desk.waiting()))
    meet(desk, laptop)

    assert laptop.row(standing)["summary"] == "Pin the compiler"


def test_two_new_projects_of_one_name_both_stay_under_different_names(desk, laptop):
    for machine in (desk, laptop):
        machine.claude.create_project("Borealis")
        machine.claude.log("todo", f"Begun on the {machine}", "Borealis")

    meet(desk, laptop)

    assert "Begun on the desk" in laptop.claude.brief("Borealis")
    assert "Begun on the laptop" in desk.claude.brief("Borealis (2)")


def test_a_component_that_both_have_made_by_naming_it_is_one(desk, laptop):
    for machine in (desk, laptop):
        machine.claude.log("learning", f"Found on the {machine}", component="Billing")

    meet(desk, laptop)

    assert [row["component"] for row in desk.claude.ok("search", query="Found")["results"]] == ["Billing"] * 2
    assert desk.waiting() == []


def test_rules_that_only_fit_apart_leave_the_newest_out_of_force_with_a_question(desk, laptop):
    for machine in (desk, laptop):
        for number in range(4):
            machine.owner.add_rule(f"Never {number} on the {machine}, " + "never " * 42)

    meet(desk, laptop)

    (item,) = desk.waiting()
    assert "Never 3 on the laptop" in str(item["facts"])


def test_pins_that_only_fit_apart_leave_five_and_a_question(desk, laptop):
    for machine in (desk, laptop):
        for number in range(3):
            machine.owner.pin(f"learning {machine.owner.log('learning', f'Fact {number} of the {machine}')}")

    meet(desk, laptop)

    assert sum(bool(row.get("pinned_at")) for row in desk.memory()["rows"].values()) == 5
    assert len(desk.waiting()) == 1


def test_every_unique_constraint_has_a_way_to_give_in_a_merge():
    known = {(place.model, frozenset(name.removesuffix("_id") for name in place.fields)) for place in PLACES}
    constraints = {
        (model, frozenset(fields))
        for model in journaled_models()
        for fields in [
            *(each.fields for each in model._meta.constraints if isinstance(each, UniqueConstraint)),
            *(
                [field.name]
                for field in model._meta.concrete_fields
                if field.unique and field.name not in ("id", "uuid")
            ),
        ]
    }

    # Records' numbers are kept apart before a merge, by the seats.
    assert constraints - known == {(Record, frozenset({"kind", "number"}))}
