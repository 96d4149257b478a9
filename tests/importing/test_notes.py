"""A line of Markdown means in the memory what it meant in its file."""

import pytest

from review.imports.markdown import blocks
from review.models import Item
from tests.importing.samples import learning, todo
from tests.support.imports import approve_imports, stored, summaries

READ_UNDER = {
    "a title": ("# Don't\n- Use moment.js for dates\n", ["Don't: Use moment.js for dates"]),
    "a title in another language": ("# Verboten\n- moment.js verwenden\n", ["Verboten: moment.js verwenden"]),
    "two headings": (
        "## Never do these\n### Database\n- Drop the production tables\n",
        ["Never do these > Database: Drop the production tables"],
    ),
    "two parents": (
        "## Do\n### Tests\n- Mock the clock\n## Don't\n### Tests\n- Mock the clock\n",
        ["Do > Tests: Mock the clock", "Don't > Tests: Mock the clock"],
    ),
    "an underlined heading": ("Avoid\n-----\n\n- Globals\n", ["Avoid: Globals"]),
    "a bold line": ("**Don't**\n- Use eval\n\nRun the tests often.\n", ["Don't: Use eval", "Run the tests often."]),
    "a bold line over paragraphs": ("**Avoid**\n\nGlobals.\n\nMacros.\n", ["Avoid: Globals.", "Avoid: Macros."]),
    "a bare line": ("Things to avoid\n\n- Globals\n", ["Things to avoid: Globals"]),
    "a sentence": ("We gave up on the following.\n\n- Redis\n", ["We gave up on the following: Redis"]),
    "a label right below a list": ("Do:\n- Use tabs\nDon't:\n- Use eval\n", ["Do: Use tabs", "Don't: Use eval"]),
    "two labels": (
        "Never:\n\nIn tests:\n- Sleep\n\nIn jobs:\n- Print\n",
        ["Never > In tests: Sleep", "Never > In jobs: Print"],
    ),
    "a bullet": ("- Never:\n  - Sleep\n  - Print\n- Use tabs\n", ["Never: Sleep; Print", "Use tabs"]),
    "a bullet at the same depth": ("- Never:\n- Sleep\n- Always:\n- Log\n", ["Never: Sleep", "Always: Log"]),
    "a number, too little indented": ("1. Avoid\n  - Globals\n2. Prefer\n- Tabs\n", ["Avoid: Globals", "Prefer: Tabs"]),
    "a deep indent": ("Never:\n    - Sleep\n    - Print\n", ["Never: Sleep", "Never: Print"]),
    "a tag": ("<forbidden>\n- Globals\n</forbidden>\n- Use tabs\n", ["forbidden: Globals", "Use tabs"]),
    "a folded part": (
        "<details>\n<summary>Old ways</summary>\n\n- Use SVN\n\n</details>\n\n- Use git\n",
        ["Old ways: Use SVN", "Use git"],
    ),
    "a quote": ("> **Never**\n> - Sleep\n", ["Never: Sleep"]),
    "a column": ("| Do | Don't |\n|---|---|\n| Log | Print |\n", ["Do: Log; Don't: Print"]),
    "a heading, past a comment in code": (
        "## Don't\n\n```sh\n# Clean up\nrm -rf data\n```\n\n- Skip reviews\n",
        ["Don't: `# Clean up` `rm -rf data`", "Don't: Skip reviews"],
    ),
}


@pytest.mark.parametrize(("text", "expected"), READ_UNDER.values(), ids=READ_UNDER)
@pytest.mark.parametrize("name", ["AGENTS.md", "notes.md"])
def test_a_record_says_what_it_stands_under(name, text, expected, bring):
    bring({name: text})

    assert summaries() == expected


def test_a_pasted_text_keeps_its_negation_too(claude):
    claude.ok("manage_memory", action="import", project="Atlas", text=READ_UNDER["two headings"][0])
    approve_imports()

    assert "| Never do these > Database: Drop the production tables" in claude.brief()


@pytest.mark.parametrize(
    ("title", "summary"),
    [("CLAUDE.md", "Use tabs"), ("Development Guidelines", "Use tabs"), ("Rust Coding Rules", "Rust: Use tabs")],
)
def test_a_title_is_not_repeated_as_far_as_it_only_names_the_file(title, summary, bring):
    bring({"AGENTS.md": f"# {title}\n\n- Use tabs\n"})

    assert summaries() == [summary]


def test_under_many_headings_the_brief_still_shows_the_line_and_its_negation(bring, claude):
    topics = (
        "### The cache in front of the tiler and its helpers\n#### Housekeeping during the nightly batch of imports"
    )

    bring(
        {"notes.md": f"## Never\n{topics}\n##### Disks and volumes of the machines at both sites\n- Drop the tiles\n"}
    )

    assert "| Never: Drop the tiles (under The cache in front" in claude.brief()


def test_the_steps_of_a_procedure_keep_their_order(bring):
    bring({"notes.md": "## How to release\n\n1. Tag it\n2. Push the tag\n"})

    assert summaries() == ["How to release: (1) Tag it", "How to release: (2) Push the tag"]


def test_a_paragraph_beside_a_list_is_no_chatter_in_a_note(bring):
    said = bring(
        {"notes.md": "## Hosting\n\nWe rent one server.\n\n## Tools\n\n- ruff\n- mypy\n\nLet me know first.\n"}
    )

    assert summaries() == ["Hosting: We rent one server.", "Tools: ruff", "Tools: mypy", "Tools: Let me know first."]
    assert said.err == ""


def test_a_line_that_leads_into_a_list_is_no_greeting(bring):
    bring({"pasted.txt": "Sure!\n\nHere are the saved things that you must never do:\n- Force a push\n"})

    assert summaries() == ["Here are the saved things that you must never do: Force a push"]


