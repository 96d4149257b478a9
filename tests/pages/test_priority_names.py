"""A record's priority has one name, the one that apps are told."""

import pytest

from tests.pages.conftest import text_of
from tests.support import owner


@pytest.mark.parametrize(("kind", "name", "other"), [("problem", "high", "urgent"), ("todo", "urgent", "high")])
def test_every_page_calls_it_what_the_brief_does(me, claude, kind, name, other):
    claude.log(kind, "It drops")
    claude.memory("update", f"{kind} 1", priority="urgent")
    owner.log(kind, "It hangs")
    claude.memory("update", f"{kind} 2", priority="urgent")  # This waits, as the record is the owner's.
    claude.suggest(kind, "It leaks", priority="urgent")
    paths = [
        *(f"/records/{kind}/1/", f"/records/{kind}/1/edit/", f"/projects/1/records/new/?kind={kind}", "/projects/1/"),
        *("/inbox/1/", "/inbox/2/", "/admin/memory/record/1/change/"),
    ]

    pages = {path: text_of(me.read(path)) for path in paths}

    assert f"[{name}] #1" in claude.brief()
    assert [path for path, page in pages.items() if name not in page or other in page] == []
