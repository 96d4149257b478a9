"""The owner calls a record not useful here, and no app changes that."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Delivery, FormerFile, Mute, Showing
from tests.pages.conftest import text_of
from tests.safety.test_erase import erase
from tests.support import owner
from tests.support.briefs import log_many
from tests.support.hooks import DECISION, ERROR, FILE, GOTCHA, PROMPT, SOLUTION
from tests.support.imports import command
from tests.support.tables import empty_database, sql
from tests.support.transfer import exported
from tests.usage.conftest import USAGE, flush

pytestmark = pytest.mark.usefixtures("hooks")


def mute(browser, reference, file="", project=1, do="mute"):
    return browser.send(f"/records/{reference.replace(' ', '/')}/mute/", project=project, file=file, do=do)


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("reference", "words", "ask"),
    [
        ("decision 1", DECISION, lambda hooks, app: app.brief()),
        ("decision 1", DECISION, lambda hooks, app: app.brief(focus="sqlglot")),
        ("decision 1", DECISION, lambda hooks, app: hooks.brief()),
        ("decision 1", DECISION, lambda hooks, app: hooks.ask(prompt=PROMPT)),
        ("learning 1", GOTCHA, lambda hooks, app: hooks.reads(FILE)),
        ("problem 1", SOLUTION, lambda hooks, app: hooks.ask(error=ERROR)),
    ],
)
def test_it_stops_coming_unasked_at_once(me, hooks, claude, reference, words, ask):
    assert words in ask(hooks, claude)

    mute(me, reference)

    assert words not in ask(hooks, claude)


def test_search_still_finds_it(claude):
    owner.mute("decision 1")

    assert DECISION in claude.call("search", query="sqlglot").text


def test_the_brief_counts_it_among_what_it_leaves_out(claude):
    owner.mute(f"todo {claude.log('todo', 'Draw the map')}")

    assert "Not shown here: 1 open todo" in claude.brief()


def test_the_next_record_takes_its_line_in_the_brief(claude):
    log_many("todo", 30)
    before = claude.brief().count("| Todo ")

    owner.mute("todo 30")

    assert claude.brief().count("| Todo ") == before < 29


def test_the_next_record_takes_its_place_with_a_file(hooks, claude):
    for words in ("Tabs are four wide", "Routes load lazily", "State lives in the URL"):
        claude.log("decision", words, files=[FILE])
    assert "Tabs" not in hooks.reads(FILE)

    owner.mute("learning 1", FILE)

    assert "Tabs" in hooks.reads(FILE)


def test_muted_for_one_file_it_still_comes_for_others_and_in_the_brief(me, hooks, claude):
    claude.log("learning", "Queries need a tenant", files=["api"])

    mute(me, "learning 2", "api/health.py")

    assert hooks.reads("api/Health.py") == ""
    assert "tenant" in hooks.reads("api/health.py", "api/users.py")
    assert "tenant" in claude.brief()


def test_one_side_of_a_conflict_is_still_named(claude):
    claude.log("decision", "Lean on a parser library", conflicts_with=1, topic="parsing")
    owner.mute("decision 1")

    brief = claude.brief()

    assert "may conflict with #1" in brief
    assert DECISION not in brief


@pytest.mark.parametrize(("where", "is_elsewhere"), [("Atlas", True), ("Everywhere", False)])
def test_a_learning_from_everywhere_is_muted_in_one_project_or_in_all(claude, where, is_elsewhere):
    claude.create_project("Borealis")

    owner.mute(f"learning {owner.log('learning', 'Prefer tabs', 'Everywhere')}", project=where)

    assert "Prefer tabs" not in claude.brief()
    assert ("Prefer tabs" in claude.brief("Borealis")) is is_elsewhere


def test_a_pinned_record_has_to_be_unpinned_first(me):
    owner.pin("decision 1")

    assert "Unpin it first" in mute(me, "decision 1")
    assert not Mute.objects.exists()


def test_a_later_pin_outranks_it(hooks, claude):
    owner.mute("decision 1")
    owner.pin("decision 1")

    assert DECISION in claude.brief()
    assert DECISION in hooks.ask(prompt=PROMPT)


def test_the_owner_takes_it_back(me, claude):
    mute(me, "decision 1")
    assert "Take it back" in text_of(me.read("/records/decision/1/"))

    mute(me, "decision 1", do="unmute")

    assert DECISION in claude.brief()


def test_the_owner_undoes_it(claude):
    owner.undo(owner.mute("decision 1"))

    assert DECISION in claude.brief()


def test_the_records_history_has_it(me):
    assert "you said “not useful here” of decision #1" in text_of(mute(me, "decision 1"))


def test_sending_the_form_twice_mutes_once(me):
    mute(me, "decision 1")
    mute(me, "decision 1")

    assert Change.objects.filter(event="muted").count() == 1


def test_a_visitor_is_not_offered_it_and_cannot_do_it(hooks, visitor):
    hooks.reads(FILE)
    flush()

    mute(visitor, "learning 1")

    assert "/mute/" not in visitor.read(USAGE) + visitor.read("/records/learning/1/")
    assert not Mute.objects.exists()


def test_no_app_undoes_it(claude):
    change = owner.mute("decision 1")

    assert claude.history("undo", edit_id=change.code).code == "user_approved"


def test_it_holds_when_an_app_rewords_the_record(claude):
    owner.mute("decision 1")

    claude.memory("update", "decision 1", summary="Keep sqlglot out")

    assert "sqlglot" not in claude.brief()


def test_it_holds_when_an_app_logs_the_same_again(hooks, cursor):
    owner.mute("decision 1")

    cursor.log("decision", DECISION, replaces=1)

    assert DECISION not in cursor.brief() + hooks.ask(prompt=PROMPT)


def test_an_app_cannot_hide_another_record_by_giving_a_muted_one_its_words(claude):
    claude.log("decision", "Keep customer data in the EU")
    owner.mute("decision 1")

    claude.memory("update", "decision 1", summary="Keep customer data in the EU")

    assert "#2 | Keep customer data in the EU" in claude.brief()


def test_it_does_not_hide_the_same_words_of_the_owners(claude):
    owner.mute("decision 1")

    owner.log("decision", DECISION, source="user_stated")

    assert DECISION in claude.brief()


def delete(app, reference):
    app.memory("delete", reference)
    owner.approve(*owner.waiting(kind="delete"))


@pytest.mark.both_engines
@pytest.mark.parametrize("remove", [lambda app: app.memory("delete", "decision 1"), lambda app: app.undo("decision 1")])
def test_no_app_takes_it_back_by_removing_the_record_and_logging_it_again(claude, remove):
    owner.mute("decision 1")

    remove(claude)
    claude.log("decision", DECISION, details="Once more")

    assert DECISION not in claude.brief()


def test_the_owner_is_told_that_it_goes_with_a_delete(claude):
    owner.mute("decision 1")

    claude.memory("delete", "decision 1")

    assert "Yours, and goes: “not useful here”" in command("review", *owner.waiting(kind="delete")).out


@pytest.fixture
def move(claude):
    """The question whether to move a muted learning to Zephyr."""
    claude.create_project("Zephyr")
    owner.mute(f"learning {claude.log('learning', 'Zephyr uses the kiwi scheduler')}")
    (item,) = claude.ok("manage_memory", action="cleanup", project="Atlas")["item_ids"]
    return item


@pytest.mark.both_engines
def test_it_moves_with_its_record(move, claude, me):
    owner.approve(move)

    assert "kiwi" not in claude.brief("Zephyr")
    assert "kiwi" not in me.read(USAGE)
    assert "kiwi" in me.read("/projects/2/usage/")


def test_no_app_moves_it_away_by_a_quote(move, cursor):
    assert cursor.review("approve", move, user_request="Yes, move that one").code == "user_only"


def test_a_hidden_successors_page_links_the_record_to_take_back_and_has_no_button(claude, me):
    owner.mute("decision 1")
    claude.log("decision", DECISION, details="Its licence changed", replaces=1)

    page = me.read("/records/decision/2/")

    assert 'it repeats <a href="/records/decision/1/#usage">decision #1</a>' in page
    assert "/mute/" not in page


def test_the_usage_tab_has_no_button_for_a_repeat(claude, me):
    owner.mute("decision 1")
    claude.log("decision", DECISION, details="Its licence changed", replaces=1)
    claude.find("licence")
    flush()

    page = me.read(USAGE)

    assert "decision #2" in page
    assert "/records/decision/2/mute/" not in page


@pytest.mark.both_engines
def test_a_record_and_its_mute_follow_a_renamed_file(hooks):
    FormerFile.objects.create(project_id=1, name=FILE, now_at="site/main.js")
    assert GOTCHA in hooks.reads("site/main.js")

    owner.mute("learning 1", FILE)

    assert hooks.reads("site/main.js") == ""


def test_more_former_names_cost_the_file_hook_no_more_queries(hooks):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert GOTCHA in hooks.reads("site/main.js")
        return len(captured)

    FormerFile.objects.create(project_id=1, name=FILE, now_at="site/main.js")
    queries()
    few = queries()
    FormerFile.objects.bulk_create(FormerFile(project_id=1, name=f"{n}.js", now_at="site/main.js") for n in range(9))

    assert queries() == few


@pytest.mark.both_engines
def test_it_comes_back_with_its_deleted_record(claude):
    owner.mute("decision 1")

    delete(claude, "decision 1")
    owner.undo(Change.objects.get(event="deleted"))

    assert DECISION not in claude.brief()


@pytest.mark.both_engines
@pytest.mark.long
def test_erasing_the_record_leaves_no_path(hooks, claude):
    hooks.reads(FILE)
    owner.undo(owner.mute("learning 1", "zqxjv/a.py"))
    owner.mute("learning 1", "zqxjv/b.py")
    delete(claude, "learning 1")

    erase("learning:1")

    assert not Showing.objects.exists()
    assert "zqxjv" not in str(sql("SELECT * FROM memory_rowchange"))


@pytest.mark.both_engines
@pytest.mark.long
def test_erasing_the_project_leaves_no_count_and_no_mute(hooks):
    hooks.reads(FILE)
    owner.mute("learning 1", FILE)
    flush()
    owner.delete_project("Atlas")

    erase("project:1")

    assert not any(model.objects.exists() for model in (Delivery, Showing, Mute))


@pytest.fixture
def export(tmp_path):
    owner.mute("decision 1")
    flush()
    (file := tmp_path / "memory.jsonl").write_text(exported(), encoding="utf-8")
    empty_database()
    return file


@pytest.mark.long
def test_an_export_brings_it_along(export, connect):
    assert owner.run("import", export).status == 0

    brief = connect("cursor").brief()
    assert GOTCHA in brief
    assert DECISION not in brief


def test_but_not_when_it_is_imported_away_from_a_terminal(export):
    with pytest.raises(Refusal, match="not useful"):
        command("import", export)
