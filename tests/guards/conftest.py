import shutil

import pytest

from flowstate_site.lib import home
from tests.pages.conftest import me, visitor  # noqa: F401 - they are fixtures
from tests.support import owner
from tests.support.git import repository
from tests.support.tool_calls import FORCE_PUSH, NO_EDITS, NO_FORCE


@pytest.fixture
def repo(claude, tmp_path):
    """Atlas's repository."""
    folder = repository(tmp_path.resolve() / "my rëpo")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    yield folder
    for name in ("guards", "run/stops"):
        shutil.rmtree(home.data_folder() / name, ignore_errors=True)
    (home.data_folder() / "run/guards-lapsed").unlink(missing_ok=True)


@pytest.fixture
def guarded(repo):
    """That repository, with R1 against a command and R2 against a path."""
    owner.add_rule(NO_FORCE, commands=(FORCE_PUSH,))
    owner.add_rule(NO_EDITS, paths=("migrations/000*",))
    return repo
