"""Who gets in, and what they may do there."""

import re
import socket
import sys

import httpx2
import psutil
import pytest
from django.urls import URLPattern, get_resolver

from flowstate_site.mcp.wording import review_links
from identity import signin
from identity.models import Pause
from memory.models import Project
from review import demo
from tests.pages.conftest import Browser, signed_in
from tests.support import owner
from tests.support.clock import later
from tests.support.computer import working_process
from tests.support.tables import journaled

LINK = re.compile(r"http://127\.0\.0\.1:\d+/sign-in/[\w.-]+")


def every_path():
    fillers = {"id": "1", "slug:record_type": "todo", "slug:shows": "popup", "slug:code": "0"}
    (pages,) = (entry for entry in get_resolver().url_patterns if getattr(entry, "app_name", "") == "review")
    routes = [str(pattern.pattern) for pattern in pages.url_patterns if isinstance(pattern, URLPattern)]
    return ["/" + re.sub(r"<(id|slug:\w+)[:\w]*>", lambda part: fillers[part[1]], route) for route in routes]


@pytest.mark.long
def test_no_page_is_anonymous(store):
    demo.fill()
    paths = [*every_path(), "/admin/", "/admin/memory/record/", "/sign-in/made-up", "/sign-in/v.1vAAAA.forged"]

    for path in paths:
        responses = [send(path, follow=True) for send in (Browser().get, Browser().post)]
        assert {response.status_code for response in responses} <= {403, 405}, path
        assert not any("Trailhead" in response.text or "demo" in response.text for response in responses)
    assert len(paths) > 30


@pytest.mark.both_engines
@pytest.mark.long
def test_the_link_in_a_brief_changes_nothing_but_ordinary_items_and_pauses(me, visitor):
    demo.fill()
    Pause.objects.create(name="codex")
    before, everything = journaled(), {"confirmed": "yes", "mode": "off", "approvals": "off", "app": "codex"}
    everything |= dict.fromkeys(["name", "summary", "text", "popup-name"], "Trailhead")

    for path in [*every_path(), "/admin/memory/project/1/change/", "/admin/memory/project/1/delete/", "/sign-out/"]:
        visitor.post(path, everything)

    assert journaled() == before
    assert Pause.objects.filter(name="codex").exists()
    assert "Trailhead" in me.read("/projects/")  # The visitor has signed only itself out.


def test_a_visitor_decides_ordinary_items_logged_as_such_and_nothing_that_is_the_owners_alone(claude, visitor):
    claude.log("todo", "Ship")
    owner.set_approvals(True)
    ordinary, deleting = (
        claude.suggest("learning", "Clocks drift"),
        claude.memory("delete", "todo 1")["delete_requested"],
    )

    visitor.decide(ordinary, summary="Words of its own")
    refused = visitor.decide(deleting)
    visitor.send("/apps/pause/", app="claude-code")

    assert "yours alone" in refused
    assert (owner.waiting(), claude.record("learning:1")["summary"]) == ([deleting], "Clocks drift")
    logged = claude.review("list", ordinary)["item"]
    assert (logged["decided_via"], logged["decided_by"]) == ("link", "review link")
    assert claude.todos("update", 1, status="done").code == "paused_by_user"


def test_the_owners_link_works_once_and_for_an_hour(store):
    used, late = signin.make_link(for_terminal=True), signin.make_link(for_terminal=True)
    first = Browser()

    assert first.get(used, follow=True).status_code == 200
    assert first.get(used, follow=True).status_code == 200
    assert "was used or has expired" in Browser().get(used).text
    with later(minutes=61):
        assert Browser().get(late).status_code == 403


def test_a_chats_link_survives_a_preview_but_it_and_its_sign_in_expire(store, settings):
    link = signin.link_for_chat()
    Browser().get(link)
    browser = signed_in(link)
    token = browser.cookies[settings.CSRF_COOKIE_NAME].value
    assert browser.get(link, follow=True).status_code == 200
    assert browser.cookies[settings.CSRF_COOKIE_NAME].value == token  # So its other tabs' forms still work.

    with later(minutes=61):
        assert browser.get("/").status_code == Browser().get(link).status_code == 403


def test_a_visitors_link_does_not_demote_the_owner(me):
    me.get(signin.link_for_chat())

    assert me.get("/admin/").status_code == 200


