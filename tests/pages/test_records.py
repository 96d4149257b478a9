"""The owner's own adding, editing, deleting and searching."""

import re

import pytest

from memory.models import Change, Record, Rule
from review.pages import tags
from tests.pages.conftest import text_of, value_of
from tests.support import owner

EDIT = "/records/todo/1/edit/"


def form_for(me, **typed):
    todo = Record.objects.get()
    present = {"summary": todo.summary, "details": todo.details, "status": todo.status, "priority": todo.priority}
    return {**present, "seen": me.hidden(EDIT, "seen"), **typed}


def test_the_owners_record_is_saved_at_once_as_their_own_words_whatever_the_mode(me, claude):
    claude.review("set_mode", mode="everything")

    me.send(
        "/projects/1/records/new/?kind=todo", summary="Ship", details="One\r\nTwo", priority=1, due_date="2031-02-03"
    )

    saved = claude.record("todo:1")
    assert (saved["details"], saved["priority"], saved["due_date"]) == ("One\nTwo", "critical", "2031-02-03")
    assert "(user, confirmed by the user)" in claude.brief()


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"summary": " "}, "summary"),
        ({"details": "x" * 10_001}, "details"),
        ({"replaces": 9}, "replaces"),
        ({"component": "#1"}, "component"),
    ],
)
def test_a_bad_value_gets_its_message_beside_its_field_and_the_rest_is_kept(me, claude, typed, field):
    page = me.send(
        "/projects/1/records/new/", **{"summary": "Use tabs", "details": "Precious", "component": "Kept"} | typed
    )

    assert re.findall(r'id="id_(\w+)_error"', page) == [field]
    assert ("Precious" in page or field == "details", Record.objects.count()) == (True, 0)


def test_saving_a_form_untouched_changes_nothing_however_the_text_is_stored(me, claude):
    claude.log("todo", "Ship", details="\n  indented\nand with a break at the end\n")
    changes = Change.objects.count()

    assert "Nothing changed" in me.send(
        EDIT, **form_for(me, details="\r\n  indented\r\nand with a break at the end\r\n")
    )
    assert Change.objects.count() == changes


def test_an_edit_leaves_alone_what_an_app_changed_in_another_field_meanwhile(me, claude):
    claude.log("todo", "Ship")
    form = form_for(me, summary="Ship it")
    claude.todos("update", 1, status="done")

    me.send(EDIT, **form)

    assert (claude.record("todo:1")["summary"], claude.record("todo:1")["status"]) == ("Ship it", "done")


def test_a_field_that_changed_meanwhile_says_so_keeps_what_was_typed_and_saves_at_the_second_try(me, claude):
    claude.log("todo", "Ship")
    form = form_for(me, summary="Ship on Monday")
    claude.todos("update", 1, title="Ship on Friday", status="done")

    page = me.send(EDIT, **form)

    assert re.search(r'id="id_summary_error".*Ship on Friday', page)
    assert "Ship on Monday</textarea>" in page
    assert claude.record("todo:1")["summary"] == "Ship on Friday"
    me.send(EDIT, **form | {"seen": value_of(page, "seen")})
    assert (claude.record("todo:1")["summary"], claude.record("todo:1")["status"]) == ("Ship on Monday", "done")


def test_what_was_typed_outlives_the_deletion_of_its_record(me, claude):
    claude.log("todo", "Ship")
    form = form_for(me, details="An hour of typing")
    claude.memory("delete", "todo 1")

    page = me.send(EDIT, **form)

    assert ("was deleted by claude-code" in page, "An hour of typing" in page) == (True, True)


def test_a_deleted_record_keeps_its_page_and_comes_back_with_undo(me, claude):
    claude.log("todo", "Ship", details="Soon")
    before = claude.record("todo:1")

    page = me.send("/records/todo/1/delete/")

    assert claude.find("ship") == []
    assert all(text in text_of(page) for text in ("deleted", "Ship", "Soon", "you deleted todo #1"))
    me.send(re.search(r'action="(/steps/\w+/undo/)"', page)[1], next="//evil.example")
    assert claude.record("todo:1") == before


