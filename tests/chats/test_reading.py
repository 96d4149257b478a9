"""Transcripts are read only after a yes, only for tied folders, and each from where it was left."""

import json
import random

import pytest
from django.conf import settings

from memory.chats import transcripts
from tests.support import owner, secret_forms
from tests.support.git import git, repository
from tests.support.on_disk import files_holding
from tests.support.transcripts import Chat


def test_nothing_is_read_before_the_owner_has_agreed(home, repo, found):
    Chat(home, repo).asks("Is the quokka cache warm?")

    assert found("quokka") == []
    assert files_holding("quokka", settings.DATA_FOLDER) == []


def test_a_yes_at_the_terminal_reads_the_past_chats(claude, home, repo):
    Chat(home, repo).asks("Is the quokka cache warm?").answers("It is.")

    ran = owner.run("chats", "on", typing=["y"])

    assert "Claude Code  1      2" in ran.screen
    assert claude.find("quokka") == ["Is the quokka cache warm?"]


@pytest.mark.parametrize(
    "switch_on", [lambda: owner.piped("chats", "on"), lambda: owner.run("chats", "on", typing=[""])]
)
def test_a_piped_y_or_a_bare_enter_is_no_yes(home, repo, found, switch_on):
    Chat(home, repo).asks("Is the quokka cache warm?")

    assert switch_on().status == 1
    assert found("quokka") == []


def test_an_app_folder_that_the_owners_shell_names_is_read_by_a_service_without_that_variable(repo, found, tmp_path):
    owner.piped("chats", "on", "--yes", CLAUDE_CONFIG_DIR=str(tmp_path / ".claude"))
    Chat(tmp_path, repo).asks("Is the quokka cache warm?")

    assert len(found("quokka")) == 1


def test_off_stops_the_reading_and_hides_what_was_read(chat, found):
    chat.asks("Is the quokka cache warm?")
    assert found("quokka")

    owner.piped("chats", "off")
    chat.asks("And the wombat cache?")

    assert found("quokka") == []
    assert files_holding("wombat", settings.DATA_FOLDER) == []


def test_a_chat_in_an_untied_folder_leaves_no_trace(new_chat, found, tmp_path):
    new_chat(repository(tmp_path / "diaryfolder")).asks("Is the quokka cache warm?")

    assert found("quokka") == []
    assert files_holding("quokka", settings.DATA_FOLDER) + files_holding("diaryfolder", settings.DATA_FOLDER) == []


def test_tying_a_folder_later_reads_its_past_chats(claude, new_chat, found, tmp_path):
    other = repository(tmp_path / "other")
    new_chat(other).asks("Is the quokka cache warm?")
    claude.brief()

    claude.create_project("Borealis", folder=str(other))

    assert found("quokka", project="Borealis") == ["Is the quokka cache warm?"]
    assert found("quokka", project="Atlas") == []


def test_a_project_that_is_deleted_and_made_anew_has_its_folders_chats(claude, chat, found):
    chat.asks("Is the quokka cache warm?")
    claude.brief()

    owner.delete_project("Atlas")
    claude.create_project("Atlas", folder=str(chat.folder))

    assert found("quokka") == ["Is the quokka cache warm?"]


def test_a_chat_in_a_worktree_belongs_to_the_project(claude, new_chat, repo, tmp_path):
    git(repo, "worktree", "add", "--quiet", tmp_path / "fix")
    new_chat(tmp_path / "fix").asks("Warm the quokka cache").edits("packages/web/app.js")
    claude.brief()

    assert claude.record("chat:1")["files_edited"] == ["packages/web/app.js"]


def test_what_is_said_while_a_chat_is_in_an_untied_folder_is_not_kept(chat, found, tmp_path):
    chat.asks("quokka one").asks("quokka two", cwd=str(tmp_path)).asks("quokka three")

    assert sorted(found("quokka")) == ["quokka one", "quokka three"]


def test_a_half_written_line_waits_for_its_end(chat, found):
    line = chat.line("user", "Is the quokka cache warm?")
    chat.asks("Hello").write(line[:60])
    assert found("quokka") == []

    chat.write(line[60:])

    assert found("quokka") == ["Is the quokka cache warm?"]
    assert owner.piped("chats").screen.split()[-1] == "0"


def test_a_file_that_the_app_writes_anew_is_read_again_without_repeats(claude, chat, found):
    chat.write(json.dumps({"type": "mode", "mode": "x" * 500}) + "\n").asks("quokka one")
    claude.brief()

    chat.path.write_text(chat.path.read_text().partition("\n")[2])
    chat.asks(f"quokka two {'and more ' * 80}")

    assert len(found("quokka")) == 2
    assert "Claude Code  1      2" in owner.piped("chats").screen


