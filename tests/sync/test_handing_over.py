"""Two people work at random on one project, and hand each other its export now and then."""

import random

import pytest

from tests.importing.carrying import carry, contents

ABOUT_OTHER_PROJECTS = ["create_project", "rename_project", "owner_deletes_project", "owner_moves"]


def hand_over(source, target):
    return carry(source, target, "--project", "Atlas")


def hand_over_until_nothing_is_new(mine, theirs):
    for _ in range(6):
        said = hand_over(mine, theirs), hand_over(theirs, mine)
        if all("Nothing in it is new" in text for text in said):
            return
    raise AssertionError("They go on finding something new.")


def without_claims(machine):
    return {name: row for name, row in contents(machine, "Atlas").items() if row["type"] != "claim"}


@pytest.mark.slow
def test_both_end_up_with_the_same_project(new_machine):
    chance = random.Random(1)
    mine, theirs = pair = [new_machine("mine"), new_machine("theirs")]
    mine.claude.create_project("Atlas")
    hand_over(mine, theirs)
    for step in range(200):
        if chance.random() < 0.07:
            hand_over(*chance.sample(pair, 2))
        else:
            chance.choice(pair).do("tests.sync.random_work.step", chance.random(), f"word{step}x", ABOUT_OTHER_PROJECTS)
    apart = without_claims(mine), without_claims(theirs)

    hand_over_until_nothing_is_new(mine, theirs)

    assert apart[0] != apart[1]
    assert without_claims(mine) == without_claims(theirs)
    assert mine.memory()["faults"] == theirs.memory()["faults"] == []
