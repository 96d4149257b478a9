"""The private parts of Django that FlowState calls or overrides are as they were when it was written."""

import inspect

import django
import pytest
from django.db import connection, transaction
from django.utils.module_loading import import_string

from flowstate_site.lib.db import internals
from memory.models import Record

ORM, BACKEND = "flowstate_site/lib/db/internals.py", "memory/db/backend/base.py"
COMPILER, SQLITE = "django.db.models.sql.compiler.SQLCompiler", "django.db.backends.sqlite3.base.DatabaseWrapper"
PARTS = [
    (ORM, "django.db.models.sql.Query", "get_compiler", "self using connection elide_empty"),
    (ORM, COMPILER, "as_sql", "self with_limits with_col_aliases"),
    (ORM, COMPILER, "get_converters", "self expressions"),
    (ORM, COMPILER, "apply_converters", "self rows converters"),
    (ORM, COMPILER, "results_iter", "self results tuple_expected chunked_fetch chunk_size"),
    (ORM, "django.db.models.query", "get_related_populators", "klass_info select db"),
    (ORM, "django.db.models.query.RelatedPopulator", "populate", "self row from_obj"),
    (ORM, "django.db.models.QuerySet", "_raw_delete", "self using"),
    (BACKEND, SQLITE, "_start_transaction_under_autocommit", "self"),
    (BACKEND, SQLITE, "_commit", "self"),
    (BACKEND, SQLITE, "_close", "self"),
]


def changed(part, user=ORM):
    return f"Django {django.__version__} has changed {part}, which is private. Adapt {user}, then this test."


@pytest.mark.parametrize(("user", "owner", "name", "parameters"), PARTS, ids=[part[2] for part in PARTS])
def test_a_private_function_takes_the_same_parameters(user, owner, name, parameters):
    function = getattr(import_string(owner), name, None)

    assert function, changed(f"{owner}.{name}", user)
    assert list(inspect.signature(function).parameters) == parameters.split(), changed(f"{owner}.{name}", user)


def test_the_compiler_says_which_columns_belong_to_the_model(store):
    compiler = Record.objects.select_related("project").query.get_compiler(connection=connection)
    compiler.as_sql()

    try:
        fields = [compiler.select[place][0].target for place in compiler.klass_info["select_fields"]]
    except (AttributeError, LookupError, TypeError):
        fields = []
    assert fields == list(Record._meta.concrete_fields), changed("SQLCompiler.select or klass_info")


def test_the_callbacks_of_the_open_transaction_can_be_listed(store):
    with transaction.atomic():
        transaction.on_commit(print)

        assert hasattr(connection, "run_on_commit"), changed("connection.run_on_commit")
        assert internals.commit_callbacks() == [print], changed("connection.run_on_commit")
