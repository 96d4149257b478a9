"""Running `flowstate setup` in a home of its own, and reading what it wrote."""

import io
import tomllib
from contextlib import nullcontext

import pytest
from django.core.management import call_command

from flowstate_site.lib import config, jsonc
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places


@pytest.fixture
def home(store, tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "hôme dir"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr(places, "SYSTEM", "linux")
    yield folder
    for path in config.file().parent.glob("config.json*"):
        path.unlink()
    config.read.cache_clear()


def setup(*arguments, fails=False):
    printed = io.StringIO()
    with pytest.raises(Refusal) if fails else nullcontext() as raised:
        call_command("setup", *map(str, arguments), stdout=printed)
    return printed.getvalue() + (str(raised.value) if fails else "")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return (tomllib if path.suffix == ".toml" else jsonc).loads(path.read_text(encoding="utf-8"))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verbs(printed):
    return {line.split()[0] for line in printed.split("\n\n")[0].splitlines() if not line.startswith(" ")}