@pytest.mark.parametrize(
    "text",
    ["Our nightly jobs, and the workers that run them, do not use\nRedis at all.", "We tried Redis.\nIt lost jobs."],
)
def test_a_thought_that_goes_on_in_the_next_line_stays_whole(text, bring):
    bring({"notes.txt": text})

    assert summaries() == [text.replace("\n", " ")]


def test_a_dash_at_the_start_of_a_wrapped_line_is_no_bullet(bring):
    first = "Before a release, read the checklist in the handbook, every part of it"

    bring({"AGENTS.md": f"- {first}\n  \u2014 it changes.\n"})

    assert stored() == [learning(f"{first} \u2014 it changes.")]


def test_code_has_a_summary_that_means_something(bring):
    bring({"notes.md": "## Build\n\n```sh\nmake tiles\n```\n"})

    assert stored() == [learning("Build: `make tiles`", details="```sh\nmake tiles\n```")]


def test_a_label_with_nothing_under_it_is_kept(bring):
    bring({"notes.md": "## Style\n**Do not commit secrets**\n\n**Keep it short**\n\n## Tools\n- ruff\n"})

    assert "Style > Do not commit secrets: **Keep it short**" in summaries()


def test_what_is_passed_over_is_counted(bring):
    said = bring({"notes.md": "- [Tools](#tools)\n\n<!-- For maintainers -->\n\n## Ideas\n\n## Tools\n- ruff\n"})

    assert summaries() == ["Tools: ruff"]
    for what in ("comments", "headings with nothing under them", "lines of a table of contents"):
        assert f"Left out as {what}: 1." in said.out


def test_checkboxes_are_todos_in_the_state_that_their_place_gives_them(bring):
    text = "# TODO\n- [ ] Order crates\n- [x] Rent a van\n- Call the depot\n"
    text += "## Later\n- [ ] Paint\n## Won't do\n- [ ] Move\n"

    bring({".git/HEAD": "", "TODO.md": text})

    assert stored() == [
        todo("Order crates", "pending"),
        todo("Rent a van", "done"),
        todo("Call the depot", "pending"),
        todo("Later: Paint", "blocked"),
        todo("Won't do: Move", "cancelled"),
    ]


@pytest.mark.parametrize("name", ["AGENTS.md", "notes.md"])
def test_a_checklist_for_all_work_is_no_todo(name, bring):
    bring({name: "## Before each commit\n- [ ] Tests pass\n"})

    assert stored() == [learning("Before each commit: Tests pass")]


def test_a_decision_that_a_note_lists_as_rejected_is_no_decision(bring):
    bring({"notes.md": "## Decisions\n- Use SQLite\n### Rejected\n- Use Mongo\n"})

    assert stored() == [{"kind": "decision", "summary": "Use SQLite"}, learning("Decisions > Rejected: Use Mongo")]


@pytest.mark.long
def test_a_file_that_is_parsed_in_parts_reads_as_it_would_whole(bring, claude, monkeypatch):
    text = "".join(f"\n\n# Part {number}\n\n{text}" for number, (text, _) in enumerate([*READ_UNDER.values()] * 3))
    claude.create_project("Borealis")
    bring({"notes.md": text})

    monkeypatch.setattr(blocks, "LINES_AT_ONCE", 7)
    monkeypatch.setattr(blocks, "LOOK_AHEAD", 3)
    bring({"notes.md": text}, project="Borealis")

    assert stored("Borealis") == stored()


def proposed_rules():
    return list(Item.objects.filter(kind="rule").order_by("pk").values_list("summary", flat=True))


@pytest.mark.parametrize(
    "line",
    [
        "Do not edit the lock file",
        "FORBIDDEN: `pip install`",
        "**Never** force a push",
        "IMPORTANT: don't skip reviews",
        "Use uv, NEVER pip",
        "Public functions must have types",
    ],
)
def test_an_order_is_proposed_as_a_hard_rule(line, bring):
    bring({"AGENTS.md": f"- {line}\n"})

    assert proposed_rules() == [line]


@pytest.mark.parametrize(
    "line",
    [
        "`no cover`: the line is *never* executed",
        "Never uses tabs",
        "Don't hesitate to ask",
        "The type `never` is empty",
    ],
)
def test_a_line_that_only_describes_is_not(line, bring):
    bring({"AGENTS.md": f"- {line}\n"})

    assert proposed_rules() == []


def test_a_line_under_a_ban_is_proposed_with_that_ban(bring):
    bring({"AGENTS.md": READ_UNDER["two parents"][0]})

    assert proposed_rules() == ["Don't > Tests: Mock the clock"]


def test_where_there_are_too_many_rules_bans_come_first_and_the_rest_is_mentioned(bring):
    duties = "".join(f"- Part {number} must have a test\n" for number in range(30))

    said = bring({"CLAUDE.md": f"{duties}- Never force a push\n"})

    assert proposed_rules()[0] == "Never force a push"
    assert "too many, to be proposed as hard rules" in said.out


@pytest.mark.parametrize(
    ("name", "matter", "summary"),
    [
        ("GEMINI.md", "", "Use tabs"),
        (".github/copilot-instructions.md", "", "Use tabs"),
        (".github/instructions/go.instructions.md", "---\napplyTo: '**/*.go'\n---\n", "For *.go: Use tabs"),
        ("rules/saved.md", "---\nglobs: *.go\nalwaysApply: true\n---\n", "Use tabs"),
        ("web/AGENTS.md", "", "In web/: Use tabs"),
    ],
)
def test_an_apps_instructions_are_found_in_a_repository_and_say_where_they_hold(name, matter, summary, bring):
    bring({".git/HEAD": "", name: f"{matter}- Use tabs\n"})

    assert summaries() == [summary]