@pytest.mark.parametrize(
    "line",
    [
        "{not json",
        "[1, 2]",
        '{"type": "hologram"}',
        '{"type": "user", "message": null}',
        '{"type": "user", "cwd": 7, "message": {"content": "x"}}',
        '{"type": "user", "timestamp": "soon", "message": {"content": "x"}}',
        '{"type": "user", "message": {"content": [{"type": "text", "text": 7}]}}',
        pytest.param("[" * 9_000, id="nested"),
        pytest.param("x" * 25_000, id="too long"),
    ],
)
def test_an_unknown_line_is_skipped_and_counted(chat, found, line, monkeypatch):
    monkeypatch.setattr(transcripts, "LONGEST_LINE", 10_000)
    chat.asks("quokka one").write(f"{line}\n").answers("quokka two")

    assert len(found("quokka")) == 2
    assert owner.piped("chats").screen.split()[-1] == "1"


def test_characters_that_no_database_takes_do_not_stop_the_reading(chat, found):
    chat.asks("quokka \ud83d \0 one").edits("a\0\ud83d.py").asks("elsewhere", cwd="/\ud83d\0").answers("quokka two")

    assert len(found("quokka")) == 2


def chats_finding():
    return next(
        one for one in json.loads(owner.piped("doctor", "--json").screen)["findings"] if one["subject"] == "Chats"
    )


@pytest.mark.long
@pytest.mark.parametrize("understood_at_first", [False, True])
def test_doctor_says_when_a_reader_has_stopped_understanding_its_app(chat, understood_at_first):
    if understood_at_first:
        chat.asks("Hello").answers("Hello")
    chat.write('{"kind": "utterance", "words": "Hello"}\n' * 25)

    finding = chats_finding()

    assert finding["level"] == "fault"
    assert "Claude Code was not understood" in finding["text"]


@pytest.mark.long
def test_doctor_does_not_mind_new_kinds_of_line_between_the_messages(chat):
    chat.asks("Hello").write('{"type": "hologram"}\n' * 9).answers("Hello")

    assert chats_finding()["level"] == "ok"


def test_no_secret_that_was_said_is_in_the_data_folder(chat, found):
    chance = random.Random(1)
    places = [*secret_forms.PASSWORD_PLACES, *secret_forms.TOKEN_PLACES]
    planted = {secret_forms.hexadecimal(chance): place for place in places}
    for number, (secret, place) in enumerate(planted.items()):
        say = [chat.asks, chat.answers, lambda text: chat.asks(text, isCompactSummary=True)][number % 3]
        say(f"{'quokka ' * 138}\n{secret_forms.filled(place, secret)}")  # It would straddle two passages.

    assert found("quokka")
    assert files_holding("\n".join(secret[:12] for secret in planted), settings.DATA_FOLDER) == []


def test_a_password_that_the_model_repeats_without_its_label_is_cut_too(chat, found):
    chat.asks("Set DB_PASSWORD=Tr0ub4dor-x9 for staging").answers("Staging now signs in with Tr0ub4dor-x9.")

    assert "Staging now signs in with [secret left out]." in found("staging")
    assert files_holding("Tr0ub4dor", settings.DATA_FOLDER) == []


@pytest.mark.parametrize("is_output", [False, True])
def test_a_secret_is_known_again_when_another_process_reads_on(chat, found, is_output):
    if is_output:
        chat.calls("Bash", command="cat .env", output="DEBUG=1\nDB_PASSWORD=Tr0ub4dor-x9")
    else:
        chat.asks("Set DB_PASSWORD=Tr0ub4dor-x9")
    owner.piped("chats")

    chat.answers("Staging signs in with Tr0ub4dor-x9.")

    assert found("staging") == ["Staging signs in with [secret left out]."]


def test_a_chat_stays_with_its_project_when_its_folder_is_tied_to_another(claude, chat, found):
    chat.asks("quokka one")
    claude.brief()
    owner.run("projects", "unbind", "Atlas")
    claude.create_project("Borealis", folder=str(chat.folder))

    chat.asks("quokka two")

    assert [found("quokka", project=name) for name in ("Atlas", "Borealis")] == [["quokka one"], []]


def test_a_damaged_file_of_chats_keeps_nobody_from_the_records(claude, chat, me):
    claude.log("decision", "Use Postgres")
    (settings.DATA_FOLDER / "chats.sqlite3").write_bytes(b"damaged" * 1000)

    assert "Use Postgres" in claude.brief()
    assert claude.find("Postgres") == ["Use Postgres"]
    assert "cannot be used" in me.read("/settings/")
