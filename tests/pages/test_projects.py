import re
from datetime import timedelta

import httpx2
import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from identity import signin


@pytest.fixture
def owner(store):
    browser = Client()
    browser.get(signin.make_link(for_terminal=True))
    return browser


def test_the_link_that_serve_prints_opens_the_projects_and_their_records(computer):
    served = computer.serve()
    claude = computer.app("claude-code")
    claude.create_project("Atlas")
    claude.log("decision", "Use Postgres", details="Many writers")

    with httpx2.Client(base_url=served.address, follow_redirects=True) as browser:
        assert browser.get("/").status_code == 403
        home = browser.get(served.link)
        page = browser.get(re.search(r'href="(/projects/[^"]+)">Atlas<', home.text)[1])
        assets = [browser.get(path) for path in re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)]
        outside = browser.get("/static/%2e%2e/settings.py")

    assert all(text in page.text for text in ("Use Postgres", "Many writers", "decision #1", "claude-code"))
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert {asset.headers["Content-Type"] for asset in assets} == {"text/css", "image/svg+xml"}
    assert outside.status_code == 404
    assert computer.sql("SELECT username FROM auth_user") == [("visitor",)]  # Its output was a pipe, not a terminal.


def test_review_page_starts_the_service_and_makes_a_new_link(computer):
    link = computer.run("review-page").stdout.strip()

    assert "No projects yet" in httpx2.get(link, follow_redirects=True).text


@pytest.mark.parametrize("path", ["/", "/projects/1/", "/projects/99/", "/sign-in/made-up"])
def test_no_page_is_anonymous(claude, path):
    response = Client().get(path)

    assert response.status_code == 403
    assert "Atlas" not in response.text
    assert "flowstate review-page" in response.text


def test_a_link_works_once_and_for_an_hour(store):
    used, late = signin.make_link(for_terminal=True), signin.make_link(for_terminal=True)
    first = Client()

    assert first.get(used, follow=True).status_code == 200
    assert first.get(used, follow=True).status_code == 200
    assert "was used or has expired" in Client().get(used).text
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert Client().get(late).status_code == 403


def test_a_visitors_link_does_not_demote_the_owner(owner):
    response = owner.get(signin.make_link(for_terminal=False), follow=True)

    assert response.wsgi_request.user.username == "owner"


def test_stored_text_stays_text(owner, connect):
    markup = '"><script>alert(1)</script>'
    app = connect(markup, model=markup)
    app.create_project(markup, description=markup)
    app.log("change", markup, 1, details=markup, component=markup)

    for path in ("/", "/projects/1/", f"/projects/1/?kind={markup}&page={markup}"):
        page = owner.get(path).text
        assert "<script" not in page
        assert "&lt;script&gt;" in page


def test_records_are_filtered_by_kind_and_come_fifty_a_page_at_a_fixed_cost(owner, claude):
    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            owner.get(path)
        return len(captured)

    claude.log("decision", "The oldest")
    few = queries("/"), queries("/projects/1/")
    for n in range(52):
        claude.log("todo", f"Todo {n}", component=f"Part {n}")
    claude.create_project("Borealis")

    assert (queries("/"), queries("/projects/1/")) == few
    first = owner.get("/projects/1/?kind=todo").text
    assert first.count('<li class="record') == 50
    assert 'href="?kind=todo&amp;page=2"' in first
    assert "The oldest" not in owner.get("/projects/1/?kind=todo&page=2").text
    assert "The oldest" in owner.get("/projects/1/?page=2").text
    assert "No problems yet" in owner.get("/projects/1/?kind=problem").text
    assert owner.get(f"/projects/{10**30}/").status_code == 404
