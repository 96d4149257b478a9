"""A line of a note is a todo or a decision only where the note says so, and in the state that it gives."""

import pytest

from tests.importing.samples import learning, todo
from tests.support.imports import stored, summaries


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("## Done (v1.2)\n- Port", "done"),
        ("## Recently completed\n- Port", "done"),
        ("## Not done\n- Port", "blocked"),
        ("- DONE Port", "done"),
        ("- Port (completed)", "done"),
        ("- [?] Port", "blocked"),
        ("- [%] Port", "blocked"),
        ("- [√] Port", "done"),
        ("- [ x] Port", "done"),
        ("[x] Port", "done"),
        ("- <del>Port</del> (in May)", "done"),
        ("- 🔥 ~~Port~~", "done"),
        ("- ~~Port", "done"),
        ("- Draw `<s>x</s>` struck out", "pending"),
        ("## ~~Old board~~\n- Port", "done"),
        ("<s>Old board</s>\n---\n\n- Port", "done"),
        ("<del>\n\n- Port\n\n</del>", "done"),
        ("## Release ~~1.0~~ 1.1\n- Port", "pending"),
        ("## Not yet implemented\n- Port", "pending"),
        ("## Not needed\n- Port", "blocked"),
        ("## Tried, did not work\n- Port", "blocked"),
        ("## Not implemented (by design)\n- Port", "blocked"),
        ("- ~~Use Redis~~ Use Postgres instead", "blocked"),
        ("- <s>Port</s> won't do", "cancelled"),
        ("## ~~Windows~~ (cancelled)\n- Port", "cancelled"),
        ("## Release rules\n- Tag last", None),
        ("## Back button\n- **Actual**: It leaves the page", None),
        ("- Draw ✅ in the list", "pending"),
        ("- [UI] Port", "pending"),
        ("## Notes\n- Ports are hard", None),
    ],
)
def test_in_a_list_of_todos_words_say_how_far_one_is(text, status, bring):
    bring({"TODO.md": text})

    assert [row.get("status") for row in stored()] == [status]


def test_next_steps_may_name_their_subject(bring):
    bring({"notes.md": "## Next steps: labels\n- Port them\n"})

    assert stored() == [todo("Next steps: labels: Port them", "pending")]


def test_checkboxes_are_todos_in_the_state_that_their_place_gives_them(bring):
    text = "# TODO\n- [ ] Order crates\n- [x] Rent a van\n- Call the depot\n"
    text += "## Later\n- [ ] Paint\n## Won't do\n- [ ] Move\n"

    bring({".git/HEAD": "", "TODO.md": text})

    assert stored() == [
        todo("Order crates", "pending"),
        todo("Rent a van", "done"),
        todo("Call the depot", "pending"),
        todo("Later: Paint", "blocked"),
        todo("Won't do: Move", "cancelled"),
    ]


def test_a_tick_is_for_its_own_line_only(bring):
    bring({"TODO.md": "## Libraries\n[x] jquery\n moment.js\n"})

    assert stored() == [todo("Libraries: jquery", "done"), todo("Libraries: moment.js", "pending")]


@pytest.mark.parametrize("box", ["[ ]", "[x]"])
def test_a_todo_that_is_wrapped_without_indenting_keeps_its_condition(box, bring):
    bring({"TODO.md": f"- {box} Delete the database\nonly after the backup\n"})

    assert summaries() == ["Delete the database only after the backup"]


def test_checkboxes_need_no_bullets(bring):
    bring({"TODO.md": "[ ] Paint\n[x] Port\n"})

    assert stored() == [todo("Paint", "pending"), todo("Port", "done")]


@pytest.mark.parametrize(
    ("name", "line"),
    [("notes.md", "[+] No server"), ("AGENTS.md", "[ ] Use yarn"), ("AGENTS.md", "Put prompts between <s> and </s>")],
)
def test_marks_that_are_no_state_of_work_stay_as_they_are_written(name, line, bring):
    bring({name: f"## Setup\n- {line}\n"})

    assert stored() == [learning(f"Setup: {line}")]


def test_next_steps_may_have_a_remark_in_brackets(bring):
    bring({"notes.md": "## Next steps (in order)\n- Paint\n"})

    assert stored() == [todo("Next steps (in order): Paint", "pending")]


def test_a_sign_in_a_checkbox_that_is_not_known_stays_with_its_todo(bring):
    bring({"TODO.md": "- [?] Port"})

    assert summaries() == ["[?] Port"]


@pytest.mark.parametrize("name", ["AGENTS.md", "notes.md"])
def test_a_checklist_for_all_work_is_no_todo(name, bring):
    bring({name: "## Before each commit\n- [ ] Tests pass\n"})

    assert stored() == [learning("Before each commit: Tests pass")]


@pytest.mark.parametrize("heading", ["Rejected", "Proposed"])
def test_a_decision_that_a_note_lists_as_not_taken_is_no_decision(heading, bring):
    bring({"notes.md": f"## Decisions\n- Use SQLite\n### {heading}\n- Use Mongo\n"})

    assert stored() == [{"kind": "decision", "summary": "Use SQLite"}, learning(f"Decisions > {heading}: Use Mongo")]
