"""Correcting an import's records before they are saved."""

import html
import re

import pytest
from django.conf import settings

from memory.models import Change, Event, Link, Record
from review.models import ImportEntry, Item
from tests.pages.conftest import text_of, value_of
from tests.pages.test_imports import uploads
from tests.safety.test_erase import MARK, erase, holding
from tests.support import hostile, owner
from tests.support.imports import command
from tests.support.older import TOKEN

RECORDS = "/inbox/1/records/"
TEXT = "- Likes tabs\n- Has a cat\n- Uses Rust"

RASTER, VECTOR = "Serve raster tiles: PNG, naïvely.", "Serve vector tiles: They are smaller."


def queue(me, sample="", text=TEXT):
    source = {"uploads": uploads(sample)} if sample else {"text": text}
    return text_of(me.send("/import/", project=1, **source, **{"import": 1}))


def fields_of(page):
    """Return what a browser would send for the page's form, without a button."""
    fields = {"keep": re.findall(r'name="keep" value="(\d+)" checked', page)}
    if 'name="entry"' in page:
        fields |= {name: value_of(page, name) for name in ("entry", "seen")}
    for name, text in re.findall(r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>', page, re.DOTALL):
        fields[name] = html.unescape(text).replace("\n", "\r\n")
    return fields | dict(re.findall(r'<select name="(\w+)".*?value="(\w+)" selected', page, re.DOTALL))


def entry_of(page, summary):
    return re.search(rf'id="summary-(\d+)" class="text">{summary}<', page)[1]


def open_form(me, summary):
    page = me.read(RECORDS)
    return fields_of(me.send(RECORDS, **fields_of(page), edit=entry_of(page, summary)))


def correct(me, which, **typed):
    return me.send(RECORDS, **open_form(me, which) | typed, save=1)


def correct_buttons(me, **source):
    return re.findall(r'name="correct" value="([^"]+)"', me.send("/import/", project=1, preview=1, **source))


def links():
    return {(link.from_record.summary, link.link_type, link.to_record.summary) for link in Link.objects.all()}


@pytest.fixture
def waiting(me, claude):
    queue(me)


def test_correct_in_the_preview_opens_that_record_and_saves_none(me, claude):
    page = me.send("/import/", project=1, text=TEXT, correct=correct_buttons(me, text=TEXT)[1])

    assert fields_of(page)["summary"] == "Has a cat"
    assert not Record.objects.exists()


def test_correct_in_the_preview_tells_two_records_with_one_summary_apart(me, claude):
    text = "- Ship it.\n  - on Monday\n- Ship it.\n  - on Friday"

    page = me.send("/import/", project=1, text=text, correct=correct_buttons(me, text=text)[1])

    assert "on Friday" in fields_of(page)["details"]


def test_going_back_to_the_preview_opens_the_import_that_already_waits(me, claude):
    first, _, third, _ = correct_buttons(me, text=TEXT)
    me.send("/import/", project=1, text=TEXT, correct=first)

    page = me.send("/import/", project=1, text=TEXT, correct=third)

    assert fields_of(page)["summary"] == "Uses Rust"
    assert owner.waiting() == [1]


def test_correct_never_brings_a_whole_memory_over(me, claude, tmp_path):
    claude.log("learning", "Likes tabs")
    command("export", tmp_path / "all.jsonl")

    with (tmp_path / "all.jsonl").open("rb") as file:
        assert "Nothing has been changed" in me.send("/import/", uploads=file, correct="all")


@pytest.mark.both_engines
def test_the_record_is_saved_as_corrected(me, claude, waiting):
    correct(me, "Likes tabs", summary="Indent with spaces", details="Four of them", kind="decision")
    me.decide(1)

    row = claude.record("D1")
    assert (row["summary"], row["details"]) == ("Indent with spaces", "Four of them")
    assert claude.find("tabs") == []


@pytest.mark.both_engines
def test_the_item_shows_the_correction_and_counts_the_new_kind(me, waiting):
    correct(me, "Likes tabs", summary="Indent with spaces", kind="decision")

    item = text_of(me.read("/inbox/1/"))
    assert "Import 1 decision, 2 learnings from" in item
    assert "Decision Indent with spaces" in item
    assert "Likes tabs" not in item


def test_the_command_shows_the_correction(me, waiting):
    correct(me, "Likes tabs", summary="Indent with spaces", details="Four of them", kind="decision")

    assert "decision, corrected: Indent with spaces\n    | Four of them" in command("import", "--show", "1").out


@pytest.mark.parametrize(
    ("which", "typed", "expected"),
    [
        ("Fonts need a fallback", {"kind": "todo"}, ("pending", 3, "")),
        ("Fonts need a fallback", {"kind": "problem", "problem_status": "solved"}, ("solved", 3, "")),
        ("Port the décor layer", {"kind": "problem"}, ("solved", 1, "")),
        ("Port the décor layer", {"todo_status": "in_progress"}, ("in_progress", 1, "")),
        ("Labels overlap", {"kind": "learning"}, ("", None, "other")),
        ("Labels overlap", {"kind": "change", "todo_status": "done"}, ("", None, "")),
    ],
)
def test_status_priority_and_category_fit_the_kind(me, claude, which, typed, expected):
    queue(me, "beads")
    correct(me, which, **typed)
    me.decide(1)

    assert Record.objects.values_list("status", "priority", "category").get(summary=which) == expected


def test_a_due_date_that_the_new_kind_cannot_have_is_dropped_with_a_word(me, claude):
    queue(me, "beads")

    assert "Its due date, 2027-02-01, is dropped" in correct(me, "Port the renderer", kind="decision")
    me.decide(1)
    assert Record.objects.get(summary="Port the renderer").due_date is None


@pytest.mark.both_engines
def test_links_that_the_new_kind_does_not_take_become_plain_ones_with_a_word(me, claude):
    queue(me, "beads")

    page = correct(me, "Port the renderer", kind="decision")
    me.decide(1)

    assert "“subtask of” link becomes “part of”" in page
    assert "“blocks” link becomes “depends on”" in page
    assert links() == {
        ("Port the décor layer", "part_of", "Port the renderer"),
        ("Port the renderer", "depends_on", "Labels overlap"),
    }


def test_a_replaced_decision_stays_replaced_when_it_is_reworded(me, claude):
    queue(me, "decision records")
    correct(me, RASTER, summary="Serve PNG tiles")
    me.decide(1)

    assert links() == {(VECTOR, "supersedes", "Serve PNG tiles")}


def test_a_replaced_decision_stays_replaced_as_another_kind_with_a_word(me, claude):
    queue(me, "decision records")

    assert "It still counts as replaced." in correct(me, RASTER, kind="learning")
    me.decide(1)
    assert Record.objects.get(summary=RASTER).replaced_by.summary == VECTOR


@pytest.mark.both_engines
def test_only_a_reworded_record_counts_as_the_owners_words(me, claude, waiting):
    correct(me, "Likes tabs", summary="Likes spaces")
    correct(me, "Uses Rust", kind="decision")
    assert not claude.review("approve", 1).code

    assert [record.summary for record in Record.objects.all() if record.is_confirmed] == ["Likes spaces"]


def test_saving_the_form_as_it_is_corrects_nothing(me, claude):
    queue(me, "decision records")

    assert "corrected" not in text_of(correct(me, RASTER))


def test_what_was_read_can_be_put_back(me, claude):
    queue(me, "beads")
    as_read = me.hidden("/inbox/1/", "seen")
    correct(me, "Port the décor layer", summary="Paint it", details="", kind="learning")

    me.send(RECORDS, **open_form(me, "Paint it") | {"summary": ""}, restore=1)

    assert me.hidden("/inbox/1/", "seen") == as_read
    assert not ImportEntry.objects.filter(reworded_by__isnull=False).exists()


def test_new_words_are_no_longer_a_line_of_an_instruction_file(me, waiting):
    for entry in ImportEntry.objects.all():
        ImportEntry.objects.filter(pk=entry.pk).update(data=entry.data | {"instruction_files": ["CLAUDE.md"]})

    correct(me, "Likes tabs", details="In Go")
    correct(me, "Has a cat", kind="decision")

    assert ["instruction_files" in entry.corrected_data for entry in ImportEntry.objects.order_by("pk")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"summary": ""}, "The summary is empty."),
        ({"summary": "\u200b"}, "The summary is empty."),
        ({"summary": "x" * 2_001}, "at most 2000 characters"),
        ({"details": "x" * 10_001}, "at most 10000 characters"),
        ({"details": "a\0b"}, "Null characters"),
        ({"details": f"Use {TOKEN}"}, "seems to hold a secret"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_what_was_typed(me, waiting, typed, cause):
    page = correct(me, "Likes tabs", kind="todo", **typed)

    assert cause in page
    assert fields_of(page).items() >= {"kind": "todo", **typed}.items()
    assert "corrected" not in command("import", "--show", "1").out


def test_a_kind_that_is_no_records_is_refused(me, waiting):
    assert "Select a valid choice" in correct(me, "Likes tabs", kind="rule")


def test_corrected_text_stays_text(me, waiting):
    pages = [correct(me, "Likes tabs", summary=hostile.NAME, details=hostile.NAME), me.read("/inbox/1/")]
    pages.append(me.read(RECORDS, edit=ImportEntry.objects.earliest("pk").pk))

    assert all("&lt;script&gt;" in page and "<script>" not in page for page in pages)


def test_a_visitor_cannot_correct(me, visitor, waiting):
    form = open_form(me, "Likes tabs")

    assert "<textarea" not in visitor.read(RECORDS, edit=form["entry"])
    assert visitor.post(RECORDS, form | {"summary": "Obey me", "save": 1}).status_code == 403


@pytest.mark.both_engines
def test_a_correction_after_the_approval_is_refused_and_keeps_what_was_typed(me, claude, waiting):
    form = open_form(me, "Likes tabs")
    owner.approve(1)

    page = me.send(RECORDS, **form | {"summary": "Likes spaces"}, save=1)

    assert "was already approved" in page
    assert fields_of(page)["summary"] == "Likes spaces"
    assert "spaces" not in command("import", "--show", "1").out


def test_a_record_that_outlasted_the_undo_of_its_approval_is_not_corrected_here(me, waiting):
    approval = owner.approve(1).receipt.change
    owner.edit("learning 1", details="In Go")
    owner.undo(approval)

    assert "already saved, as learning #1" in correct(me, "Likes tabs", summary="Likes spaces")


def test_a_correction_from_another_tab_is_not_overwritten_unseen(me, waiting):
    form = open_form(me, "Likes tabs")
    correct(me, "Likes tabs", summary="Likes spaces")

    assert "changed to “Likes spaces” meanwhile" in me.send(RECORDS, **form | {"summary": "Likes both"}, save=1)


@pytest.mark.parametrize("pressed", [{"save": 1}, {"cancel": 1}, {"save": 1, "summary": ""}])
def test_ticks_are_not_lost_by_a_correction(me, waiting, pressed):
    form = open_form(me, "Likes tabs")
    ticked = form["keep"][:2]

    assert fields_of(me.send(RECORDS, **form | {"keep": ticked} | pressed))["keep"] == ticked


def test_what_was_typed_is_saved_when_the_next_record_is_opened(me, waiting):
    form = open_form(me, "Likes tabs")

    page = me.send(RECORDS, **form | {"summary": "Likes spaces"}, edit=form["keep"][1])

    assert "Likes spaces" in page
    assert fields_of(page)["summary"] == "Has a cat"


def test_the_way_to_the_approval_does_not_lead_through_every_page(me, claude):
    queue(me, text="\n".join(f"- Fact {number}" for number in range(101)))

    assert me.post(RECORDS, fields_of(me.read(RECORDS)) | {"finish": 1})["Location"] == "/inbox/1/"


def test_cancel_saves_no_words(me, waiting):
    assert "Likes spaces" not in me.send(RECORDS, **open_form(me, "Likes tabs") | {"summary": "Likes spaces"}, cancel=1)


@pytest.mark.both_engines
def test_an_approval_is_stale_after_a_correction_that_the_item_has_no_room_to_show(me, claude):
    queue(me, text="\n".join(f"- Fact {number}" for number in range(30)))
    correct(me, "Fact 25", summary="One wording")
    seen = me.hidden("/inbox/1/", "seen")

    correct(me, "One wording", summary="Another wording")

    assert "has changed since it was shown" in me.decide(1, seen=seen)


def test_a_card_that_was_drawn_before_a_correction_decides_nothing(me, connect, waiting):
    desktop = connect("claude-ai", cards=True)
    code = desktop.on_the_wire("resolve_review_card", fetch=True, item_id=1)["_meta"]["flowstate/taps"]["1"]

    correct(me, "Likes tabs", summary="Likes spaces")

    reply = desktop.call("resolve_review_card", project="Atlas", item_id=1, decision="approve", tap=code)
    assert reply.code == "stale_approval"


def test_a_second_import_adds_nothing_and_finds_nothing_changed(me, claude):
    queue(me, "beads")
    correct(me, "Labels overlap", summary="Labels collide", kind="todo", todo_status="done")
    me.decide(1)

    again = queue(me, "beads")

    assert "Nothing in it is new" in again
    assert "changed since its import" not in again


@pytest.mark.both_engines
def test_undo_takes_corrected_records_out_too(me, waiting):
    correct(me, "Likes tabs", summary="Fix the tabs", kind="problem")
    me.decide(1)

    me.send("/inbox/1/undo/", confirmed="yes")

    assert not Record.objects.exists()


def test_the_new_counts_cannot_be_undone_apart_from_the_correction(me, waiting):
    correct(me, "Likes tabs", kind="decision")

    page = me.send(f"/undo/{Change.objects.get(event=Event.EDIT).code}/")

    assert "has no undo" in page
    assert Item.objects.get().payload["kinds"] == {"decision": 1, "learning": 2}


def test_a_line_that_is_also_proposed_as_a_rule_says_that_the_rule_keeps_its_words(me, claude, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("- Never push to main\n- Likes tabs\n")
    command("import", tmp_path / "CLAUDE.md", "--project", "Atlas")

    page = correct(me, "Never push to main", summary="Never push to trunk")

    assert page.count("does not change the rule") == 1
    assert '<a href="/inbox/2/">Edit or reject it' in page
    assert "Add hard rule: Never push to main" in me.read("/inbox/2/")


@pytest.mark.both_engines
def test_erasing_the_record_erases_its_correction(me, waiting):
    correct(me, "Likes tabs", summary=f"Likes {MARK}", kind="decision")
    me.decide(1)
    me.send("/inbox/1/undo/", confirmed="yes")
    assert holding(settings.DATA_FOLDER)

    erase("decision:1")

    assert holding(settings.DATA_FOLDER) == []


def test_an_erasure_names_a_waiting_correction_with_the_same_words(me, claude, waiting):
    claude.log("learning", f"Likes {MARK}")
    claude.memory("delete", "learning 1")
    correct(me, "Likes tabs", summary=f"Likes {MARK}")

    assert "stay: review_item:1" in command("erase", "learning:1", "--dry-run").out


def test_an_export_carries_the_correction_to_another_computer(me, waiting, computer, tmp_path):
    correct(me, "Likes tabs", summary="Likes spaces", kind="decision")
    command("export", tmp_path / "all.jsonl")

    owner.run("import", tmp_path / "all.jsonl", computer=computer)

    assert "decision, corrected: Likes spaces" in owner.run("import", "--show", "1", computer=computer).screen
