"""The shim's stdin and stdout."""

import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support.briefs import project_in
from tests.support.computer import Computer, eventually, is_being_written, slow_trigger
from tests.support.environment import FLOWSTATE
from tests.support.git import commit, repository

TWO_MB = 2 * 1024 * 1024


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    computer = Computer(tmp_path_factory.mktemp("home").resolve())
    computer.window().create_project("Atlas")
    yield computer
    computer.shut_down()


@pytest.mark.long
@pytest.mark.parametrize("service", ["on", "off"])
def test_stdout_carries_json_rpc_only_through_first_start_migration_and_a_failing_call(computer, service):
    window = computer.window(FLOWSTATE_SERVICE=service)
    window.create_project("Atlas")
    computer.sql("DROP TABLE memory_counter")

    assert window.call("log_work", project="Atlas", kind="todo", summary="Private words").code == "tool_failed"

    assert window.close() == 0
    assert [json.loads(line)["jsonrpc"] for line in window.lines] == ["2.0"] * 4
    assert "no such table" in computer.log()
    assert "Private words" not in computer.log()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.cold_start
@pytest.mark.long
def test_no_child_and_no_stray_print_can_reach_the_protocol_pipes(computer):
    window = computer.window(stderr=subprocess.PIPE)
    pipes = {os.readlink(f"/proc/self/fd/{pipe.fileno()}") for pipe in (window.process.stdin, window.process.stdout)}  # noqa: PTH115

    def opened(pid, descriptors):
        return {os.readlink(f"/proc/{pid}/fd/{number}") for number in descriptors}  # noqa: PTH115

    (service,) = psutil.Process(window.process.pid).children()
    assert opened(service.pid, [0, 1, 2]) == {os.devnull}
    assert not opened(service.pid, os.listdir(f"/proc/{service.pid}/fd")) & pipes  # noqa: PTH208
    assert not opened(window.process.pid, [0, 1]) & pipes


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_git_capture_in_a_window_that_serves_itself_keeps_off_the_protocol_pipes(computer, already_migrated):
    repo, noted = repository(computer.home / "atlas"), computer.home / "noted"
    computer.run("projects", "create", "Atlas", repo)
    computer.run("git-capture", "enable", cwd=repo)
    noting_git = computer.home / "bin" / "git"
    noting_git.parent.mkdir()
    noting_git.write_text(
        f'#!/bin/sh\nopened=$(readlink /proc/$$/fd/*)\necho "$opened" >> "{noted}"\nexec {shutil.which("git")} "$@"'
    )
    noting_git.chmod(0o700)
    window = computer.window(FLOWSTATE_SERVICE="off", PATH=f"{noting_git.parent}:{os.environ['PATH']}")
    pipes = {os.readlink(f"/proc/self/fd/{pipe.fileno()}") for pipe in (window.process.stdin, window.process.stdout)}  # noqa: PTH115

    commit(repo)
    eventually(lambda: window.find("work"), "the commit to be captured")

    assert window.close() == 0
    assert {json.loads(line)["jsonrpc"] for line in window.lines} == {"2.0"}
    assert "pipe:" in noted.read_text()
    assert not pipes & set(noted.read_text().splitlines())


def test_with_the_service_up_a_window_loads_nothing_but_the_standard_library(running):
    # -S leaves out site-packages, so any other import would fail.
    root = os.path.dirname(sys.modules["flowstate_site"].__path__[0])  # noqa: PTH120
    window = running.window(command=[sys.executable, "-S", "-m", "flowstate_site"], PYTHONPATH=root)

    assert project_in(window.brief()) == "Atlas"


def test_the_bare_command_is_the_server_when_an_app_starts_it(running):
    assert project_in(running.window(arguments=[]).brief()) == "Atlas"


@pytest.mark.slow
def test_the_core_profile_is_set_by_a_flag_or_by_the_environment(running):
    windows = [
        running.app("cursor"),
        running.app("cursor", "--tools", "core"),
        running.app("cursor", FLOWSTATE_TOOLS="core"),
    ]

    assert [len(window.ask("list_tools").tools) for window in windows] == [12, 6, 6]


