"""A new database is laid out from a file, which must give just what the migrations would."""

import sys

import pytest

from memory.db import schema
from tests.support import environment

WITH_ANOTHER_FILE = """
import sys
from flowstate_site import cli
from flowstate_site.lib import django_setup
django_setup.set_up_django()
from memory.db import schema
schema.NEW_DATABASE = schema.Path(sys.argv.pop())
sys.exit(cli.main())
"""


@pytest.mark.long
def test_the_file_is_what_the_migrations_make(computer):
    made = computer.run(command=[sys.executable, "-m", "tests.support.new_database"], cwd=environment.ROOT).stdout

    assert made.splitlines() == schema.NEW_DATABASE.read_text(encoding="utf-8").splitlines()


@pytest.mark.long
def test_with_an_older_library_than_the_file_was_made_with_the_migrations_do_it(computer, tmp_path):
    ahead = "INSERT INTO django_migrations VALUES (999, 'django_q', '9999_future', '');\nCREATE TABLE future (x);\n"
    (file := tmp_path / "ahead.sql").write_text(schema.NEW_DATABASE.read_text(encoding="utf-8") + ahead)

    computer.run("projects", "create", "Atlas", file, command=[sys.executable, "-c", WITH_ANOTHER_FILE])

    assert computer.sql("SELECT name FROM sqlite_master WHERE name = 'future'") == []
    assert set(computer.sql("SELECT app, name FROM django_migrations")) == schema.shipped()
