"""What the hooks make of a project's commits."""

import pytest

from tests.support import git, owner
from tests.support.computer import eventually
from tests.support.hooks import DECISION, FILE, GOTCHA, PROMPT

pytestmark = pytest.mark.long


@pytest.fixture
def learned(running, project, chat):
    """More commits than a search ranks, all on the subject of the prompt and on the file."""
    git.add_history(chat.folder, [git.Made(f"{PROMPT}, part {number}", (FILE,)) for number in range(600)])
    assert "Saved 60" in owner.run("learn", "--project", project, typing=["y"], computer=running).screen


def records_in(text):
    return [line.partition(" | ")[2] for line in text.splitlines() if line.startswith("- ")]


def test_a_prompt_brings_its_decision_and_no_commit(chat, learned):
    assert records_in(chat.prompts(PROMPT)) == [DECISION]


def test_a_file_brings_its_gotcha_and_no_commit(chat, learned):
    assert records_in(chat.reads(chat.folder.parent / FILE)) == [GOTCHA]


def test_the_next_chat_starts_with_what_the_last_one_explained_only_in_a_commit(running, project, chat):
    running.run("git-capture", "enable", "--project", project)

    git.git(chat.folder, "commit", "--allow-empty", "-m", "Parse triggers", "-m", "We use sqlglot after all.")

    eventually(lambda: running.claude.find("triggers after all", project=project, content_types=["change"]), "capture")
    assert "Parse triggers - We use sqlglot after all." in records_in(chat.another().context("codex"))