def test_requests_piped_in_are_all_answered_before_the_shim_exits(running):
    window = running.window()
    calls = [window.begin("log_work", project="Atlas", kind="todo", summary=f"Piped {n}") for n in range(30)]

    assert window.close() == 0

    assert sorted(window.receive()["id"] for _ in calls) == calls


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"hello", -32700),
        (b'{"jsonrpc": "2.0", "id": 5, "method": "ping", "x": "\xff"}', -32700),
        (b"[" * 100_000, -32700),
        (b'[{"jsonrpc": "2.0", "id": 5, "method": "ping"}]', -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
        (b'{"id": 5, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 5}', -32600),
        (b'{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": {"name": 7}}', -32602),
        (b'{"jsonrpc": "2.0", "id": 5, "method": "dance"}', -32601),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_gets_a_protocol_error_and_the_window_goes_on(running, line, code):
    window = running.window()

    window.write(line + b"\n")

    assert window.receive()["error"]["code"] == code
    assert window.brief().startswith("FlowState brief")


def test_a_byte_order_mark_blank_lines_and_crlf_are_fine(running):
    window = running.window()

    window.write(b'\r\n\xef\xbb\xbf{"jsonrpc": "2.0", "id": "p", "method": "ping"}\r\n')

    assert window.receive() == {"jsonrpc": "2.0", "id": "p", "result": {}}


@pytest.mark.parametrize("order", [("jsonrpc", "id", "method", "params"), ("method", "params", "jsonrpc", "id")])
def test_a_request_over_two_megabytes_is_refused_as_too_long(running, order):
    window = running.window()
    arguments = {"id": 99, "project": "Atlas", "kind": "todo", "summary": "Huge", "padding": "x" * 3 * TWO_MB}
    parts = {"jsonrpc": "2.0", "id": 41, "method": "tools/call", "params": {"name": "log_work", "arguments": arguments}}

    window.write(json.dumps({key: parts[key] for key in order}).encode() + b"\n")

    assert window.finish(41).code == "too_long"
    assert window.find("huge") == []


def test_the_sdks_client_reads_that_refusal_and_a_request_just_under_the_limit_gets_through(running):
    claude = running.app("claude-code", era="2026-07-28")

    assert claude.call("search", padding="x" * TWO_MB).code == "too_long"
    assert claude.ok("search", padding="x" * (TWO_MB - 1000))["ignored_arguments"] == ["padding"]


@pytest.mark.long
@pytest.mark.parametrize("code_page", ["cp1252", "gbk"])
def test_text_survives_any_code_page_and_half_an_emoji_is_replaced(computer, code_page):
    narrow = {"PYTHONIOENCODING": code_page, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    claude = computer.app("claude-code", **narrow)
    claude.create_project("Atlas")
    window = computer.window(**narrow)

    claude.log("learning", "Привет → 部署 ✅")
    window.log("learning", "cut \ud83d")

    assert window.find("привет") == ["Привет → 部署 ✅"]
    assert claude.find("cut") == ["cut \ufffd"]
    status = computer.start("status", command=FLOWSTATE, **narrow)
    assert (b"memory.sqlite3" in status.stdout.read(), status.wait()) == (True, 0)


@pytest.mark.long
def test_a_cancelled_write_that_is_sent_again_is_saved_once(computer):
    window = computer.window()
    window.create_project("Atlas")
    computer.sql(slow_trigger("memory_record", rows=4_000_000))
    write = {"project": "Atlas", "kind": "decision", "summary": "Use Postgres"}
    first = window.begin("log_work", **write)
    eventually(lambda: is_being_written(computer.database), "the write to begin")

    window.notify("notifications/cancelled", requestId=first)
    again = window.call("log_work", **write)

    assert (again["already_saved"], again["receipt"]["saved"]) == (True, ["decision #1"])
    assert computer.sql("SELECT count(*) FROM memory_record") == [(1,)]
