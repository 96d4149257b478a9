import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import on_both_screens
from tests.browser.steps import check, go, press
from tests.support.computer import eventually

pytestmark = pytest.mark.slow


@on_both_screens
def test_a_file_of_some_megabytes_is_previewed_imported_in_part_and_undone(page, demo, screen, tmp_path):
    issues = [{"id": f"b-{n}", "title": f"Survey ridge{n}", "issue_type": "task", "x": "y" * 4000} for n in range(900)]
    (tmp_path / "issues.jsonl").write_text("\n".join([*map(json.dumps, issues), "{cut off"]))
    app = demo.app("codex")
    page.goto(demo.link)
    go(page, "Projects")
    go(page, "Import")
    page.get_by_label("Project").select_option(label="Trailhead")
    page.get_by_label("Files").set_input_files(tmp_path / "issues.jsonl")

    press(page, "Preview")
    expect(page.locator("#result")).to_contain_text("Nothing has been changed")
    expect(page.locator("#result")).to_contain_text("line 901")
    check(page)
    press(page, "Import")
    page.get_by_role("link", name="Import 900 todos").click()
    check(page)
    item = page.url
    page.get_by_role("link", name="leave some out").click()
    page.get_by_label("Survey ridge1", exact=True).uncheck()
    check(page)
    press(page, "Keep only those ticked on this page")
    page.get_by_role("link", name="Import #").click()
    press(page, "Import")

    eventually(lambda: app.find("ridge899"), "the service to save the rest")
    assert app.ok("search", query="survey")["total"] == 899
    page.goto(item)
    check(page)
    press(page, "Undo the whole import")
    press(page, "Undo it")
    eventually(lambda: not app.ok("search", query="survey")["total"], "the service to take it all out")


def preview(page, demo, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("- Tiles are cached for a weak\n- Has a cat\n- Never push to main\n")
    page.goto(demo.link)
    go(page, "Projects")
    go(page, "Import")
    page.get_by_label("Project").select_option(label="Trailhead")
    page.get_by_label("Files").set_input_files(tmp_path / "CLAUDE.md")
    press(page, "Preview")


def correct_button(page, summary):
    return page.get_by_role("listitem").filter(has_text=summary).get_by_role("button", name="Correct it", exact=True)


@on_both_screens
def test_a_record_of_the_preview_is_corrected_and_then_approved(page, demo, screen, tmp_path):
    preview(page, demo, tmp_path)

    correct_button(page, "for a weak").click()
    page.get_by_label("Summary").fill("Cache tiles for a fortnight")
    expect(page.get_by_label("Status of the todo")).to_be_hidden()
    page.get_by_label("Kind").select_option("todo")
    page.get_by_label("Status of the todo").select_option("in_progress")
    check(page)
    press(page, "Save the correction")
    expect(page.get_by_role("heading", level=1)).to_contain_text("2 learnings, 1 todo")
    check(page)
    press(page, "Go on to approve")
    press(page, "Import")

    expect(page.locator("main")).to_contain_text("Imported 3 records.")
    row = demo.app("codex").record("fortnight")
    assert (row["kind"], row["status"]) == ("todo", "in_progress")


def test_the_focus_follows_a_correction_and_the_ticks_stay(page, demo, tmp_path):
    preview(page, demo, tmp_path)
    press(page, "Go through all the records")
    page.get_by_label("Has a cat").uncheck()

    correct_button(page, "for a weak").press("Enter")
    expect(page.get_by_label("Summary")).to_be_focused()
    page.get_by_label("Details").fill("x" * 10_001)
    page.get_by_role("button", name="Save the correction").press("Enter")
    expect(page.get_by_label("Details")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("Details")).to_be_focused()
    page.get_by_label("Details").fill("Seven days")
    page.get_by_role("button", name="Save the correction").press("Enter")

    expect(correct_button(page, "for a weak")).to_be_focused()
    expect(page.locator("#announcement")).to_contain_text("Saved the correction")
    expect(page.get_by_label("Has a cat")).not_to_be_checked()


@on_both_screens
def test_what_the_specialist_tools_keep_is_listed_and_a_file_downloads_as_it_was(page, demo, screen, tmp_path):
    (tmp_path / "build.log").write_text("ERROR: the tiler timed out")
    app = demo.app("codex", FLOWSTATE_TOOLS="full")
    for tool, action, arguments in [
        ("variables", "create", {"name": "TILE_SIZE", "value": "512"}),
        ("methods", "create", {"name": "Release", "description": "Weekly", "steps": ["Tag", "Push"]}),
        ("files", "attach", {"file_path": str(tmp_path / "build.log")}),
    ]:
        app.ok(f"manage_{tool}", action=action, project="Trailhead", **arguments)
    page.goto(demo.link)
    go(page, "Projects")
    go(page, "Trailhead")
    go(page, "Reference")
    check(page)
    go(page, "Release")
    expect(page.locator("main")).to_contain_text("Push")
    check(page)
    page.go_back()
    go(page, "build.log")
    check(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()

    assert download.value.path().read_text() == "ERROR: the tiler timed out"
