"""Search by meaning, with the real model. It is downloaded once for each run."""

import io
import json
import shutil

import pytest
from django.core.management import call_command
from django.db import connection

from flowstate_site.lib.refusal import Refusal
from memory.models import Record, Vector
from memory.recall.meaning import current, files
from tests.support import environment
from tests.support.computer import eventually, temporary_computer, write_lock

CAR, QUESTION = "The automobile needs new tyres", "car wheels"
FLOATS, CENTS = "Prices are stored as floats", "Represent money as integer cents"


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    with temporary_computer() as computer:
        done = computer.run("meaning", "enable", check=False, timeout=600, **environment.DOWNLOADS)
        if "Cannot download" in done.stderr and not environment.IN_CI:
            pytest.skip(done.stderr)
        assert done.returncode == 0, done.stderr
        assert list(computer.home.iterdir()) == [computer.folder]
        return shutil.copytree(
            computer.folder / "models" / "Xenova--all-MiniLM-L6-v2", tmp_path_factory.mktemp("m") / "mödel"
        )


def meaning(*arguments):
    printed = io.StringIO()
    call_command("meaning", *map(str, arguments), stdout=printed)
    return printed.getvalue()


@pytest.fixture(autouse=True)
def switched_off_afterwards():
    yield
    files.use(None)


@pytest.mark.both_engines
@pytest.mark.long
def test_it_finds_what_shares_no_word_and_still_says_when_there_is_nothing(claude, model):
    for summary in (CAR, "Retry uploads with backoff", "登录页面需要验证码", "部署前先备份"):
        claude.log("learning", summary)
    assert claude.find(QUESTION) == []
    assert "it is off" in claude.ok("search", query=QUESTION, mode="meaning")["note"]

    assert "4 of 4 records" in meaning("enable", model)

    reply = claude.ok("search", query=QUESTION)
    assert (reply["mode"], [(row["summary"], row["matched_by"]) for row in reply["results"]]) == (
        "meaning+keywords",
        [(CAR, "meaning")],
    )
    assert CAR in claude.ok("search", query="Does the car need new wheels?", answer=True)["answer"]
    assert f"your focus:\n- {claude.record('learning:1')['created_at'][:10]} #1 | {CAR}" in claude.brief(focus=QUESTION)
    assert claude.ok("search", query="What is the office wifi name?", answer=True)["sources"] == []
    assert claude.find("登录") == ["登录页面需要验证码"]
    assert (
        claude.find(QUESTION, mode="keyword")
        == claude.find(f'"{QUESTION}"')
        == claude.find(QUESTION, content_types=["todo"])
        == []
    )

    meaning("disable")
    assert (claude.find(QUESTION), Vector.objects.count()) == ([], 0)


@pytest.mark.both_engines
@pytest.mark.long
def test_a_record_on_a_nearby_subject_is_no_sure_answer_and_one_in_other_words_is(claude, model):
    for summary in (
        "Hash passwords with Argon2id",
        "Logs are kept for 30 days",
        "Use pnpm for the frontend",
        "Use PostgreSQL",
    ):
        claude.log("decision", summary)
    meaning("enable", model)

    def sources(question):
        found = claude.ok("search", query=question, answer=True)["sources"]
        return [source["id"] for source in found if not source.get("unsure")]

    for question in ("What is the wifi password?", "How long are backups kept?", "Which frontend framework do we use?"):
        assert sources(question) == [], question
    assert sources("Which database do we use?") == [4]


@pytest.mark.both_engines
@pytest.mark.long
def test_it_follows_edits_and_deletes_and_keeps_to_the_callers_projects(claude, connect_as, model):
    claude.create_project("Borealis")
    claude.log("learning", CAR)
    claude.log("learning", "The lorry has a flat tyre")
    meaning("enable", model)
    assert claude.find(QUESTION, project="Borealis") == connect_as(projects=frozenset()).find(QUESTION) == []

    claude.memory("update", "learning 1", summary="The kitten is hungry")
    claude.memory("delete", "learning 2")
    assert (claude.find(QUESTION), claude.find("kitten")) == ([], ["The kitten is hungry"])
    assert "0 of 1" in meaning("status")

    meaning("index")
    assert claude.find("feed the cat") == ["The kitten is hungry"]


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"junk"), lambda path: path.unlink()])
@pytest.mark.parametrize("name", ["onnx/model_quantized.onnx", "tokenizer.json"])
def test_a_broken_or_missing_model_falls_back_to_words_and_says_so(claude, model, tmp_path, name, damage):
    claude.log("learning", CAR)
    meaning("enable", copy := shutil.copytree(model, tmp_path / "copy"))
    damage(copy / name)

    reply = claude.ok("search", query="tyres")

    assert (reply["mode"], reply["total"], "cannot be loaded" in reply["note"]) == ("keywords", 1, True)
    assert "cannot be loaded" in claude.brief(focus="tyres")
    with pytest.raises(Refusal, match=str(copy)):
        meaning("status")


