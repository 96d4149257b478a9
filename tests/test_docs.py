"""The manual keeps up with the product."""

import re

from flowstate_site import cli
from flowstate_site.runtime import options
from tests.support.environment import ROOT

PACKAGES = ["flowstate_site", "identity", "memory", "relay", "review"]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_tool_reference_is_current(computer):
    assert page("tools.md") == computer.run("tool-reference").stdout


def test_every_option_is_documented():
    variables = [option.variable for option in options.ALL.values()]

    assert len(variables) > 5
    assert [name for name in variables if f"`{name}`" not in page("running.md")] == []


def test_every_command_is_documented_and_in_the_help():
    modules = {path.stem for package in PACKAGES for path in ROOT.glob(f"{package}/management/commands/[a-z]*.py")}
    commands = {name.replace("_", "-") for name in modules - {"tool_reference"}} | cli.QUICK_COMMANDS.keys()

    assert set(re.findall(r"^  ([a-z][\w-]+) ", cli.HELP, re.M)) == commands
    assert [name for name in commands if f"`flowstate {name}" not in page("running.md")] == []


def test_every_error_code_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    codes = set(re.findall(r'(?:Refusal\(\s*|missing=|invalid=)"(\w+)"', source))

    assert "too_long" in codes
    assert [code for code in codes if f"`{code}`" not in page("calls.md")] == []


def test_every_link_between_pages_leads_somewhere():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name} links to {target}"
