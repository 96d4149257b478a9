"""Real pages in a real Chromium. Any error in its console fails the test."""

import re
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import environment
from tests.support.computer import PATIENCE

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

on_both_screens = pytest.mark.parametrize("screen", ["desktop", pytest.param("phone", marks=pytest.mark.slow)])
expect.set_options(timeout=PATIENCE * 1000 / 3)


@pytest.fixture(scope="module")
def chromium():
    path = environment.program("chromium", "Install your system's package of it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(chromium, screen, computer):
    """It asks for `computer` so as to be closed before FlowState is."""
    context, errors = chromium.new_context(viewport=SCREENS[screen], reduced_motion="reduce"), []
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and errors.append(f"{page.url}: {message.text}"))
    page.on("pageerror", lambda error: errors.append(f"{page.url}: {error}"))
    page.refuse_dialog = lambda dialog: (errors.append(f"{page.url} opened a {dialog.type}"), dialog.dismiss())
    page.on("dialog", page.refuse_dialog)
    page.errors = errors
    yield page
    context.close()
    assert errors == []


class Demo:
    """`flowstate demo`, running."""

    def __init__(self, computer):
        self.computer = computer
        self.process = computer.start("demo", TMPDIR=str(computer.home))
        self.link, self.address = re.search(
            r"((http://\S+?)/sign-in/\S+)", self.process.stdout.readline().decode()
        ).groups()
        (self.folder,) = computer.home.glob("flowstate-demo-*")

    def app(self, name, **more):
        return self.computer.app(name, FLOWSTATE_HOME=str(self.folder), **more)


@pytest.fixture
def demo(computer):
    return Demo(computer)


@cache
def axe():
    path = environment.ROOT / ".ci/tools/node_modules/axe-core/axe.min.js"
    if not path.exists():
        (pytest.fail if environment.IN_CI else pytest.skip)("axe-core is missing. `.ci/run` installs it.")
    return path.read_text(encoding="utf-8")


def check_layout(frame):
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{frame.url} is too wide"


def check_accessible(frame, **options):
    """No serious or critical finding, and nothing sticks out sideways."""
    check_layout(frame)
    if not frame.evaluate("'axe' in window"):
        frame.evaluate(axe() + ";0")
    # Preloading would have axe itself put a stylesheet inline, against the content security policy.
    options |= {"preload": False, "resultTypes": ["violations"]}
    found = frame.evaluate("(options) => axe.run(options).then((result) => result.violations)", options)
    serious = [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
    assert serious == [], frame.url
