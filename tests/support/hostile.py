"""Text that could break a page, put in every field that an app can fill."""

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)>'
NAME = f"{MARKUP} שלום 👩\u200d💻 {'W' * 40}"
TEXT = f"{MARKUP} \u202eمرحبا 👩\u200d💻 {'W' * 180}"
DETAILS = f"{TEXT}\n\n```\n{'w' * 400}\n```\n\n|{'a|' * 12}\n|{'-|' * 12}\n|{'WWWWWWWWWWWW|' * 12}"


def fill(app):
    """Returns the paths of the pages that then show it."""
    app.create_project(NAME, description=TEXT)
    app.links("add", 1, target_project=app.create_project(f"Also {NAME}"[:120]))
    for kind in ("decision", "change", "problem", "learning", "todo"):
        app.log(kind, TEXT, 1, details=DETAILS, component=NAME)
    app.todos("update", 1, 1, description=f"{DETAILS} and more")
    app.todos("claim", 1, 1)
    app.ok("manage_problems", action="add_attempt", project=1, problem_id=1, description=TEXT)
    app.ok("manage_handoffs", action="leave", project=1, where_i_was=TEXT, next_step=TEXT)
    app.suggest("decision", TEXT, 1, details=DETAILS, component=NAME)
    app.log("decision", f"Not {TEXT}", 1, conflicts_with=1, topic=NAME, evidence=[f"a.py:1 -- {NAME}"])
    app.rules("add", 1, rule=NAME)
    return [
        *("/", "/inbox/2/", "/projects/", "/search/", "/who/", "/apps/", "/settings/"),
        *(f"/projects/1/{tab}" for tab in ("", "records/", "history/", "todos/", "brief/", "edit/")),
        *("/records/todo/1/", "/records/todo/1/edit/", "/records/problem/1/"),
    ]
