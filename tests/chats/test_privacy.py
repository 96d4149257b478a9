"""Chats stay on this computer, and what is forgotten or erased is gone from the bytes and never read again."""

import shutil
from datetime import timedelta

import pytest
from django.conf import settings

from identity.actor import IdentifiedBy
from memory.models import Project
from tests.pages.conftest import text_of
from tests.support import owner
from tests.support.git import repository
from tests.support.on_disk import files_holding
from tests.support.transcripts import Chat

SAID = "The quokka contract is worth two million"
OUTSIDERS = {
    "a key on this computer": {"on_this_computer": True},
    "the shared token": {"identified_by": IdentifiedBy.SHARED_TOKEN, "on_this_computer": True},
    "a remote app": {"identified_by": IdentifiedBy.OAUTH_CLIENT, "through_relay": True},
}


@pytest.fixture
def talk(claude, chat):
    chat.asks("Write up the terms").edits("quokka.md").answers(SAID)
    assert SAID in claude.brief()
    return chat


def is_gone(word="quokka"):
    return files_holding(word, settings.DATA_FOLDER) == []


@pytest.mark.parametrize("outsider", OUTSIDERS)
def test_no_key_or_remote_app_gets_a_chat(connect_as, talk, outsider):
    app = connect_as(**OUTSIDERS[outsider])
    calls = [
        {"query": "contract"},
        {"query": "contract", "answer": True},
        {"query": "chat:2"},
        {"content_types": ["chat"]},
    ]

    answers = [app.brief(), *(app.call("search", **call).text for call in calls)]
    answers.append(app.call("log_work", project="Atlas", kind="change", summary="Copied", chat=2).text)

    assert [answer for answer in answers if "quokka" in answer or "terms" in answer] == []


def test_the_link_in_a_brief_shows_no_chat(visitor, talk):
    pages = [visitor.get(path).text for path in ("/search/?q=contract", "/chats/2/", "/projects/1/brief/")]

    assert [page for page in pages if "quokka" in page] == []


def test_the_owner_can_share_chats_with_keys_for_the_projects_that_those_see(claude, connect_as, talk):
    claude.create_project("Borealis")
    limited = connect_as(projects=frozenset([Project.objects.get(name="Borealis").uuid]))

    owner.run("chats", "share", "on", typing=["y"])

    assert connect_as().find("contract") == [SAID]
    assert limited.find("contract") == []
    assert limited.call("search", query="chat:2").code == "record_not_found"


@pytest.mark.parametrize("words", [("share", "on"), ("forget",)])
def test_an_ai_at_the_command_line_can_neither_share_nor_forget(claude, connect_as, talk, words):
    assert owner.piped("chats", *words).status == 1
    assert (claude.find("contract"), connect_as().find("contract")) == ([SAID], [])


@pytest.mark.long
def test_no_export_or_backup_has_a_chat(talk, tmp_path):
    out = tmp_path / "out"
    out.mkdir()

    for words in (
        ["export", out / "all.jsonl"],
        ["export-md", "--project", "Atlas", "--out", out / "atlas.md"],
        ["backup"],
    ):
        ran = owner.piped(*words)
        assert ran.status == 0, ran.screen

    assert files_holding("Atlas", out)
    assert files_holding("quokka", out) == []
    assert {name.partition("-")[0] for name in files_holding("quokka", settings.DATA_FOLDER)} == {"chats.sqlite3"}


@pytest.mark.parametrize("which", [[], ["--project", "Atlas"], ["chat:1"]])
def test_forget_removes_a_chat_from_the_bytes(talk, which):
    assert not is_gone()

    owner.run("chats", "forget", *which, typing=["y"])

    assert is_gone()


def test_forgetting_one_chat_or_project_leaves_the_others(claude, new_chat, talk, found, tmp_path):
    claude.create_project("Borealis", folder=str(repository(tmp_path / "other")))
    new_chat(tmp_path / "other").asks("The wombat contract")
    new_chat().asks("The numbat contract")
    claude.brief()

    owner.run("chats", "forget", "chat:1", typing=["y"])
    owner.run("chats", "forget", "--project", "Borealis", typing=["y"])

    assert found("contract") == ["The numbat contract"]


def test_a_forgotten_chat_is_not_read_again_when_it_goes_on_or_is_copied(claude, talk):
    owner.run("chats", "forget", "chat:1", typing=["y"])

    talk.asks("So far: the quokka contract", isCompactSummary=True)
    shutil.copy(talk.path, talk.path.with_name("forked.jsonl"))
    owner.piped("chats", "off")
    owner.piped("chats", "on", "--yes")
    claude.brief()

    assert is_gone()


def test_forgetting_all_covers_past_chats_that_were_not_read_yet_and_no_new_ones(home, repo, found):
    Chat(home, repo, ago=timedelta(days=1)).asks("The quokka contract")

    owner.run("chats", "forget", typing=["y"])
    Chat(home, repo).asks("The wombat contract")
    owner.piped("chats", "on", "--yes")

    assert found("contract") == ["The wombat contract"]


def test_erase_removes_one_passage_which_is_not_read_again(claude, chat, found):
    chat.asks("Write up the contract").answers(SAID)
    claude.brief()

    owner.run("erase", "chat:2", typing=["y"])
    shutil.copy(chat.path, chat.path.with_name("resumed.jsonl"))

    assert found("contract") == ["Write up the contract"]
    assert is_gone()


@pytest.mark.sqlite
def test_erasing_a_record_takes_the_passages_that_it_was_made_of_or_that_quote_it(claude, chat, found):
    chat.asks("A quokka deal, two million").answers(f"I logged: {SAID}.").asks("Now the wombat deal")
    claude.brief()
    claude.log("decision", SAID, chat=1)
    claude.memory("delete", "decision 1")

    ran = owner.run("erase", "decision:1", typing=["y"])

    assert "2 passages of chats with its words: chat:1, chat:2" in ran.screen
    assert is_gone()
    assert found("deal") == ["Now the wombat deal"]


@pytest.mark.long
def test_erasing_a_project_takes_its_chats(talk):
    owner.delete_project("Atlas")

    owner.run("erase", "project:1", typing=["y"])

    assert is_gone()


def test_the_switch_in_the_settings_asks_before_anything_is_read(home, repo, me, found):
    Chat(home, repo).asks(SAID)

    assert "Read your chats?" in me.send("/settings/chats/", to="on")
    assert found("quokka") == []
    assert "and Cursor: on" in text_of(me.send("/settings/chats/", to="on", confirmed="yes"))
    assert found("quokka") == [SAID]


def test_a_visitor_cannot_switch_chats_on(home, repo, visitor, found):
    Chat(home, repo).asks(SAID)

    visitor.post("/settings/chats/", {"to": "on", "confirmed": "yes"})

    assert found("quokka") == []


def test_the_page_of_a_chat_forgets_it_after_asking(talk, me):
    assert "Forget 1 chat for good?" in me.send("/chats/2/forget/")
    assert not is_gone()

    me.send("/chats/2/forget/", confirmed="yes")

    assert is_gone()
