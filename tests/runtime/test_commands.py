"""The `flowstate` command, its options, and the data folder."""

import os
import stat
import sys
from contextlib import suppress

import httpx2
import pytest

from flowstate_site import __version__


def database(computer, *arguments, **variables):
    return computer.run("status", *arguments, **variables).stdout.partition("Database:")[2].splitlines()[0].strip()


def test_a_flag_beats_the_environment_then_dotenv_then_config(computer):
    assert database(computer) == str(computer.database)
    computer.configure(db="config.db")
    assert database(computer) == str(computer.folder / "config.db")
    (computer.folder / ".env").write_text("FLOWSTATE_DB=dotenv.db")
    assert database(computer) == str(computer.folder / "dotenv.db")
    assert database(computer, FLOWSTATE_DB="~/variable.db") == str(computer.home / "variable.db")
    assert database(computer, "--db", "flag.db", FLOWSTATE_DB="variable.db") == str(computer.home / "flag.db")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "# mine\r\n\r\nOTHER=1\r\nexport FLOWSTATE_DB = 'mémo 1.db'  # why\r\n"),
        (".env", "FLOWSTATE_DB=mémo 1.db "),
        ("config.json", '\r\n{\r\n\t"db": "mémo 1.db", "port": null\r\n}\r\n'),
    ],
)
def test_an_options_file_reads_the_same_however_it_was_saved(computer, name, text, encoding):
    (computer.folder / name).write_bytes(text.encode(encoding))

    assert database(computer) == str(computer.folder / "mémo 1.db")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("config.json", '\n{\n"port": }', "line 3"),
        ("config.json", "[1]", "JSON object"),
        ("config.json", '{"tools": "many"}', "core, default or full"),
        (".env", "A=1\nFLOWSTATE_TOOLS core", "Line 2"),
        (".env", "FLOWSTATE_CALL_TIMEOUT=nan", "number of seconds"),
    ],
)
def test_a_broken_options_file_is_named_and_left_alone(computer, name, text, complaint):
    path = computer.folder / name
    path.write_text(text)

    failed = computer.run("mcp", check=False)

    assert (failed.returncode, failed.stdout) == (1, "")
    assert str(path) in failed.stderr
    assert complaint in failed.stderr
    assert path.read_text() == text


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["serv"], "Did you mean `serve`?"),
        (["serve", "--port", "http"], "--port must be a port number"),
        (["serve", "--port", "70000"], "--port must be a port number"),
        (["mcp", "--tools", "some"], "--tools must be core, default or full"),
        (["status", "--jsno"], "unrecognized arguments"),
        (["runserver"], "flowstate serve"),
        (["test"], "manage.py test"),
        (["changepassword", "nobody"], "does not exist"),
    ],
)
def test_a_wrong_command_line_says_what_is_wrong(computer, arguments, complaint):
    failed = computer.run(*arguments, check=False)

    assert failed.returncode != 0
    assert complaint in failed.stderr
    assert "Traceback" not in failed.stderr


@pytest.mark.long
def test_a_data_folder_that_cannot_be_made_is_named_at_the_terminal_and_to_the_app(computer):
    (computer.home / "file").touch()
    blocked = str(computer.home / "file" / "data")

    failed = computer.run("serve", check=False, FLOWSTATE_HOME=blocked)
    reply = computer.window(FLOWSTATE_HOME=blocked).call("start_here")

    assert (failed.returncode, reply.code) == (1, "flowstate_unavailable")
    assert "a file is in the way" in failed.stderr
    assert "a file is in the way" in reply["message"]


def test_help_and_version(computer):
    assert computer.run("--version").stdout == f"{__version__}\n"
    assert "--port" in computer.run("help", "serve").stdout
    assert "serve" in computer.run("--help").stdout
    assert [path.name for path in computer.folder.iterdir()] == ["config.json"]


@pytest.mark.long
@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_everything_is_written_inside_the_data_folder_and_only_for_the_owner(computer):
    (computer.folder / "config.json").unlink()
    computer.folder.rmdir()
    served = computer.serve("--port", "0")
    computer.window().create_project("Atlas")
    httpx2.get(served.link)

    assert list(computer.home.iterdir()) == [computer.folder]
    written = [computer.folder, *computer.folder.rglob("*")]
    assert {"memory.sqlite3-wal", "signing-key", "shared-token", "flowstate.log"} <= {path.name for path in written}
    modes = set()
    for path in written:
        with suppress(FileNotFoundError):  # The service saves by renaming, and may just have done so.
            modes.add(stat.S_IMODE(path.stat().st_mode))
    assert modes == {0o600, 0o700}


def test_python_m_flowstate_is_not_misled_by_the_working_folders_packages(computer):
    (computer.home / "identity").mkdir()
    (computer.home / "identity/__init__.py").write_text("raise SystemExit('the wrong one')")

    assert "not running" in computer.run("-m", "flowstate", "status", command=[sys.executable]).stdout
