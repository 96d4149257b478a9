"""Which records the hooks bring to a prompt, a file and a failed command, and when they keep silent."""

import json
import re

import pytest

from tests.benchmarks.prompt_hook import PROMPTS
from tests.support.git import repository
from tests.support.hooks import Session

FILLER = "".join(f"src/module{number}.py    120    4    97%\n" for number in range(300))
PREAMBLE = (
    "Here is my plan. Several clients complain about sluggish nightly reports, the staging machine is unhappy, "
    "and marketing wants colourful charts by Friday, with tooltips, legends and a printable layout."
)


def ids(text):
    return re.findall(r"^- (\w+ #\d+)", text, re.M)


def solve(app, project, summary, solution, **more):
    number = app.log("problem", summary, project, **more)
    app.ok("manage_problems", action="solve", project=project, problem_id=number, summary=solution)
    return number


@pytest.fixture(scope="module")
def ledger(running, tmp_path_factory):
    """A chat about a project with some thirty records, which no test changes."""
    folder = repository(tmp_path_factory.mktemp("ledger").resolve() / "ledger")
    project = running.claude.create_project("Ledger", folder=str(folder))
    for record in json.loads((PROMPTS / "ledger.json").read_text(encoding="utf-8"))["records"]:
        more = {"details": record["details"], "files": record["files"]}
        if "solution" in record:
            solve(running.claude, project, record["summary"], record["solution"], **more)
        else:
            running.claude.log(record["kind"], record["summary"], project, **more)
    return Session(running, folder)


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("add sqlglot to parse trigger bodies", "Do not depend on sqlglot - It is large and slow to import"),
        ("should we generate these with wkhtmltopdf?", "Render invoices to PDF with WeasyPrint"),
        ("hey, quick one: could you add a CSV export for the overdue list? no rush", "byte order mark"),
        ("I'm seeing database is locked again", "Solved | Switched to WAL"),
        (f"{PREAMBLE} Before that, add sqlglot to parse trigger bodies.", "Do not depend on sqlglot"),
        ("have a look at ledger/bank.py", "several payments in one entry"),
    ],
)
def test_a_prompt_brings_the_record_that_bears_on_it_with_its_reason(ledger, prompt, wanted):
    assert wanted in ledger.another().prompts(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "thanks, that works now",
        "run the tests again and fix whatever fails",
        "danke, das sieht gut aus",
        "what time is it in Japan right now?",
        "write a python function that reverses a linked list",
        "make the sidebar collapsible",
        "<ide_opened_file>The user opened ledger/db.py, which may be unrelated.</ide_opened_file> hello",
    ],
)
def test_small_talk_and_unrelated_prompts_bring_nothing(ledger, prompt):
    assert ledger.another().prompts(prompt) == ""


@pytest.mark.parametrize(
    ("summary", "prompt"),
    [
        ("Do not use pandas", "use pandas to read the spreadsheet"),
        ("Fetch pages through urllib, not requests", "download the catalogue with requests"),
        ("Use pnpm, not yarn", "switch to yarn"),
        ("We turned Flask down as too big", "serve the results with flask"),
    ],
)
def test_a_library_whose_name_is_an_english_word_is_known_by_where_it_stands(
    running, project, session, summary, prompt
):
    running.claude.log("decision", summary, project)

    assert summary in session.prompts(prompt)


@pytest.mark.parametrize(
    ("summary", "prompt"),
    [
        ("Use date-fns everywhere", "add moment.js so that I can show how long ago it was"),
        ("Everything goes out through Postmark", "move the welcome messages to SES"),
        ("We chose Postgres", "let's switch to SQL Server"),
        ("Use Python for the backend", "Use Go for the worker"),
        ("Use React for the dashboard", "rewrite the settings in Vue"),
    ],
)
def test_taking_up_a_rival_of_what_was_chosen_brings_that_choice(running, project, session, summary, prompt):
    running.claude.log("decision", summary, project)

    assert summary in session.prompts(prompt)


def test_a_product_that_the_project_has_chosen_too_does_not_bring_its_rivals(running, project, session):
    running.claude.log("decision", "Use Postgres for the orders", project)
    own = running.claude.log("decision", "Drafts live in SQLite", project)

    assert ids(session.prompts("use sqlite for the visitors")) == [f"decision #{own}"]


def test_a_mere_mention_of_a_product_does_not_hide_the_decision_for_its_rival(running, project, session):
    running.claude.log("decision", "Use Postgres for the orders", project)
    running.claude.log("learning", "The vendor once sent a mysql dump", project)

    assert "Use Postgres" in session.prompts("switch to mysql")


@pytest.mark.parametrize(
    ("summary", "prompt"),
    [
        ("Use Python for the backend", "I want to move to go home early"),
        ("Use Python for the backend", "draft a birthday note with Ruby"),
        ("Use Python for the backend", "Add PHP example to the ping docs"),
        ("Use Postgres for the orders", "set up kafka for events"),
        ("Switch to using Django's Select widget", "try flask"),
    ],
)
def test_a_name_that_is_not_taken_up_or_not_chosen_brings_no_rival(running, project, session, summary, prompt):
    running.claude.log("decision", summary, project)

    assert session.prompts(prompt) == ""


@pytest.mark.parametrize("prompt", ["run pytest", "rerun nox please", "commit and push to GitHub"])
def test_a_chore_that_names_its_tool_brings_nothing(running, project, session, prompt):
    for summary in ("Swapped the order of some pytest comparisons", "The nox badge", "GitHub renders it badly"):
        running.claude.log("learning", summary, project)

    assert session.prompts(prompt) == ""


