import shutil

import pytest
from django.conf import settings

from memory.chats import consent, following
from tests.pages.conftest import me, visitor  # noqa: F401
from tests.support.git import repository
from tests.support.transcripts import Chat


@pytest.fixture
def home(store, monkeypatch):
    """The home folder of the test run, cleared of chats afterwards."""
    monkeypatch.setattr(following, "BEFORE_A_BRIEF_SECONDS", 30)  # A busy test machine has no backlog.
    folder = settings.DATA_FOLDER.parent
    yield folder
    for name in (".claude", ".codex", ".gemini", ".cursor"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for file in settings.DATA_FOLDER.glob("chats.sqlite3*"):
        file.unlink()


@pytest.fixture
def repo(claude, home, tmp_path):
    """Atlas's repository. Chats are still off."""
    folder = repository(tmp_path.resolve() / "atlas")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    return folder


@pytest.fixture
def new_chat(home, repo):
    """Switches chats on, and begins chats in Claude Code."""
    consent.switch_on()
    return lambda folder=repo, **more: Chat(home, folder, **more)


@pytest.fixture
def chat(new_chat):
    return new_chat()


@pytest.fixture
def found(claude):
    """What a search finds in the chats, once a brief has caught up with them."""

    def find(query, **more):
        claude.brief()
        return claude.find(query, content_types=["chat"], **more)

    return find
