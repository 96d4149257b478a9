"""A kind of item declares itself, and a declaration that would leave in doubt who may decide it is refused."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from review import policy
from review.kinds.base import register


def test_a_kind_that_leaves_out_its_routes_cannot_be_declared():
    with pytest.raises(TypeError, match="routes"):
        register("reminder", "reminder")


def test_a_kind_with_no_route_cannot_be_declared():
    with pytest.raises(ImproperlyConfigured, match="no route"):
        register("reminder", "reminder", routes=frozenset())


def test_a_second_declaration_cannot_open_a_kind_to_more_routes():
    with pytest.raises(ImproperlyConfigured, match="twice"):
        register("rule", "hard rule", routes=policy.ANY)
