"""Thousands of keys as one parameter of a query.

With a parameter for each key, the ORM takes longer to write the query than the database to run it, and both engines
limit their number.
"""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import Func, IntegerField, Value


def encode(keys: Iterable[int]) -> str:
    return json.dumps(list(keys))


class Decoded(Func):
    """The keys in a text from `encode`, for a filter such as `pk__in=Decoded(text)`."""

    template = "(SELECT value FROM json_each(%(expressions)s))"

    def __init__(self, encoded: str) -> None:
        super().__init__(Value(encoded), output_field=IntegerField())

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "(SELECT json_array_elements_text(%(expressions)s::text::json)::integer)"
        return self.as_sql(compiler, connection, template=template)