def test_an_unsolved_problem_comes_to_a_prompt_once_something_has_failed(running, project, session):
    problem = running.claude.log("problem", "Parquet imports stall", project)
    tried = {"problem_id": problem, "description": "Upgrade pyarrow", "outcome": "failure"}
    running.claude.ok("manage_problems", action="add_attempt", project=project, **tried)

    assert "Tried, failed | Upgrade pyarrow" in session.prompts("parquet imports stall, try upgrading pyarrow")


def test_five_long_records_come_with_their_reasons_in_1200_characters(running, project, session):
    for part in ("uploads", "tiles", "fonts", "styles", "sprites", "glyphs"):
        summary = f"Varnish caches the {part} " + "and everything that belongs to them " * 10
        running.claude.log("decision", summary, project, details="Because the origin is slow. " * 50)

    text = session.prompts("tune the varnish caches")

    assert (len(ids(text)), text.count("Because the origin is slow.") >= 5) == (5, True)
    assert len(text) <= 1_200


def test_a_replaced_decision_is_never_brought(running, project, session):
    old = running.claude.log("decision", "Parse SQL with sqlglot", project, files=["packages/db.py"])
    new = running.claude.log("decision", "Use our own tokenizer, not sqlglot", project, replaces=old)

    assert session.reads("db.py") == ""
    assert ids(session.prompts("parse the SQL with sqlglot")) == [f"decision #{new}"]


def test_changes_todos_and_unsolved_problems_are_not_brought_to_a_prompt(running, project, session):
    for kind in ("change", "todo", "problem"):
        running.claude.log(kind, "Upgrade sqlglot", project)

    assert session.prompts("upgrade sqlglot") == ""


def test_a_disputed_decision_is_brought_as_unsettled(running, project, session):
    first = running.claude.log("decision", "Parse SQL with sqlglot", project)
    running.claude.log("decision", "Keep our own tokenizer", project, conflicts_with=first)

    assert "(unsettled: may conflict with #" in session.prompts("upgrade sqlglot")


def test_a_file_brings_its_gotchas_first_and_counts_the_rest(running, project, session):
    gotcha = running.claude.log("learning", "Triggers are lost", project, category="gotcha", files=["packages/db.py"])
    decision = running.claude.log("decision", "One connection for each thread in db.py", project)
    lessons = [running.claude.log("learning", f"Lesson {n}", project, files=["packages/db.py"]) for n in range(3)]

    text = session.reads("db.py")

    assert ids(text) == [f"learning #{gotcha}", f"decision #{decision}", f"learning #{lessons[-1]}"]
    assert "lists 2 more" in text


@pytest.mark.parametrize("known", [["README.md"], ["web/models.py"], ["models.py", "web/models.py"]])
def test_a_namesake_in_another_folder_brings_nothing(running, project, session, known):
    for number, path in enumerate(known):
        running.claude.log("learning", f"Gotcha {number}", project, files=[path])

    assert session.reads(known[0].rpartition("/")[2]) == ""


def test_a_failure_brings_the_solution_and_what_was_tried_in_vain(running, project, session):
    error = "django.db.utils.OperationalError: cannot start a transaction within a transaction"
    problem = running.claude.log("problem", "The nightly job crashes", project, details=f"It ends with {error}")
    tried = {"project": project, "problem_id": problem}
    running.claude.ok("manage_problems", action="add_attempt", description="A longer wait", outcome="failure", **tried)
    running.claude.ok("manage_problems", action="solve", summary="Leave the outer atomic block first", **tried)

    text = session.fails(f'Traceback:\n  File "/srv/jobs.py", line 3, in run\n\x1b[31m{error}\x1b[0m\n1 failed in 2s')

    assert "Solved | Leave the outer atomic block first\n  Tried, failed | A longer wait" in text


@pytest.mark.parametrize(
    ("known", "error", "is_the_same"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "E   ModuleNotFoundError: No module named 'yaml'", True),
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'redis'", False),
        ("FileNotFoundError: No such file: 'data/a.csv'", "FileNotFoundError: No such file: 'data/b.csv'", False),
        ("OperationalError: no such table: docs_fts", "OperationalError: no such table: docs", False),
        ("OperationalError: no such table: users", "sqlite3.OperationalError: no such table: users", True),
        pytest.param(
            "database is locked", f"{FILLER}E   OperationalError: database is locked\n{FILLER}", True, id="long"
        ),
        ('relation "users" does not exist', 'ERROR:  relation "orders" does not exist', False),
        ("Cannot lock /tmp/a1/cache.pid at 10:02:11", "fatal: cannot lock /var/b2/cache.pid at 17:40:03", True),
        ("The dev server dies with EADDRINUSE", "Error: listen EADDRINUSE: address already in use :::3000", True),
        ("Flaky: Tests run: 8, Failures: 1, Skipped: 0", "[ERROR] Tests run: 5, Failures: 1, Skipped: 0", False),
        ("cat: notes.txt: No such file or directory", "ls: cannot access 'x': No such file or directory", False),
    ],
)
def test_an_error_is_known_by_its_own_words_and_not_by_those_of_any_error(
    running, project, session, known, error, is_the_same
):
    solve(running.claude, project, known, "The fix")

    assert ("The fix" in session.fails(error)) == is_the_same