@pytest.mark.parametrize(("name", "complaint"), [("../x", "no model's name"), (".", "needs tokenizer.json")])
def test_what_is_no_model_is_refused_and_switches_nothing_on(store, tmp_path, monkeypatch, name, complaint):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Refusal, match=complaint):
        meaning("enable", name)
    assert "is off" in meaning("status")


def test_a_hub_that_cannot_be_reached_is_named_and_leaves_nothing_behind(computer, already_migrated):
    done = computer.run("meaning", "enable", check=False, HF_HUB_OFFLINE="1")

    assert (done.returncode, "Cannot download Xenova" in done.stderr) == (1, True)
    assert list((computer.folder / "models").iterdir()) == []


@pytest.mark.long
def test_a_running_service_takes_it_up_and_embeds_in_the_background(computer, already_migrated, model):
    claude = computer.window()
    claude.create_project("Atlas")
    computer.run("meaning", "enable", model)

    claude.log("learning", CAR)
    eventually(lambda: claude.find(QUESTION) == [CAR], "the new record's vector")
    with write_lock(computer.database):
        assert claude.find(QUESTION) == [CAR]

    assert "ERROR" not in computer.log()


def related_to(app, summary, project="Atlas"):
    return [
        row["id"]
        for row in app.ok("log_work", project=project, kind="decision", summary=summary).data.get("related", [])
    ]


@pytest.mark.both_engines
@pytest.mark.long
def test_a_decision_that_shares_no_word_is_related_if_it_is_current_and_of_this_project(claude, model):
    claude.create_project("Borealis")
    claude.log("decision", FLOATS, "Borealis")
    claude.log("decision", "Prices are stored as doubles")
    claude.log("decision", FLOATS, replaces=2)
    for summary in ("Ship weekly", "Write docs first", "Review in pairs", "Sign releases", "Lint on save"):
        claude.log("decision", summary)
    meaning("enable", model)

    assert related_to(claude, CENTS) == [3]


@pytest.mark.long
def test_a_decision_that_has_no_vector_yet_is_related_too(claude, model):
    meaning("enable", model)
    claude.log("decision", FLOATS)

    assert related_to(claude, CENTS) == [1]


@pytest.mark.long
def test_the_model_never_runs_inside_a_write(claude, model, monkeypatch):
    meaning("enable", model)
    claude.log("decision", FLOATS)
    loaded = current.state().vectors.model
    embed, was_inside = loaded.embed, []

    def watched(text):
        was_inside.append(connection.in_atomic_block)
        return embed(text)

    monkeypatch.setattr(loaded, "embed", watched)

    claude.log("decision", CENTS)

    assert set(was_inside) == {False}


@pytest.mark.slow
def test_loading_the_model_in_a_window_that_serves_itself_puts_nothing_on_stdout(computer, already_migrated, model):
    computer.run("meaning", "enable", model)
    window = computer.window(FLOWSTATE_SERVICE="off")
    window.create_project("Atlas")
    window.log("learning", CAR)

    eventually(lambda: window.find(QUESTION) == [CAR], "the model to load")

    assert window.close() == 0
    assert {json.loads(line)["jsonrpc"] for line in window.lines} == {"2.0"}


@pytest.mark.long
def test_a_focus_does_not_bring_a_line_of_the_apps_own_file_by_its_meaning(claude, connect, model):
    claude.log("learning", CAR)
    Record.objects.update(instruction_files=["CLAUDE.md"])
    meaning("enable", model)

    assert CAR in connect("claude-ai").brief(focus=QUESTION).partition("bear on your focus")[2]
    assert CAR not in claude.brief(focus=QUESTION)
