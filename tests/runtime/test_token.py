"""Where the bearer token is kept."""

import httpx2
import pytest

from tests.support import apps, file_keyring
from tests.support.environment import posix_only

pytestmark = pytest.mark.usefixtures("already_migrated")


@pytest.fixture
def with_keyring(computer):
    computer.environment |= file_keyring.VARIABLES
    return computer


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def accepted(address, token):
    return httpx2.post(f"{address}/mcp", headers={"Authorization": f"Bearer {token}"}).status_code != 401


@pytest.mark.long
def test_the_token_goes_into_the_credential_store_and_nowhere_else(with_keyring):
    served = with_keyring.serve()

    assert accepted(served.address, served.token)
    assert files_holding(with_keyring.home, served.token) == [with_keyring.home / "keyring.json"]
    assert served.token not in served.banner


@pytest.mark.long
def test_a_locked_store_neither_stops_the_service_nor_replaces_the_token(with_keyring):
    token = with_keyring.run("token", "show").stdout.strip()
    (with_keyring.home / "locked").touch()

    assert accepted(with_keyring.serve().address, token)
    refused = with_keyring.run("token", "show", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "locked" in refused.stderr

    (with_keyring.home / "locked").unlink()
    assert with_keyring.run("token", "show").stdout.strip() == token


@pytest.mark.long
@pytest.mark.parametrize("backend", ["keyring.backends.fail.Keyring", "keyring.backends.null.Keyring"])
def test_without_a_credential_store_it_goes_into_a_file(computer, backend):
    token = computer.run("token", "show", PYTHON_KEYRING_BACKEND=backend).stdout.strip()

    assert files_holding(computer.home, token) == [computer.folder / "credentials" / "shared-token"]
    assert computer.run("token", "show").stdout.strip() == token


@pytest.mark.long
@posix_only
@pytest.mark.parametrize("is_there", [True, False])
def test_a_link_where_its_file_goes_is_replaced_and_not_written_through(computer, is_there):
    computer.run("token", "show")
    file, outside = computer.folder / "credentials" / "shared-token", computer.home / "diary"
    if is_there:
        outside.write_text("Dear diary")
    file.unlink()
    file.symlink_to(outside)

    token = computer.run("token", "reset").stdout.strip()

    assert (file.is_symlink(), files_holding(computer.home, token)) == (False, [file])
    assert outside.read_text() == "Dear diary" if is_there else not outside.exists()


@pytest.mark.long
def test_a_service_that_an_app_started_lets_nobody_in_until_there_is_a_token(computer):
    computer.window()
    address = computer.status()["address"]

    assert not accepted(address, "x")
    token = computer.run("token", "show").stdout.strip()
    app = computer.connect(apps.over_http(f"{address}/mcp", token), "codex", apps.STATELESS)
    assert app.create_project("Atlas") == 1


@pytest.mark.long
def test_a_reset_ends_the_old_token_at_once(computer):
    served = computer.serve()
    old = served.token

    new = computer.run("token", "reset").stdout.strip()

    assert (accepted(served.address, old), accepted(served.address, new)) == (False, True)


@pytest.mark.long
def test_a_token_in_the_environment_is_used_instead_and_must_be_long_enough(computer):
    stored = computer.run("token", "show").stdout.strip()
    short = computer.run("serve", check=False, FLOWSTATE_TOKEN="hunter2")
    assert short.returncode == 1
    assert "FLOWSTATE_TOKEN must be at least 16" in short.stderr
    assert "hunter2" not in short.stderr

    served = computer.serve(FLOWSTATE_TOKEN="sixteen-characters")

    assert (accepted(served.address, "sixteen-characters"), accepted(served.address, stored)) == (True, False)


@pytest.mark.long
@pytest.mark.parametrize(("trouble", "is_remembered"), [("locked", True), ("out-of-reach", False)])
def test_a_store_that_refused_is_left_alone_until_retry_and_one_out_of_reach_is_not(
    with_keyring, trouble, is_remembered
):
    home, fallback = with_keyring.home, with_keyring.folder / "credentials" / "shared-token"
    (home / trouble).touch()
    with_keyring.run("token", "show")
    assert with_keyring.run("keychain", "retry", check=False).returncode == 1
    (home / trouble).unlink()

    token = with_keyring.run("token", "reset").stdout.strip()
    assert files_holding(home, token) == [fallback if is_remembered else home / "keyring.json"]

    with_keyring.run("keychain", "retry")
    assert files_holding(home, token) == [home / "keyring.json"]
    assert with_keyring.run("token", "show").stdout.strip() == token


@pytest.mark.long
def test_a_token_from_a_file_is_taken_over_and_never_shown(with_keyring):
    token, path = "from-an-older-flowstate", with_keyring.home / "tökén.txt"
    path.write_text("two words, and long enough")
    assert "does not hold just a token" in with_keyring.run("token", "migrate", "--from", path, check=False).stderr
    path.write_bytes(f"{token}\r\n".encode("utf-16"))

    said = with_keyring.run("token", "migrate", "--from", path).stdout + with_keyring.run("token", "status").stdout

    assert (token in said, said.count("in the system's credential store")) == (False, 2)
    assert with_keyring.run("token", "show").stdout.strip() == token


@pytest.mark.long
def test_the_status_says_that_the_store_refused_and_which_secrets_are_in_files(with_keyring):
    (with_keyring.home / "locked").touch()
    with_keyring.run("token", "show")

    state, files, next_step = with_keyring.run("keychain").stdout.splitlines()

    assert state == "The credential store refused to keep a secret."
    assert files.endswith(": shared-token.")
    assert "`flowstate keychain retry`" in next_step
