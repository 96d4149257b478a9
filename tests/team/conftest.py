from contextlib import ExitStack, closing

import pytest

from tests.support import teams
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres(fsync="off")) as server:
        yield server


@pytest.fixture(scope="session")
def migrated(postgres, tmp_path_factory):
    with ExitStack() as opened:
        teams.machine(tmp_path_factory.mktemp("template"), url := postgres.new_database(), opened).run("migrate")
    return url


@pytest.fixture
def url(postgres, migrated):
    return postgres.new_database(like=migrated)


@pytest.fixture
def opened(postgres):
    with ExitStack() as stack:
        yield stack
