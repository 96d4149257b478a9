"""What holds for all pages."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from review import demo
from review.models import Item
from tests.pages.conftest import text_of
from tests.support import environment, hostile

LISTS = [
    *(
        "/",
        "/?group=session-1",
        "/projects/",
        "/search/",
        "/search/?q=tiles&kind=todo",
        "/who/",
        "/apps/",
        "/phone/",
        "/settings/",
    ),
    *(f"/projects/1/{tab}" for tab in ("", "board/", "records/", "history/", "todos/", "brief/", "usage/")),
    *(f"/projects/1/files/{query}" for query in ("", "?path=src", "?path=src&kind=problem")),
    "/records/todo/2/",
    *("/projects/1/board/columns/?few=1", "/projects/1/todos/?state=blocked", "/todos/2/blockers/?q=e"),
    *(f"/admin/memory/{name}/" for name in ("record", "change", "rowchange", "link", "handoff", "attempt", "session")),
    *("/admin/review/item/", "/admin/identity/activity/"),
]


@pytest.mark.both_engines
@pytest.mark.long
def test_more_rows_cost_no_more_queries(me, connect):
    def work(rounds):
        app = connect(f"app {rounds}")
        for number in range(rounds):
            name = f"{rounds} {number}"
            files = [f"src/{name}.py"]
            other = app.create_project(f"Other {name}")
            app.links("add", 1, target_project=other)
            for kind in ("decision", "change", "learning", "todo"):
                made = app.log(kind, f"Tiles{rounds}x{number} tiles", 1, component=f"Part {name}", files=files)
            app.todos("claim", made, 1)
            app.todos("block", 2, 1, blocked_by=[made])
            app.todos("update", 2, 1, description=name)
            app.ok(
                "manage_problems",
                action="add_attempt",
                project=1,
                problem_id=app.log("problem", name, 1, files=files),
                description="Try",
            )
            app.ok("manage_handoffs", action="leave", project=1, where_i_was=name)
            app.suggest("todo", f"Suggested {name}", other)

    def queries():
        counted = {}
        for path in LISTS:
            with CaptureQueriesContext(connection) as captured:
                me.read(path)
            counted[path] = len(captured)
        return counted

    demo.fill()
    work(5)
    few = queries()
    work(8)

    assert {path: count for path, count in queries().items() if count > few[path]} == {}


@pytest.mark.both_engines
@pytest.mark.long
def test_stored_text_stays_text(me, connect):
    paths = hostile.fill(connect(hostile.NAME, model=hostile.NAME, workspace=hostile.NAME))

    for path in [*paths, *(f"/inbox/{item.pk}/" for item in Item.objects.all()), "/admin/memory/record/"]:
        page = me.read(path)
        assert not re.search(r"<(script>alert|img src=x)", page), path
        assert "&lt;script&gt;" in page, path


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/", "look at your projects"),
        ("/projects/", "Connect an AI app"),
        ("/search/", "as your AI apps log them"),
        ("/who/", "Connect an AI app"),
        ("/apps/", "setup connects yours"),
        ("/sync/", "needs no sync" if environment.ON_POSTGRES else "sync setup PLACE"),
    ],
)
def test_an_empty_page_says_what_to_do_next(me, path, advice):
    assert advice in text_of(me.read(path))
