"""A commit's record follows the commit when that is amended, by git capture and by `flowstate learn`."""

import pytest

from memory.models import Record
from tests.importing.test_formats import TOKEN
from tests.support import git, owner
from tests.support.imports import approve_imports, command
from tests.support.learning import learn, tied_repository
from tests.support.tables import everything

SUBJECT, WHY = "Drop the cache", "It served stale tiles to all."


@pytest.fixture
def repository(claude, tmp_path):
    return tied_repository(claude, tmp_path)


@pytest.fixture
def capture(repository):
    command("git-capture", "enable", "--project", "Atlas")
    return lambda: command("git-capture", "run").out


@pytest.fixture(params=["capture", "learn"])
def take(request, repository):
    return request.getfixturevalue("capture") if request.param == "capture" else learn


def amend(folder, *messages):
    git.git(folder, "commit", "--quiet", "--amend", *(f"--message={each}" for each in messages))


def stored():
    return list(Record.objects.order_by("pk").values_list("summary", "details"))


@pytest.mark.both_engines
def test_an_added_body_arrives(repository, take):
    git.commit_as(repository, SUBJECT)
    take()
    amend(repository, SUBJECT, WHY)

    take()

    assert stored() == [(SUBJECT, WHY)]


def test_a_removed_body_goes_even_if_only_noise_is_left(repository, take):
    git.commit_as(repository, f"wip\n\n{WHY}")
    take()
    amend(repository, "wip")

    take()

    assert stored() == [("wip", "")]


def test_an_added_file_arrives(claude, repository, take):
    git.commit_as(repository, SUBJECT)
    take()
    (repository / "cache.py").touch()
    git.git(repository, "add", ".")
    amend(repository, SUBJECT)

    take()

    assert claude.find("", files=["cache.py"]) == [SUBJECT]


def test_noise_that_gets_a_real_body_comes_in(repository, capture, take):
    git.commit_as(repository, "wip")
    capture()
    amend(repository, "wip", WHY)

    take()

    assert stored() == [("wip", WHY)]


def test_a_record_that_an_app_has_edited_stays_as_it_is(claude, repository, take):
    git.commit_as(repository, SUBJECT)
    take()
    claude.memory("update", "change 1", details="For now.")
    amend(repository, SUBJECT, WHY)

    take()

    assert stored() == [(SUBJECT, "For now.")]


def test_a_deleted_record_does_not_come_back(claude, repository, take):
    git.commit_as(repository, SUBJECT)
    take()
    claude.memory("delete", "change 1")
    amend(repository, SUBJECT, WHY)

    take()

    assert stored() == []


def test_another_commit_of_the_same_second_and_subject_is_no_amend(repository, take):
    for body in (WHY, "The same, for the legend."):
        git.commit_as(repository, f"{SUBJECT}\n\n{body}", GIT_AUTHOR_DATE="2026-01-05T10:00:00Z")
        take()

    assert stored() == [(SUBJECT, WHY)]


@pytest.mark.long
def test_erasing_the_record_takes_the_amended_body_too(claude, repository, take):
    git.commit_as(repository, SUBJECT)
    take()
    amend(repository, SUBJECT, "It held the zebrafish.")
    take()
    assert "zebrafish" in str(everything())
    claude.memory("delete", "change 1")

    owner.run("erase", "change:1", typing=["y"])
    take()

    assert "zebrafish" not in str(everything())


def test_capture_updates_a_commit_that_was_learned_before_it_was_on(repository):
    git.commit_as(repository, SUBJECT)
    learn()
    command("git-capture", "enable", "--project", "Atlas")
    amend(repository, SUBJECT, WHY)

    assert command("git-capture", "run").out == "Atlas: 0 commits captured, 1 updated.\n"
    assert stored() == [(SUBJECT, WHY)]


def test_a_pause_holds_the_update_back(repository, capture):
    git.commit_as(repository, SUBJECT)
    capture()
    amend(repository, SUBJECT, WHY)
    command("apps", "pause", "git-capture")

    with pytest.raises(SystemExit):
        capture()

    assert stored() == [(SUBJECT, "")]


def test_the_review_mode_holds_the_newest_body_as_one_edit(claude, repository, capture):
    git.commit_as(repository, SUBJECT)
    capture()
    claude.review("set_mode", mode="types", kinds=["change"])
    for body in ("It was slow.", WHY):
        amend(repository, SUBJECT, body)
        capture()
    assert stored() == [(SUBJECT, "")]

    (item,) = owner.waiting()
    owner.approve(item)

    assert stored() == [(SUBJECT, WHY)]


def test_a_commit_that_is_amended_while_it_is_held_waits_in_its_new_form(claude, repository, capture):
    claude.review("set_mode", mode="types", kinds=["change"])
    git.commit_as(repository, SUBJECT)
    capture()
    amend(repository, SUBJECT, WHY)
    capture()

    (item,) = owner.waiting()
    owner.approve(item)

    assert stored() == [(SUBJECT, WHY)]


def test_learn_counts_an_update_and_queues_it_once(repository):
    git.commit_as(repository, SUBJECT)
    learn()
    amend(repository, SUBJECT, WHY)

    first, second = (command("learn", "--project", "Atlas").out for _ in range(2))

    assert ": 1 updated commit.\n" in first
    assert "Waiting in import #2: 1 record." in second
    assert (owner.waiting(), stored()) == ([2], [(SUBJECT, "")])


def test_an_edit_made_while_the_update_waits_stays(claude, repository):
    git.commit_as(repository, SUBJECT)
    learn()
    amend(repository, SUBJECT, WHY)
    command("learn", "--project", "Atlas")
    claude.memory("update", "change 1", details="For now.")

    approve_imports()

    assert stored() == [(SUBJECT, "For now.")]


@pytest.mark.long
def test_undoing_the_import_brings_the_former_body_back(repository):
    git.commit_as(repository, f"{SUBJECT}\n\nIt was slow.")
    learn()
    amend(repository, SUBJECT, WHY)
    learn()

    owner.run("import", "--undo", "2", typing=["y"])

    assert stored() == [(SUBJECT, "It was slow.")]


@pytest.fixture
def subjects_only(repository):
    command("git-capture", "enable", "--project", "Atlas", "--subjects-only")
    git.commit_as(repository, f"{SUBJECT}\n\n{WHY}")
    command("git-capture", "run")


def test_learn_gives_no_body_to_what_a_capture_of_subjects_took(subjects_only):
    learn()

    assert stored() == [(SUBJECT, "")]


@pytest.mark.long
def test_it_does_once_the_owner_has_widened_that_capture(subjects_only):
    owner.run("git-capture", "enable", "--project", "Atlas", "--bodies")

    learn()

    assert stored() == [(SUBJECT, WHY)]


def test_a_commit_that_capture_left_out_for_a_secret_is_learned_without_it(repository, subjects_only):
    git.commit_as(repository, f"Call the API with {TOKEN}")
    command("git-capture", "run")

    learn()

    assert stored()[-1] == ("Call the API with [secret left out]", "")
