"""The gate holds a sign-in to what its Actor allows."""

import re

import pytest

from memory.models import Project, Record


@pytest.fixture
def guest(claude, connect_as):
    """May see Atlas and Cassiopeia, but not Borealis, whose number lies between theirs."""
    for name in ("Borealis", "Cassiopeia"):
        claude.create_project(name)
    claude.log("decision", "Hidden merger plans", "Borealis")
    claude.log("decision", "Public plans")
    return connect_as(projects=frozenset(Project.objects.exclude(name="Borealis").values_list("uuid", flat=True)))


@pytest.mark.both_engines
def test_a_limited_sign_in_learns_nothing_of_other_projects(guest):
    replies = [
        guest.ok("start_here"),
        guest.ok("start_here", project=2),
        guest.ok("start_here", project="orea"),
        guest.ok("search"),
        guest.ok("search", query="D1"),
        guest.ok("search", query="merger", project="Atlas"),
        guest.ok("manage_projects", action="list"),
        guest.call("manage_projects", action="list_components", project=2),
        guest.call("manage_projects", action="update", project="Atlas", name="borealis"),
        guest.call("log_work", project=2, kind="todo", summary="Sneak in"),
    ]

    assert [reply.text for reply in replies if "Borealis" in reply.text or "Hidden" in reply.text] == []
    found = guest.ok("search", query="plans", limit=1)
    assert (found["results"][0]["summary"], found["total"]) == ("Public plans", 1)
    assert Record.objects.count() == 2


def test_a_limited_sign_in_writes_to_its_own_projects_and_creates_none(guest):
    assert guest.log("todo", "Mine", "Cassiopeia") == 1
    assert guest.call("manage_projects", action="create", name="Draco").code == "not_allowed_remotely"


def test_a_read_only_sign_in_reads_and_cannot_write(claude, connect_as):
    claude.log("decision", "Use Postgres")
    reader = connect_as(read_only=True)

    assert "Use Postgres" in reader.brief()
    assert reader.call("log_work", project="Atlas", kind="todo", summary="No").code == "read_only_client"
    assert reader.call("manage_projects", action="update", project="Atlas", name="No").code == "read_only_client"


def test_a_sign_ins_name_is_recorded_beside_the_apps_own(claude, connect_as):
    connect_as(app="Grok Bot", sign_in="work-key").log("decision", "Ship it", source="user_stated")

    assert [claude.record("D1")[key] for key in ("app", "via", "identity_source")] == [
        "Grok Bot",
        "work-key",
        "app_key",
    ]
    assert re.search(r"\(user, via an app\) \| .*\n  App \| Grok Bot \(via work-key\)\n", claude.brief())
