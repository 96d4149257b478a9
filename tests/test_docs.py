"""The manual keeps up with the product."""

import re

import pytest

from flowstate_site.management import quick_commands
from flowstate_site.reference.management.commands import reference
from tests.support.environment import ROOT

PACKAGES = ["flowstate_site", "identity", "memory", "relay", "review"]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", reference.PAGES)
def test_each_reference_is_current(computer, name):
    assert page(f"{name}.md") == computer.run("reference", name).stdout, f"Run `reference {name} > docs/{name}.md`."


def test_every_command_is_in_the_help_and_so_in_the_reference():
    modules = {path.stem for package in PACKAGES for path in ROOT.glob(f"{package}/**/management/commands/[a-z]*.py")}
    commands = {name.replace("_", "-") for name in modules - {"reference"}} | quick_commands.COMMANDS.keys()

    assert set(re.findall(r"^## (.+)", page("commands.md"), re.M)) == commands


def product_source():
    paths = (path for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    return "".join(path.read_text(encoding="utf-8") for path in paths if path.parent.name != "reference")


def documented_error_codes():
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`[^|]+)", page("errors.md"), re.M))))


def test_every_error_code_is_documented():
    codes = set(re.findall(r'(?:Refusal\(\s*|missing=|invalid=)"(\w+)"', product_source()))

    assert "too_long" in codes
    assert codes - documented_error_codes() == set()


def test_every_documented_error_code_is_still_in_use():
    source = product_source()

    assert [code for code in documented_error_codes() if f'"{code}"' not in source] == []


def test_every_link_between_pages_leads_to_a_file_and_a_heading_that_exist():
    for path in [
        ROOT / "README.md",
        ROOT / "AGENTS.md",
        ROOT / "CHANGELOG.md",
        ROOT / "llms.txt",
        *ROOT.glob("docs/*.md"),
    ]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text(encoding="utf-8")):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{path.name} links to {file}#{anchor}"


def test_llms_txt_lists_every_page_of_the_manual():
    listed = set(re.findall(r"\]\(docs/(\S+?)\)", (ROOT / "llms.txt").read_text(encoding="utf-8")))

    assert listed == {path.name for path in ROOT.glob("docs/*.md")}


def test_the_readme_lists_every_page_of_the_manual():
    table = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]

    assert set(re.findall(r"\]\(docs/(\S+?)\)", table)) == {path.name for path in ROOT.glob("docs/*.md")}


def test_every_picture_is_on_a_page():
    manual = "".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])

    assert set(re.findall(r"pictures/(\S+?)\)", manual)) == {path.name for path in ROOT.glob("docs/pictures/*")}


def test_every_path_that_the_architecture_names_exists():
    subjects = re.findall(r"`(\S+/__init__.py)`", page("architecture.md"))
    text = page("architecture.md") + "".join((ROOT / path).read_text(encoding="utf-8") for path in subjects)
    paths = re.findall(rf"`((?:{'|'.join(PACKAGES)}|tests)/[a-z_/.\d]*)`", text)

    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / path).exists()] == []


def anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