def test_a_form_from_another_site_or_without_its_token_saves_nothing_and_keeps_what_was_typed(claude):
    browser = Browser(enforce_csrf_checks=True)
    browser.get(signin.make_link(for_terminal=True))
    form = {"name": "Borealis", "description": "Long and precious"}
    token = {"csrfmiddlewaretoken": browser.hidden("/projects/new/", "csrfmiddlewaretoken")}

    without = browser.post("/projects/new/", form)
    foreign = browser.post("/projects/new/", form | token, headers={"Origin": "http://127.0.0.1:1"})

    assert (without.status_code, foreign.status_code, Project.objects.count()) == (403, 403, 1)
    assert "Long and precious" in without.text
    assert browser.get("/", headers={"Host": "evil.example"}).status_code == 421
    assert browser.post("/projects/new/", form | token).status_code == 302


@pytest.mark.both_engines
def test_only_an_app_on_this_computer_is_given_the_link_and_only_while_something_waits(claude, connect_as, monkeypatch):
    monkeypatch.setattr(review_links, "pages_address", "http://127.0.0.1:8770")
    assert not LINK.search(claude.brief())
    limited = connect_as(on_this_computer=True, projects=frozenset({Project.objects.get().uuid}))

    held = claude.ok("log_work", project="Atlas", kind="todo", summary="Ship", suggested=True)

    assert LINK.fullmatch(held["review_page"])
    assert LINK.search(claude.brief())
    for other in (connect_as(), limited):
        assert not LINK.search(other.brief() + other.review("list").text + other.review("walk").text)


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="It lowers another process's limit on the size of a file.")
def test_a_brief_does_without_the_link_if_the_disk_has_no_room_for_its_first_key(computer, already_migrated):
    alone = computer.window(FLOWSTATE_SERVICE="off")
    alone.create_project("Atlas")
    alone.suggest("todo", "Ship")
    window = computer.window()
    window.ok("search", query="ship")
    assert not list(computer.folder.rglob("signing-key"))
    working_process(computer.status()["pid"]).rlimit(psutil.RLIMIT_FSIZE, (0, 0))

    assert "The user can run `flowstate review-page`." in window.brief()


def test_a_real_service_has_its_pages_on_a_port_of_their_own_and_briefs_lead_there(computer, already_migrated):
    served, claude = computer.serve(), computer.app("claude-code")
    claude.create_project("Atlas")
    claude.suggest("decision", "Use Postgres")

    with httpx2.Client(base_url=served.pages, follow_redirects=True) as browser:
        assert browser.get("/").status_code == 403
        inbox = browser.get(LINK.search(claude.brief())[0])
        assets = [browser.get(path) for path in re.findall(r'(?:href|src)="(/static/[^"]+)"', inbox.text)]
        outside = browser.get("/static/%2e%2e/settings.py")
        on_the_apps_port, on_the_pages_port = browser.get(f"{served.address}/"), browser.get("/mcp")

    assert "Use Postgres" in inbox.text
    assert not re.search(r'(?:href|src)="(?:https?:)?//', inbox.text)
    assert "default-src 'none'" in inbox.headers["Content-Security-Policy"]
    assert "unsafe" not in inbox.headers["Content-Security-Policy"]
    assert {asset.status_code for asset in assets} == {200}
    assert outside.status_code == on_the_apps_port.status_code == on_the_pages_port.status_code == 404
    assert computer.status()["pages"] == served.pages != served.address


@pytest.mark.long
def test_review_page_starts_the_service_on_a_free_port_if_its_own_is_taken(computer, already_migrated):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        computer.configure(review_port=taken.getsockname()[1])
        link = computer.run("review-page").stdout.strip()

        assert f":{taken.getsockname()[1]}/" not in link
    assert "Nothing waits for you" in httpx2.get(link, follow_redirects=True).text
    assert computer.sql("SELECT username FROM auth_user") == [("visitor",)]  # Its output was a pipe, not a terminal.


@pytest.mark.long
def test_with_the_pages_off_there_is_no_page_and_no_link(computer, already_migrated):
    computer.configure(review_port="off")
    claude = computer.app("claude-code")
    claude.create_project("Atlas")
    claude.suggest("todo", "Ship")

    assert "http" not in claude.brief()
    assert computer.status()["pages"] is None
    assert "switched off" in computer.run("review-page", check=False).stderr


@pytest.mark.parametrize("path", ["/projects/99/", f"/projects/{10**30}/", "/records/secret/1/", "/records/todo/9/"])
def test_what_does_not_exist_says_so(me, path):
    response = me.get(path)

    assert (response.status_code, "no such page" in response.text) == (404, True)


def test_the_sync_page_is_the_owners_alone(visitor):
    assert visitor.get("/sync/").status_code == 403
    assert {visitor.post(f"/sync/{path}/").status_code for path in ("now", "projects/1", "computers/a/remove")} == {403}
