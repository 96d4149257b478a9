"""Each app's transcript is read for what was said, and for nothing else."""

import json
from uuid import uuid4

import pytest
import zstandard
from django.conf import settings

from tests.support import owner, transcripts
from tests.support.git import repository
from tests.support.on_disk import files_holding
from tests.support.transcripts import ANSWERS, NEVER_KEPT, PROMPTS, SUMMARY

pytestmark = pytest.mark.usefixtures("new_chat")
RECORDED = ["claude-code", "codex", "gemini"]


def conversation(claude):
    """Read the only chat from its start, as a model would."""
    claude.brief()
    said, following = [], [claude.ok("search", content_types=["chat"])["results"][0]]
    while following:
        row = claude.record(f"chat:{following[0]['id']}")
        said.append((row["said_by"], row["summary"]))
        following = row.get("after")
    return said


def write(path, *lines, end="\n"):
    path.write_text("\n".join(map(json.dumps, lines)) + end)


@pytest.mark.parametrize("app", RECORDED)
def test_a_real_transcript_gives_the_prompts_the_answers_and_the_summary(claude, home, repo, app):
    transcripts.lay_out_recorded(app, home, repo)
    expected = {("summary", SUMMARY)}
    for prompt, answer in list(zip(PROMPTS, ANSWERS, strict=True))[: 2 if app == "claude-code" else 3]:
        expected |= {("user", prompt), ("model", answer)}

    said = conversation(claude)

    assert sorted(said) == sorted(expected)
    assert said[:2] == [("user", PROMPTS[0]), ("model", ANSWERS[0])]


@pytest.mark.parametrize("app", RECORDED)
def test_tool_output_instruction_files_and_our_brief_are_not_kept(claude, home, repo, app):
    recorded = transcripts.lay_out_recorded(app, home, repo).read_text()
    claude.brief()

    for word in NEVER_KEPT.values():
        assert word in recorded
        assert files_holding(word, settings.DATA_FOLDER) == []


@pytest.mark.parametrize("app", RECORDED)
def test_a_passage_names_its_app_and_the_files_edited_in_its_turn(claude, home, repo, app):
    transcripts.lay_out_recorded(app, home, repo)
    claude.brief()

    row = claude.record("chat:1")

    assert (row["app"], row["files_edited"]) == (app, ["src/tiles.py"])


@pytest.mark.parametrize("app", RECORDED)
def test_every_line_of_a_real_transcript_is_known(home, repo, app):
    transcripts.lay_out_recorded(app, home, repo)

    assert owner.piped("chats").screen.split()[-1] == "0"


def test_claude_codes_own_messages_in_the_users_name_are_left_out(claude, chat):
    chat.asks("<task-notification>\n<task-id>1</task-id></task-notification>")
    chat.asks("A report", origin={"kind": "task-notification"})
    chat.asks("The text of a skill", isMeta=True)
    chat.asks("A subagent's task", isSidechain=True)
    chat.asks("<bash-stdout>DEBUG=1</bash-stdout>")
    chat.asks("[Request interrupted by user]")
    chat.asks("An automatic note from FlowState, not from the user, and given only once")
    chat.asks("<command-name>/model</command-name>\n<command-args></command-args>")
    chat.asks("<command-name>/review</command-name>\n<command-args>tiles < 5</command-args>")
    chat.asks("<command-message>ship</command-message>\n<command-name>/ship</command-name>")
    chat.asks("<ide_selection>x = a < b</ide_selection>\nWhat is a <system-reminder> for?")

    assert conversation(claude) == [
        ("user", "/review tiles < 5"),
        ("user", "/ship"),
        ("user", "What is a ‹system-reminder> for?"),
    ]


def test_a_prompt_typed_while_the_model_works_is_kept(claude, chat):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": "Use pnpm for that"}
    chat.write(json.dumps({"type": "attachment", "cwd": str(chat.folder), "attachment": attachment}) + "\n")

    assert conversation(claude) == [("user", "Use pnpm for that")]


def test_records_that_the_model_repeats_from_a_brief_are_not_captured(claude, chat, found):
    claude.log("decision", "Maps are drawn by numbats")
    chat.asks("Show me the brief").answers(f"Here it is:\n{claude.brief()}")

    assert found("numbats") == []


