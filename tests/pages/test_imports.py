"""The upload page, an import in the inbox, and the specialist tools' rows."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models import Record
from review.imports import batches
from review.models import Item
from tests.importing.samples import SAMPLES
from tests.importing.test_queue import many
from tests.pages.conftest import text_of
from tests.support import hostile, older, owner
from tests.support.imports import command, summaries
from tests.support.tables import journaled
from tests.support.transfer import exported


def uploads(sample):
    return [SimpleUploadedFile(name, text.encode()) for name, text in SAMPLES[sample][0].items()]


@pytest.mark.both_engines
def test_a_preview_changes_nothing_and_the_import_then_waits_in_the_inbox(me, claude):
    preview = text_of(me.send("/import/", project=1, uploads=uploads("decision records"), preview=1))
    assert "Read as decision records. Would queue 2 decisions, 1 learning." in preview
    assert "Serve vector tiles" in preview
    assert not Item.objects.exists()

    assert "Waiting for you" in me.send("/import/", project=1, uploads=uploads("decision records"), **{"import": 1})
    assert "Imported 3 records." in me.decide(1)
    assert claude.find("vector")[0] == "Serve vector tiles: They are smaller."


@pytest.mark.both_engines
def test_single_records_can_be_left_out_and_the_whole_undone(me, visitor, claude):
    me.send("/import/", project=1, text="- Likes tabs\n- Has a cat\n- Uses Rust", **{"import": 1})
    first, _, third = re.findall(r'name="keep" value="(\d+)"', me.read("/inbox/1/records/"))
    seen = me.hidden("/inbox/1/", "seen")
    assert visitor.post("/inbox/1/records/", {"keep": []}).status_code == 403

    me.send("/inbox/1/records/", keep=[first, third])

    assert "has changed since it was shown" in me.decide(1, seen=seen)
    me.decide(1)
    assert sorted(claude.find("")) == ["Likes tabs", "Uses Rust"]
    assert "Undo the whole import?" in me.send("/inbox/1/undo/")
    assert "The import is undone." in me.send("/inbox/1/undo/", confirmed="yes")
    assert (Record.objects.count(), owner.waiting()) == (0, [])


def test_what_is_wrong_is_said_beside_the_form(me, visitor, claude):
    def problem(**typed):
        return text_of(me.send("/import/", **typed, **{"import": 1}))

    assert "Choose a file or paste a text" in problem(project=1)
    assert "Choose the project" in problem(text="- Likes tabs")
    assert "chats.json: it holds chat transcripts" in problem(
        project=1, uploads=SimpleUploadedFile("chats.json", b'[{"mapping": 1}]')
    )
    assert visitor.get("/import/").status_code == 403
    assert not Item.objects.exists()


@pytest.mark.both_engines
@pytest.mark.long
def test_an_older_database_can_be_uploaded_too(me, tmp_path):
    def send(button):
        file = SimpleUploadedFile("flowstate.db", (tmp_path / "flowstate.db").read_bytes())
        return text_of(me.send("/import/", uploads=file, **{button: 1}))

    older.write(tmp_path)

    assert "It does not wait for review" in send("preview")
    assert journaled() == {}
    assert "Brought over" in send("import")
    for path in ["/", "/who/", "/projects/2/", "/projects/2/history/", "/projects/2/reference/", "/records/todo/10/"]:
        me.read(path)
    for item in Item.objects.all():
        me.read(f"/inbox/{item.pk}/")


def test_the_preview_of_an_export_names_its_rules_as_text(me, claude):
    owner.add_rule("Never run `flowstate erase` <b>here</b>")
    file = SimpleUploadedFile("all.jsonl", exported().replace("Never run", "Always run", 1).encode())

    page = me.send("/import/", uploads=file, preview=1)

    assert "Brought over" not in page
    assert "Hard rule for Atlas: Always run `flowstate erase` &lt;b&gt;here" in page


def test_imported_text_stays_text(me, claude):
    file = SimpleUploadedFile("<script>.txt", f"- {hostile.NAME}\n  - {hostile.NAME}\n".encode())

    pages = [
        me.send("/import/", project=1, uploads=file, **{"import": 1}),
        me.read("/inbox/1/"),
        me.read("/inbox/1/records/"),
    ]

    assert all("&lt;script&gt;" in page and "<script>" not in page for page in pages)


@pytest.mark.both_engines
def test_the_specialist_rows_are_on_the_pages_with_their_history_and_can_be_deleted(
    me, visitor, connect, claude, tmp_path
):
    app, page = connect("codex", tools="full"), tmp_path / "page.html"
    page.write_text("<script>alert(1)</script>")
    words = {"project": "Atlas", "name": hostile.NAME, "description": "About it", "skill": hostile.NAME}
    app.ok("manage_variables", action="create", **words)
    app.ok("manage_methods", action="create", steps=["Tag", "Push"], **words)
    app.ok("manage_files", action="attach", file_path=str(page), **words)
    app.ok("manage_skills", action="learn", skill_type="gotcha", **words)
    app.ok("manage_skills", action="save_state", project="Atlas", key_facts=["Seams show"])

    listing = me.read("/projects/1/reference/")

    links = re.findall(r'href="(/records/\w+/1/)"', listing)
    assert (len(links), "<script>alert" in listing) == (5, False)
    assert all("codex created" in text_of(me.read(link)) for link in links)
    assert "Key facts: Seams show" in text_of(me.read("/records/note/1/"))
    download = me.get("/attachments/1/")
    assert (download["Content-Type"], download.getvalue()) == ("application/octet-stream", page.read_bytes())
    assert visitor.get("/attachments/1/").status_code == 403
    assert "Deleted skill #1." in me.send("/records/skill/1/delete/")
    assert "deleted skill #1" in text_of(me.read("/who/"))


def test_a_markdown_export_needs_no_project_to_be_chosen(me, claude, tmp_path):
    claude.log("todo", "Port the labels")
    command("export-md", "--project", "Atlas", "--out", tmp_path / "atlas.md")
    text = (tmp_path / "atlas.md").read_text().replace("Atlas", "Borealis")

    me.send("/import/", text=re.sub(r"flowstate-project \w{8}", "flowstate-project 00000000", text), **{"import": 1})
    me.decide(1)

    assert summaries("Borealis") == ["Port the labels"]


def test_a_preview_for_a_new_project_does_not_make_it(me):
    page = me.send("/import/", new_project="Thesis", text="- Likes tabs", preview="1")

    assert "Likes tabs" in text_of(page).partition("The first records")[2]
    assert "Thesis" not in me.read("/projects/")


def test_importing_makes_the_new_project(me):
    me.send("/import/", new_project="Thesis", text="- Likes tabs", **{"import": "1"})

    assert "Likes tabs" in me.read("/")
    assert "Thesis" in me.read("/projects/")


def test_after_an_import_the_form_no_longer_holds_the_text(me):
    page = me.send("/import/", new_project="Thesis", text="- Likes tabs", **{"import": "1"})

    assert "Likes tabs</textarea>" not in page


@pytest.mark.long
def test_a_large_import_keeps_its_item_until_its_records_are_taken_out(me, claude):
    me.send("/import/", project=1, text=many(1_200), **{"import": "1"})
    me.decide(1)
    batches.finish(Item.objects.get(), lambda left: None)
    me.send("/steps/undo/")

    assert "are still being saved or taken out" in me.send("/steps/undo/")
    batches.finish(Item.objects.get(), lambda left: None)
    assert not Record.objects.exists()
