"""Settings that were saved in a Windows code page are read, and are never garbled by a rewrite."""

import pytest

from tests.install.conftest import setup, write
from tests.runtime.test_commands import database

NAMES = [("cp1251", "память проекта"), ("shift_jis", "セッションのデータベース")]


@pytest.mark.parametrize(("encoding", "name"), [*NAMES, ("cp1250", "paměť projektu"), ("cp1250", "pamięć")])
def test_an_apps_config_in_a_guessed_code_page_is_left_alone(home, encoding, name):
    raw = f'{{"mcpServers": {{"{name}": {{"command": "a"}}}}}}'.encode(encoding)
    path = write(home / "other app.json", raw)

    printed = setup("--config", path, fails=True)

    assert "Save it as UTF-8" in printed
    assert path.read_bytes() == raw


@pytest.mark.parametrize(("encoding", "name"), NAMES)
def test_our_config_is_read_in_its_code_page(computer, encoding, name):
    (computer.folder / "config.json").write_bytes(f'{{"db": "{name}.db"}}'.encode(encoding))

    assert database(computer) == str(computer.folder / f"{name}.db")
