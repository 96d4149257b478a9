"""The manual shows what the product really prints. `__init__.py` explains how to write an example."""

from importlib import import_module
from importlib.util import find_spec

import pytest

pytest.importorskip("termios", reason="The examples are typed at a POSIX terminal.")

from tests.manual import pages, running
from tests.manual.homes import Home


@pytest.fixture
def desk(tmp_path):
    home = Home(tmp_path.resolve())
    yield home
    home.shut_down()


@pytest.mark.long
@pytest.mark.parametrize("page", pages.with_examples(), ids=lambda page: page.stem.lower())
def test_a_pages_examples_print_what_it_shows(page, desk, request):
    module = f"tests.manual.scenes.{page.stem.lower().replace('-', '_')}"
    scene = import_module(module) if find_spec(module) else None

    differences = running.differences(page, scene, desk)

    if request.config.getoption("--fill", default=False):
        pages.fill(page, differences)
    elif differences := list(differences):
        report = [f"{page.name}:{step.line + 1}: {step.text}\nreally gives:\n{output}" for step, output in differences]
        pytest.fail("\n\n".join(report), pytrace=False)


def test_filling_in_replaces_only_the_output_that_differs(desk, tmp_path):
    page = tmp_path / "page.md"
    right = "$ read -p 'Sure? [y/N] ' word; echo \"key: $word-7\"\nSure? [y/N] y\nkey: <key>\n"
    page.write_text(f"Text.\n\n```console\n{right}$ echo <key> ~\nstale\n```\n")

    pages.fill(page, running.differences(page, None, desk))

    assert page.read_text() == f"Text.\n\n```console\n{right}$ echo <key> ~\ny-7 /home/you\n```\n"


@pytest.mark.parametrize(("flag", "command"), [("", "false"), (" fails", "true")])
def test_a_command_has_to_end_as_its_block_says(desk, tmp_path, flag, command):
    page = tmp_path / "page.md"
    page.write_text(f"```console{flag}\n$ {command}\n```\n")

    with pytest.raises(AssertionError, match="ended with"):
        list(running.differences(page, None, desk))
