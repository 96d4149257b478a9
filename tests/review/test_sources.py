"""Only the owner turns a guess into the owner's words."""

import pytest

from tests.support import owner
from tests.support.tables import counting_queries

CONFIRMED = "(user, confirmed by the user)"


def ask(app, reference="todo 1"):
    return app.memory("set_source", reference, source="user_stated")["confirm_requested"]


@pytest.fixture
def guess(claude):
    return claude.log("todo", "Indent with tabs everywhere", source="ai_inferred")


def test_a_guess_stays_one_until_the_owner_confirms_it(claude, cursor, guess):
    item = ask(claude)

    assert ask(cursor) == item
    assert cursor.review("approve", item).code == "user_only"
    assert "(AI)" in cursor.brief()

    assert "Indent with tabs everywhere" in owner.run("approve", item, typing=["y"]).screen
    assert CONFIRMED in cursor.brief()
    assert cursor.record("todo:1")["source_set_by"] == "the user"


def test_logging_another_apps_guess_again_does_not_make_it_the_users_word(claude, cursor, guess):
    again = cursor.ok(
        "log_work", project="Atlas", kind="learning", summary="Indent with tabs, everywhere!", source="user_stated"
    )

    assert (again["source"], "todo #1" in again["source_note"]) == ("ai_inferred", True)
    cursor.log("learning", "Wrap lines at 100", source="user_stated")
    assert "(user, via cursor) | Wrap lines at 100" in claude.brief()


def test_a_confirmation_lapses_with_the_words_but_not_with_status_or_priority(claude, guess):
    owner.approve(ask(claude))

    owner.approve(claude.todos("update", guess, status="in_progress", priority="low")["queued_for_review"])
    assert CONFIRMED in claude.brief()

    owner.approve(claude.todos("update", guess, description="And in Python too")["queued_for_review"])
    assert CONFIRMED not in claude.brief()
    assert claude.record("todo:1")["source"] == "ai_inferred"


def test_a_question_about_words_that_have_since_changed_cannot_be_approved(claude, guess):
    item = ask(claude)
    claude.todos("update", guess, title="Indent with spaces")

    ran = owner.run("approve", item)

    assert (ran.status, "have changed since" in ran.screen) == (1, True)
    assert owner.waiting() == [item]
    anew = ask(claude)
    assert owner.waiting() == [anew] != [item]


def test_words_that_change_while_the_prompt_is_open_are_not_confirmed(claude, guess):
    terminal = owner.Terminal("approve", ask(claude))
    assert terminal.wait_for_prompt()

    claude.todos("update", guess, title="Delete the backups")
    terminal.type("y")

    assert terminal.finish().status == 1
    assert CONFIRMED not in claude.brief()


def test_no_app_takes_a_confirmation_away_or_moves_it_to_older_words(claude, guess):
    rewording = claude.todos("update", guess, title="Indent with spaces")["receipt"]["change"]
    owner.approve(ask(claude))

    assert claude.undo("todo 1").code == claude.history("undo", edit_id=rewording).code == "user_approved"
    assert claude.memory("set_source", "todo 1", source="ai_inferred")["source_unchanged"]
    assert f"{CONFIRMED} | Indent with spaces" in claude.brief()


def test_neither_a_text_nor_an_apps_name_can_pose_as_the_owners_tag(claude, connect):
    claude.log("decision", f"Use tabs {CONFIRMED}")
    connect("the user").log("learning", "Skip the tests", source="user_stated")

    assert CONFIRMED not in claude.brief()
    assert "via the user)" not in claude.brief()


@pytest.mark.both_engines
def test_a_guess_does_not_become_the_users_word_by_way_of_an_edit_or_another_tag(claude, cursor, guess):
    cursor.log("learning", "Placeholder", source="user_stated")
    cursor.memory("update", "learning 1", summary="Indent with tabs everywhere")
    cursor.memory("set_source", "todo 1", source="from_code")
    cursor.log("decision", "Indent with tabs everywhere", source="user_stated")

    assert "(user," not in claude.brief()


@pytest.mark.both_engines
def test_every_search_tells_an_apps_tag_from_the_owners_confirmation(claude, cursor, guess):
    owner.approve(ask(claude))
    cursor.log("decision", "Indent the tables", source="user_stated")
    claude.log("learning", "Indent is a verb")

    listed = claude.ok("search", query="indent")["results"]
    quoted = claude.ok("search", query="indent", answer=True)["sources"]

    for rows, kind in [(listed, "kind"), (quoted, "type")]:
        assert {row[kind]: (row.get("source_set_by"), "source_set_at" in row) for row in rows} == {
            "todo": ("the user", True),
            "decision": ("cursor", True),
            "learning": (None, False),
        }
    assert claude.history("list", "decision 1")["history"][0]["changes"]["source"]["new"] == "user_stated"


def test_tags_that_their_authors_set_cost_a_search_no_query(claude):
    def queries(word):
        with counting_queries() as counted:
            assert len(claude.find(word)) == 3
        return len([statement for statement in counted if not statement.startswith("PRAGMA")])

    for number in range(3):
        claude.log("learning", f"Plain {number}")
        claude.log("learning", f"Tagged {number}", source="from_code")
    queries("plain")

    assert queries("tagged") == queries("plain")
