"""Retake the manual's pictures from `flowstate demo`: `.venv/bin/python -m tests.manual.pictures`."""

from io import BytesIO

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import QUIET, Demo
from tests.browser.host import Host
from tests.manual.homes import SHOWN_HOME
from tests.support import environment
from tests.support.computer import temporary_computer

FOLDER = environment.ROOT / "docs/pictures"
WIDTH, CARD_WIDTH, MARGIN = 1100, 680, 12
COLOURS = 64
# Letters with coloured edges would use up those colours.
FLAGS = [*QUIET, "--disable-lcd-text"]

PICTURES = {
    "inbox": ("/inbox/5/", "body", "li:has(a[href='/inbox/7/'])"),
    "conflict": ("/inbox/1/", "article", "article"),
    "overview": ("/projects/1/", "body", "section:has(> * > h2:text-is('Hard rules'))"),
    "guards": ("/projects/1/", *["section:has(> * > h2:text-is('Hard rules'))"] * 2),
    "board": ("/projects/1/board/", "main nav", "li:has-text('Write the release notes')"),
    "history": ("/records/change/1/", "h2:text-is('History')", "li:has-text('created')"),
    "usage": ("/projects/1/usage/", "h2:has-text('The week from')", "li:has-text('Barometric altitude')"),
}
"""Each picture's page, the element at its top, and the one at its bottom."""


def retake(chromium, demo, folder):
    page = chromium.new_context(viewport={"width": WIDTH, "height": 700}, reduced_motion="reduce").new_page()
    page.goto(demo.link)
    for name, (path, top, bottom) in PICTURES.items():
        page.goto(demo.address + path)
        # The demo's home is a temporary folder, which is named as in the manual's examples.
        page.locator("code").evaluate_all(
            "(all, [real, shown]) => all.forEach((code) => code.textContent = code.textContent.replace(real, shown))",
            [str(demo.folder / "home"), SHOWN_HOME],
        )
        _take(page, page.locator(top).first, page.locator(bottom).first, folder / f"{name}.png")

    page.set_viewport_size({"width": CARD_WIDTH, "height": 700})
    host = Host(page, demo.app("claude-ai", cards=True))
    host.show("show_conflict_card", project="Trailhead")
    expect(host.item(1).get_by_role("button").first).to_be_enabled()
    _take(page, host.item(1), host.item(1), folder / "card.png")


def _take(page, top, bottom, path):
    first, last = top.bounding_box(), bottom.bounding_box()
    left, upper = min(first["x"], last["x"]) - MARGIN, first["y"] - MARGIN
    right = max(first["x"] + first["width"], last["x"] + last["width"]) + MARGIN
    clip = {"x": left, "y": upper, "width": right - left, "height": last["y"] + last["height"] + MARGIN - upper}
    picture = Image.open(BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def main():
    program = environment.program("chromium", "Install your system's package of it.")
    with temporary_computer() as computer, sync_playwright() as playwright:
        retake(playwright.chromium.launch(executable_path=program, args=FLAGS), Demo(computer), FOLDER)
    for path in sorted(FOLDER.iterdir()):
        print(f"{path.relative_to(environment.ROOT)}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
