"""A line of Markdown means in the memory what it meant in its file."""

import pytest

from review.imports.markdown import blocks
from tests.importing.samples import learning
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
    "a line over headings": (
        "## Style\nNever do any of the following:\n### Database\n- Drop tables\n## Tools\n- ruff\n",
        ["Style > Never do any of the following > Database: Drop tables", "Tools: ruff"],
    ),
    "a heading at the same depth": (
        "# Never do these\n# Database\n- Drop tables\n# Tools\n- ruff\n",
        ["Never do these > Database: Drop tables", "Tools: ruff"],
    ),
    "a warning": (
        "We have banned one library.\n- moment.js\n",
        ["We have banned one library.", 'Listed under "We have banned one library": moment.js'],
    ),
    "a long line over a paragraph": (
        "You should never do any of these things in this repository:\n\nUse eval.\n",
        ["You should never do any of these things in this repository: Use eval."],
    ),
    "a label, past a remark": (
        "**Don't:**\n- Use moment.js\n\nThese are slow.\n\n- Use lodash\n",
        ["Don't: Use moment.js", "Don't: These are slow.", "Don't: Use lodash"],
    ),
    "a label, past its first example": (
        "Never:\n```\neval(x)\n```\nor\n```\nexec(x)\n```\n- Use tabs\n",
        ["Never: `eval(x)`", "Never: or `exec(x)`", "Use tabs"],
    ),
    "a bare word": ("DON'T\nUse moment.js\n\nDO\nUse date-fns\n", ["DON'T: Use moment.js", "DO: Use date-fns"]),
    "a bare bullet": ("- NEVER\n- Use eval\n- Allowed\n- Use json\n", ["NEVER: Use eval", "Allowed: Use json"]),
    "the nearer of two labels": (
        "**DON'T**\n\n**Git**\n- Force a push\n\n**DO**\n\n**Tests**\n- Write them\n",
        ["DON'T > Git: Force a push", "DO > Tests: Write them"],
    ),
    "a Do within a Don't": ("## Don't\n- Use foo\n\n**Do:**\n- Use bar\n", ["Don't: Use foo", "Do: Use bar"]),
    "its description": (
        "---\ndescription: What must never be used\n---\n- moment.js\n",
        ["What must never be used: moment.js"],
    ),
    "a tag's attribute": ("<code example type='bad'>\nUse var\n</code example>\n", ["code example bad: Use var"]),
    "a label over a quote": ("**Bad:**\n> Just do it\n\nBe clear.\n", ["**Bad:** Just do it", "Be clear."]),
    "signs as bullets": ("+ date-fns\n- moment.js\n", ["(+) date-fns", "(-) moment.js"]),
    "a heading in HTML": ("<h2>Don't</h2>\n\n- Use eval\n", ["Don't: Use eval"]),
    "a heading like a tool's header": ("## Total for tier 1\n- 10 users\n", ["Total for tier 1: 10 users"]),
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

    assert "| Never > Disks and volumes of the machines at both sites: Drop the tiles (under The" in claude.brief()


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


def test_a_row_with_more_cells_than_its_header_loses_none(bring):
    bring({"notes.md": "| Task | Command |\n|--|--|\n| List | `ls | head`, never on prod |\n"})

    assert summaries() == ["Task: List; Command: `ls | head`, never on prod"]


def test_front_matter_that_says_something_is_kept(bring):
    bring({"notes.md": "---\nImportant: never push to main\n---\n- Use tabs\n"})

    assert summaries() == ["Important: never push to main", "Use tabs"]


def test_a_bold_name_with_a_word_like_password_is_no_secret(bring):
    bring({"notes.md": "- **Password Hashing**: bcrypt with salt\n"})

    assert summaries() == ["**Password Hashing**: bcrypt with salt"]


def test_a_greeting_that_goes_on_with_a_memory_is_kept(bring):
    bring({"pasted.txt": "Here's what I remember: you use Postgres.\n\nLet me know if that helps.\n"})

    assert summaries() == ["Here's what I remember: you use Postgres."]


def test_claude_codes_index_leads_to_files_in_its_subfolders_and_loses_no_word(bring):
    index = "## Decisions\n- [Deploy](ops/deploy.md) \u2014 never on Fridays\n"

    bring({"MEMORY.md": index, "ops/deploy.md": "---\ndescription: How to deploy\n---\nRun make.\n"})

    assert stored() == [learning("How to deploy", details="Run make.\n\nIn the index: never on Fridays")]


def test_a_comment_does_not_hide_a_line_with_the_same_words(bring):
    bring({"AGENTS.md": "<!-- Use tabs -->\n- Use git\n", "CLAUDE.md": "- Use tabs\n"})

    assert summaries() == ["Use git", "Use tabs"]


def test_a_label_with_nothing_under_it_is_kept(bring):
    bring({"notes.md": "## Style\n**Do not commit secrets**\n\n**Keep it short**\n\n## Tools\n- ruff\n"})

    assert "Style > Do not commit secrets: **Keep it short**" in summaries()


def test_what_is_passed_over_is_counted(bring):
    said = bring({"notes.md": "- [Tools](#tools)\n\n<!-- For maintainers -->\n\n## Ideas\n\n## Tools\n- ruff\n"})

    assert summaries() == ["Tools: ruff"]
    for what in ("comments", "headings with nothing under them", "lines of a table of contents"):
        assert f"Left out as {what}: 1." in said.out


@pytest.mark.long
def test_a_file_that_is_parsed_in_parts_reads_as_it_would_whole(bring, claude, monkeypatch):
    text = "".join(f"\n\n# Part {number}\n\n{text}" for number, (text, _) in enumerate([*READ_UNDER.values()] * 3))
    claude.create_project("Borealis")
    bring({"notes.md": text})

    monkeypatch.setattr(blocks, "LINES_AT_ONCE", 17)
    monkeypatch.setattr(blocks, "LOOK_AHEAD", 3)
    bring({"notes.md": text}, project="Borealis")

    assert stored("Borealis") == stored()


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
