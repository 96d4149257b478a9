"""`flowstate learn` notices lines that have left their instruction files."""

import pytest

from tests.support import owner
from tests.support.imports import approve_imports, command, summaries
from tests.support.learning import learn, tied_repository, write

NPM, PNPM, TILES = "Use npm for installing packages", "Use pnpm for installing packages", "Tiles are 512 pixels wide"
GONE = "No longer in their instruction files"


@pytest.fixture
def repository(claude, tmp_path):
    folder = tied_repository(claude, tmp_path)
    write(folder, {"AGENTS.md": f"- {NPM}\n- {TILES}\n"})
    learn()
    write(folder, {"AGENTS.md": f"- {PNPM}\n- {TILES}\n"})
    return folder


def test_away_from_a_terminal_it_names_the_record_and_the_command(repository):
    assert learn().endswith(
        f"{GONE}, but still shown as current:\n  learning #1: {NPM}\n"
        'To delete them, run `flowstate learn --project "#1"` at a terminal.\n'
    )


@pytest.mark.long
@pytest.mark.parametrize(("answer", "left"), [("y", [TILES, PNPM]), ("n", [NPM, TILES, PNPM])])
def test_at_a_terminal_the_owner_decides_whether_it_goes(repository, answer, left):
    owner.run("learn", "--project", "Atlas", typing=["y", answer])

    assert summaries() == left


def test_the_lines_of_a_deleted_file_are_gone(repository):
    (repository / "AGENTS.md").unlink()

    assert f"learning #2: {TILES}" in learn()


def test_a_line_that_moved_to_another_file_is_not(repository):
    write(repository, {"CLAUDE.md": f"- {NPM}\n"})

    assert GONE not in learn()


def test_nor_is_one_that_the_owner_has_pinned(repository):
    owner.pin("learning 1")

    assert GONE not in learn()


def test_nor_is_one_of_a_file_that_was_imported_from_elsewhere(repository, tmp_path):
    write(tmp_path, {"other/GEMINI.md": "- Roads are drawn last"})
    command("import", tmp_path / "other" / "GEMINI.md", "--project", "Atlas")
    approve_imports()

    assert "Roads" not in learn()