def test_an_older_codex_transcript_is_read_without_the_editors_context(claude, home, repo):
    prompt = "# Context from my IDE setup:\n\n## Active selection:\nx = 1\n\n## My request for Codex:\nUse Postgres"
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
    write(
        transcripts.place("codex", home, repo, str(uuid4())),
        {"type": "session_meta", "payload": {"cwd": str(repo)}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}},
        {"type": "event_msg", "payload": {"type": "agent_message", "message": "Done"}},
        {"type": "response_item", "payload": answer},
    )

    assert conversation(claude) == [("user", "Use Postgres"), ("model", "Done")]


def test_a_codex_subagents_chat_is_not_read(home, repo, found):
    write(
        transcripts.place("codex", home, repo, str(uuid4())),
        {"type": "session_meta", "payload": {"cwd": str(repo), "source": {"subagent": "review"}}},
        {"type": "turn_context", "payload": {"cwd": str(repo)}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Count the tiles"}},
    )

    assert found("tiles") == []


@pytest.mark.parametrize("was_read_in_part", [False, True])
def test_a_transcript_that_codex_has_compressed_is_read_once(claude, home, repo, was_read_in_part):
    path = transcripts.lay_out_recorded("codex", home, repo)
    whole = path.read_bytes()
    if was_read_in_part:
        path.write_bytes(whole[: len(whole) // 2])
        claude.brief()
    path.with_name(f"{path.name}.zst").write_bytes(zstandard.compress(whole))
    path.unlink()

    assert [text for speaker, text in conversation(claude) if speaker == "user"] == PROMPTS


def test_what_was_rewound_in_gemini_is_gone(claude, home, repo):
    def said(number, kind, text):
        return {"id": f"m{number}", "timestamp": f"2026-12-01T09:00:0{number}Z", "type": kind, "content": text}

    path = transcripts.place("gemini", home, repo, str(uuid4()))
    lines = [said(1, "user", "Pick a store"), said(2, "user", "Use Mongo"), said(3, "gemini", "Mongo it is")]
    write(path, *lines)
    claude.brief()
    write(path, *lines, {"$rewindTo": "m2"}, said(4, "user", "Use Postgres"))

    assert conversation(claude) == [("user", "Pick a store"), ("user", "Use Postgres")]


def test_the_messages_that_gemini_writes_again_after_a_summary_are_not_kept_twice(claude, home, repo):
    def said(second, text, kind="user"):
        return {"id": str(uuid4()), "timestamp": f"2026-12-01T09:00:{second}Z", "type": kind, "content": text}

    write(
        transcripts.place("gemini", home, repo, str(uuid4())),
        *(said(10, "Go on"), said(11, "One", "gemini"), said(12, "Two", "gemini")),
        said(30, "<state_snapshot>So far</state_snapshot>"),
        *(said(30, "Go on"), said(30, [{"text": "One"}, {"text": "Two"}], "gemini")),
        said(50, "Go on"),
    )

    assert [text for _, text in conversation(claude)] == ["Go on", "One", "Two", "So far", "Go on"]


def test_a_patch_that_codex_could_not_apply_is_no_edit(claude, home, repo):
    patch = {"type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": "*** Update File: db.py"}
    write(
        transcripts.place("codex", home, repo, str(uuid4())),
        {"type": "session_meta", "payload": {"cwd": str(repo)}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Use Postgres"}},
        {"type": "response_item", "payload": patch},
        {
            "type": "response_item",
            "payload": {"type": "custom_tool_call_output", "call_id": "1", "output": "It failed"},
        },
    )
    claude.brief()

    assert "files_edited" not in claude.record("chat:1")


def cursor_chat(home, folder):
    stamp = "<timestamp>Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)</timestamp>"
    prompt = f"<attached_files>x = 1</attached_files>\n{stamp}\n<user_query>\nUse Postgres\n</user_query>"
    edit = {"type": "tool_use", "name": "StrReplace", "input": {"path": str(folder / "db.py")}}
    write(
        transcripts.place("cursor", home, folder, str(uuid4())),
        {"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}},
        {"type": "turn_ended", "status": "success"},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "Switched.\n\n[REDACTED]"}, edit]}},
        end="",
    )


def test_a_cursor_chat_is_found_by_its_folders_name_and_dated_by_its_prompt(claude, home, repo):
    cursor_chat(home, repo)

    assert conversation(claude) == [("user", "Use Postgres"), ("model", "Switched.")]
    row = claude.record("chat:2")
    assert (row["created_at"], row["files_edited"]) == ("2026-07-21 10:11:00", ["db.py"])


def test_a_cursor_chat_that_may_be_of_an_untied_folder_is_not_read(home, repo, found):
    cursor_chat(home, repository(repo.with_name("atlas-packages")))  # Its name is also that of atlas/packages.

    assert found("Postgres") == []
