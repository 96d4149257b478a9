"""The hooks do not tell an app what it has loaded from its own instruction files."""

import pytest

from tests.support.hooks import DECISION, FILE, GOTCHA, PROMPT

pytestmark = pytest.mark.long


@pytest.fixture
def claude_md(running, project, chat):
    """The project's decision and its gotcha were imported from this file."""
    its_records = f"project_id = (SELECT id FROM memory_project WHERE name = '{project}')"
    running.sql(f"""UPDATE memory_record SET instruction_files = '["CLAUDE.md"]' WHERE {its_records}""")
    file = chat.folder.parent / "CLAUDE.md"
    file.write_text(f"- {DECISION}\n- {GOTCHA}\n")
    return file


def test_the_brief_leaves_them_out_for_that_app_alone(chat, claude_md):
    assert GOTCHA not in chat.context("claude-code")
    assert GOTCHA in chat.another().context("codex")


def test_a_prompt_brings_none_of_them_until_the_file_is_gone(chat, claude_md):
    assert chat.prompts(PROMPT) == ""

    claude_md.unlink()

    assert DECISION in chat.prompts(PROMPT)


def test_a_file_brings_none_of_them_until_the_file_is_gone(chat, claude_md):
    assert chat.reads(claude_md.parent / FILE) == ""

    claude_md.unlink()

    assert GOTCHA in chat.another().reads(claude_md.parent / FILE)