@pytest.mark.both_engines
def test_rules_are_added_edited_and_removed_only_after_a_second_confirmation(me, claude):
    me.send("/projects/1/rules/new/", text="Never push")
    me.send("/rules/1/edit/", text="Never force-push", seen=me.hidden("/rules/1/edit/", "seen"))
    assert "- R1 Never force-push (set by the user)" in claude.brief()
    assert 'id="id_text_error"' in me.send("/projects/1/rules/new/", text="Be \u202ecareful")

    assert "Remove R1?" in me.send("/rules/1/remove/")
    assert Rule.objects.in_force().count() == 1
    me.send("/rules/1/remove/", confirmed="yes")
    assert "HARD RULES" not in claude.brief()


@pytest.mark.both_engines
def test_a_project_is_made_renamed_deleted_by_its_name_and_restored(me, claude):
    assert "already called" in me.send("/projects/new/", name="atlas")
    me.send("/projects/1/edit/", name="Atlas VPN", status="paused", seen=me.hidden("/projects/1/edit/", "seen"))
    assert "That is not its name" in me.send("/projects/1/delete/", name="Atlas")

    page = me.send("/projects/1/delete/", name="Atlas VPN")

    assert "No projects yet" in page
    me.send(re.search(r'action="(/steps/\w+/undo/)"', page)[1])
    assert re.match(
        r"FlowState brief: project #1 \(paused\)\n.*\nProject \| Atlas VPN\n", claude.brief("Atlas VPN"), re.S
    )


def test_search_finds_by_words_by_id_by_kind_and_in_one_project_or_all(me, claude):
    claude.create_project("Borealis")
    claude.log("decision", "Cache the tiles")
    claude.log("todo", "Measure the cache", "Borealis")

    def found(path, **query):
        return re.findall(r'href="/records/(\w+)/1/"', me.read(path, **query))

    assert sorted(found("/search/", q="caching")) == ["decision", "todo"]
    assert found("/projects/1/records/", q="caching") == found("/search/", q="D1") == ["decision"]
    assert found("/search/", q="cache", kind="todo") == ["todo"]
    assert "Try others" in me.read("/search/", q='"(* NEAR')
    assert 'id="id_q_error"' in me.read("/search/", q="x" * 2001)


def test_the_brief_page_is_what_an_app_reads_and_opens_no_session(me, claude):
    owner.add_rule("Never push")
    claude.log("decision", "Use <b>tabs</b>")
    apps_own = [line for line in claude.brief(size="quick").splitlines() if not line.startswith(("Session", "Since"))]

    assert " ".join(apps_own) in text_of(me.read("/projects/1/brief/", size="quick"))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[x](javascript:alert(1)) [y](  JaVaScRiPt:alert(1)) [z](data:text/html,x) [w](/sign-out/) [v](//evil.example)",
        "![x](data:image/png;base64,AA) ![y][r]\n\n[r]: vbscript:x",
        '[x](<a" onclick="alert(1)>) &lt;script&gt; `<b>`',
    ],
)
def test_markdown_never_makes_a_script_an_image_or_a_link_that_is_not_to_the_web(text):
    assert set(re.findall(r"<(\w+)", tags.markdown(text))) <= {"p", "code"}


def test_markdown_renders_what_notes_are_made_of():
    drawn = tags.markdown("# Why\n**bold** [docs](https://example.org)\n\n- one\n\n| a |\n|--:|\n| 1 |")

    assert all(part in drawn for part in ("<h3", "<strong>bold", "<li", "<td>1", 'rel="noopener noreferrer"'))
    assert "style" not in drawn


def test_choosing_another_kind_keeps_what_was_typed(me, claude):
    page = me.send("/projects/1/records/new/?kind=todo", summary="Typed with care", switch="yes")

    assert ("Save todo" in page, "Typed with care" in page, "_error" in page) == (True, True, False)
    assert not Record.objects.exists()
