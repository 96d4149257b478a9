"""One cast for every test: the apps `claude` and `cursor`, and the project Atlas."""

import os
import shutil
from contextlib import ExitStack, closing

import pytest
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from flowstate_site.mcp import call_log, server, workers
from flowstate_site.mcp.calls import Caller
from identity.actor import Actor, IdentifiedBy
from memory.db import database
from tests.support import apps, environment
from tests.support.computer import Computer, eventually
from tests.support.tables import empty_database

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.register_profile(
    "thorough", hypothesis_settings.get_profile("seeded"), derandomize=False, max_examples=2000
)
hypothesis_settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for another process."""
    return os.cpu_count() + 1


def pytest_collection_modifyitems(config, items):
    def is_for(item):
        if not environment.ON_POSTGRES:
            return not item.get_closest_marker("postgres")
        return "store" in item.fixturenames and not item.get_closest_marker("sqlite")

    config.hook.pytest_deselected(items=[item for item in items if not is_for(item)])
    items[:] = filter(is_for, items)


@pytest.fixture
def computer(request, tmp_path):
    """For tests of real processes."""
    command = environment.FLOWSTATE if request.node.get_closest_marker("cold_start") else None
    with_accents = Computer(tmp_path.resolve() / "hôme dir", command)
    yield with_accents
    with_accents.shut_down()


@pytest.fixture(scope="session")
def empty_database_file(tmp_path_factory):
    scratch = Computer(tmp_path_factory.mktemp("template").resolve())
    scratch.run("migrate")
    return scratch.database


@pytest.fixture
def already_migrated(computer, empty_database_file):
    """For a test that is not about the first start."""
    shutil.copy(empty_database_file, computer.database)


@pytest.fixture
def store(django_db_blocker, monkeypatch):
    """An empty database in the run's temporary home, opened as the product opens it, for tests in this process."""
    monkeypatch.setattr(call_log, "VISIT_SECONDS", 3)  # A busy test machine is not a locked database.
    with django_db_blocker.unblock():
        database.prepare()
        yield connection.settings_dict["NAME"]
        eventually(lambda: not workers.is_busy(), "the last call to end")
        call_log.flush().result()
        empty_database()


@pytest.fixture
def connect(store):
    """Opens an app's window, served in this process. Keywords are the options that a shim would send."""
    with ExitStack() as opened:
        yield lambda name, era=apps.HANDSHAKE, user=None, cards=False, **window: opened.enter_context(
            closing(apps.App(apps.in_this_process(**window), name, era, user, cards))
        )


@pytest.fixture
def connect_as(store):
    """Opens an app whose sign-in has the given Actor fields."""
    with ExitStack() as opened:

        def open_app(user=None, cards=False, profile="default", **fields):
            actor = Actor(**{"app": "guest", "identified_by": IdentifiedBy.APP_KEY, "window": "guest", **fields})
            mcp = server.build(lambda context: Caller(actor, profile, 15))
            return opened.enter_context(closing(apps.App(mcp, actor.app, user=user, cards=cards)))

        yield open_app


@pytest.fixture
def claude(connect):
    """Claude Code, having just created the project Atlas."""
    app = connect("claude-code", workspace="desk")
    app.create_project("Atlas")
    return app


@pytest.fixture
def cursor(connect, claude):
    return connect("cursor", apps.STATELESS, workspace="laptop")
