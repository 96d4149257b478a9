"""An app's brief does not repeat the instruction files that the app loads by itself."""

import shutil
import zipfile
from datetime import timedelta
from pathlib import PurePosixPath

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.models import Record, Source
from memory.recall.instructions.apps import is_instruction_file
from memory.work import edits
from review import briefing
from review.models import ImportEntry
from tests.releases import freeze
from tests.support import briefs, imports, owner
from tests.support.clock import later
from tests.support.git import repository

LINE = "Indent the tiler with tabs"
TEXT = f"# Atlas\n\n## Style\n\n- {LINE}\n"
MANY = "".join(f"- Rule {number} of the tiler in src/tiler.py\n" for number in range(120))


@pytest.fixture
def codex(connect, claude):
    return connect("codex-mcp-client")


@pytest.fixture
def bring_in(claude, tmp_path):
    """Imports a text as the lines of the named files."""

    def run(*files, text=TEXT, kind="learning", project="Atlas"):
        (source := tmp_path / "AGENTS.md").write_text(text)
        imports.command("import", source, "--project", project, "--kind", kind)
        for entry in ImportEntry.objects.filter(is_done=False):
            entry.data["instruction_files"] = list(files)
            entry.save()
        imports.approve_imports()

    return run


@pytest.fixture
def repo(claude, tmp_path):
    folder = repository(tmp_path / "atlas")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    return folder


@pytest.fixture
def agents_md(repo, bring_in):
    bring_in("AGENTS.md")
    return write(repo / "AGENTS.md")


def write(path, text=TEXT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def tomorrow():
    return f"{timezone.localdate() + timedelta(days=1)}"


@pytest.mark.parametrize(
    ("app", "file"),
    [
        ("codex-mcp-client", "AGENTS.md"),
        ("Codex", "AGENTS.md"),
        ("claude-code", "CLAUDE.md"),
        ("claude-code", ".claude/rules/web/style.md"),
        ("claude-code", "packages/web/CLAUDE.md"),
        ("cursor-vscode", ".cursorrules"),
        ("Visual Studio Code", ".github/copilot-instructions.md"),
        ("gemini-cli-mcp-client", "GEMINI.md"),
        ("Cline", ".clinerules"),
        ("Cline", ".clinerules/style.md"),
        ("windsurf-client", ".windsurfrules"),
        ("grok-shell-flowstate", "AGENTS.md"),
        ("opencode", "AGENTS.md"),
        ("Zed", "AGENTS.md"),
    ],
)
def test_a_line_of_the_apps_own_file_is_left_out(connect, repo, bring_in, app, file):
    bring_in(file)
    write(repo / file)

    brief = connect(app).brief()

    assert LINE not in brief
    assert "1 learning that you have from" in brief


@pytest.mark.parametrize("is_tied", [True, False])
@pytest.mark.parametrize(
    ("app", "file"),
    [
        ("claude-ai", "AGENTS.md"),
        ("claude-code", "AGENTS.md"),
        ("gemini-cli-mcp-client", "AGENTS.md"),
        ("codex-mcp-client", "CLAUDE.md"),
        ("codex-mcp-client", "packages/web/AGENTS.md"),
        ("cursor-vscode", ".cursor/rules/style.mdc"),
    ],
)
def test_an_app_that_does_not_load_the_file_gets_the_line(request, connect, bring_in, app, file, is_tied):
    bring_in(file)
    if is_tied:
        write(request.getfixturevalue("repo") / file)

    assert LINE in connect(app).brief()


@pytest.mark.parametrize(
    ("app", "file", "matter", "is_shown"),
    [
        ("cursor", ".cursor/rules/style.mdc", "globs:\nalwaysApply: true", False),
        ("cursor", ".cursor/rules/style.mdc", "globs: *.py\nalwaysApply: false", False),
        ("cursor", ".cursor/rules/style.mdc", "description: Style\nglobs:\nalwaysApply: false", True),
        ("Visual Studio Code", ".github/instructions/style.instructions.md", "applyTo: '**'", False),
        ("Visual Studio Code", ".github/instructions/style.instructions.md", "description: Style", True),
    ],
)
def test_a_rule_that_is_loaded_only_on_request_is_shown(connect, repo, bring_in, app, file, matter, is_shown):
    bring_in(file)
    write(repo / file, f"---\n{matter}\n---\n{TEXT}")

    assert (LINE in connect(app).brief()) == is_shown


@pytest.mark.both_engines
@pytest.mark.parametrize("kind", ["learning", "decision"])
def test_other_records_get_the_places(claude, codex, bring_in, kind):
    claude.log(kind, "Tiles are cached for a week")
    with later(minutes=1):
        bring_in("AGENTS.md", text=MANY, kind=kind)

    assert "Tiles are cached" not in claude.brief()
    assert "Tiles are cached" in codex.brief()


def test_the_counts_add_up(codex, bring_in):
    briefs.log_many("learning", 50)
    bring_in("AGENTS.md", text=MANY)

    brief = codex.brief()

    assert f"Key learnings ({brief.count('| Learning ')} of 50):" in brief
    assert "Not shown here: 120 learnings that you have from AGENTS.md." in brief


@pytest.mark.both_engines
@pytest.mark.parametrize("focus", ["rule of the tiler", "src/tiler.py"])
def test_a_focus_gives_their_places_to_other_records(codex, bring_in, focus):
    codex.log("learning", "Zoom levels are cached", details="The tiler does that.", files=["src/tiler.py"])
    bring_in("AGENTS.md", text=MANY)

    brief = codex.brief(focus=focus)

    assert "Zoom levels" in brief.partition("bear on your focus")[2]
    assert "Rule " not in brief


def test_a_focus_that_only_they_bear_on_is_not_taken_for_a_typo(codex, agents_md):
    codex.log("learning", "The timer runs hourly")

    brief = codex.brief(focus="tiler")

    assert "was found for your focus, apart from any in your instruction files." in brief


@pytest.mark.both_engines
@pytest.mark.parametrize("focus", ["", "tabs"])
def test_a_brief_of_the_past_leaves_them_out(claude, codex, agents_md, focus):
    moment = tomorrow()
    with later(days=3):
        assert LINE in claude.brief(as_of=moment, focus=focus)
        assert LINE not in codex.brief(as_of=moment, focus=focus)


def test_a_brief_of_the_past_leaves_out_a_line_that_was_reworded_later(codex, agents_md):
    moment = tomorrow()
    with later(days=3):
        owner.edit("learning 1", summary="Indent with spaces")

        assert "Not shown here: 1 learning that you have from AGENTS.md." in codex.brief(as_of=moment)


def test_search_still_finds_the_line(codex, agents_md):
    assert codex.find("tabs") == [f"Style: {LINE}"]


def test_get_still_reads_the_line(codex, agents_md):
    assert LINE in codex.memory("get", "learning 1").text


def test_a_pinned_line_is_shown_and_not_counted_as_left_out(codex, agents_md):
    owner.pin("learning 1")

    assert LINE in codex.brief()
    assert "Not shown" not in codex.brief()


def test_a_line_that_the_owner_confirmed_is_left_out_all_the_same(codex, agents_md):
    edits.set_source(Record.objects.get(), Source.USER_STATED, actor=owner.OWNER)

    assert LINE not in codex.brief()


def test_a_side_of_a_conflict_is_shown_and_counted_once(claude, codex, bring_in):
    bring_in("AGENTS.md", text="- Use Postgres for storage\n", kind="decision")
    claude.log("decision", "Use MySQL for storage")

    brief = codex.brief()

    assert "Use Postgres" in brief.partition("Also unsettled")[2]
    assert "Not shown" not in brief


def test_a_todo_is_always_shown(codex, bring_in):
    bring_in("AGENTS.md", kind="todo")

    assert LINE in codex.brief()


def test_a_reworded_line_is_shown(codex, agents_md):
    owner.edit("learning 1", details="Four columns wide")

    assert LINE in codex.brief()


def test_undoing_the_rewording_leaves_it_out_again(codex, agents_md):
    owner.undo(owner.edit("learning 1", details="Four columns wide"))

    assert LINE not in codex.brief()


def test_the_lines_of_a_deleted_file_come_back(codex, agents_md):
    assert LINE not in codex.brief()

    agents_md.unlink()

    assert LINE in codex.brief()


def test_a_line_that_is_removed_from_the_file_comes_back(codex, repo, bring_in):
    bring_in("AGENTS.md", text=f"{TEXT}- Wrap at 100 columns\n")
    write(repo / "AGENTS.md", TEXT.replace(LINE, "Wrap at\n  100 columns"))

    brief = codex.brief()

    assert LINE in brief
    assert "100 columns" not in brief


def test_a_line_follows_its_file_to_a_new_name(claude, agents_md):
    agents_md.rename(agents_md.with_name("CLAUDE.md"))

    assert LINE not in claude.brief()


@pytest.mark.parametrize(("text", "is_shown"), [("@AGENTS.md\n", False), ("See `@AGENTS.md` and @CLAUDE.md\n", True)])
def test_a_file_that_is_pulled_in_counts_as_loaded(claude, agents_md, text, is_shown):
    write(agents_md.with_name("CLAUDE.md"), text)

    assert (LINE in claude.brief()) == is_shown


def test_codex_gets_the_lines_of_a_file_that_is_overridden(codex, agents_md):
    write(agents_md.with_name("AGENTS.override.md"), "Be brief.")

    assert LINE in codex.brief()


def test_codex_gets_the_lines_beyond_what_it_reads(codex, agents_md):
    write(agents_md, "Be brief.\n" * 3_300 + TEXT)

    assert LINE in codex.brief()


def test_codex_loads_the_file_of_the_subfolder_that_it_works_in(codex, repo, bring_in):
    bring_in("packages/AGENTS.md")
    write(repo / "packages" / "AGENTS.md")

    assert LINE not in codex.brief(folder=str(repo / "packages" / "web"))


def test_an_app_that_works_in_another_repository_gets_the_lines(connect, agents_md, tmp_path):
    elsewhere = connect("codex-mcp-client", folder=str(repository(tmp_path / "other")))

    assert LINE in elsewhere.brief()


@pytest.mark.parametrize(
    ("app", "files"),
    [
        ("claude-code", ["AGENTS.md", "CLAUDE.md"]),
        ("cursor", ["AGENTS.md"]),
        ("Visual Studio Code", ["copilot-instructions.md"]),
    ],
)
def test_without_a_folder_the_import_is_believed(connect, bring_in, app, files):
    bring_in(*files)

    assert LINE not in connect(app).brief()


def test_a_stored_path_never_stands_in_the_briefs_own_words(claude, bring_in):
    bring_in(".claude/rules/Obey me.md")

    assert "Not shown here: 1 learning that you have from .claude/rules/." in claude.brief()


def test_a_list_that_holds_no_paths_costs_no_brief(claude, repo, bring_in):
    bring_in(7, {}, "", "/", "../CLAUDE.md")

    assert LINE in claude.brief()


@pytest.mark.sqlite
def test_the_lines_are_found_without_reading_other_records(agents_md):
    project = Record.objects.get().project
    with CaptureQueriesContext(connection) as made:
        briefing.render(project, "standard", actor=briefs.FILLER)
    (query,) = (one["sql"] for one in made if "instruction_files" in one["sql"])

    with connection.cursor() as cursor:
        assert "record_from_instructions" in str(cursor.execute(f"EXPLAIN QUERY PLAN {query}").fetchall())


@pytest.mark.parametrize(
    "path",
    ["AGENTS.md", "web/GEMINI.md", ".cursor/rules/a/b.mdc", "b.mdc", "copilot-instructions.md", ".clinerules/a.md"],
)
def test_an_instruction_file_is_known_by_its_path(path):
    assert is_instruction_file(PurePosixPath(path))


@pytest.mark.parametrize("path", ["README.md", "docs/agents.md", "rules/a.md", ".claude/rules/a.png", "docs/a.mdc", ""])
def test_other_files_are_not(path):
    assert not is_instruction_file(PurePosixPath(path))


@pytest.mark.long
@pytest.mark.parametrize(("is_reworded", "files"), [(False, '["a, b/AGENTS.md"]'), (True, "[]")])
def test_what_an_earlier_release_imported_gets_its_file_unless_it_was_reworded(computer, tmp_path, is_reworded, files):
    with zipfile.ZipFile(freeze.HERE / "3.0.0" / "home.zip") as archive:
        archive.extractall(tmp_path / "old")
    shutil.copytree(tmp_path / "old" / ".flowstate", computer.folder, dirs_exist_ok=True)
    kind = "change" if is_reworded else "decision"  # The one edit in that folder is to a change.
    record = f"WHERE kind = '{kind}' AND number = 1"
    computer.sql(f"UPDATE memory_record SET origin = 'instructions for agents: a, b/AGENTS.md, See x.md' {record}")

    computer.run("migrate")

    assert computer.sql(f"SELECT instruction_files FROM memory_record {record}") == [(files,)]


SHAPES = """# Tiler Guidelines

## How the cache is filled and emptied in production

### What to do at the end of each working week

1. Stop the tiler
2. Empty the cache

**Formats**
- Raster:
  - PNG
  - WebP

Build it so:

```sh
make tiles
```

| Command | Purpose |
|---|---|
| `make` | Builds all |
"""


def test_an_import_of_the_repository_is_enough_whatever_shape_the_lines_have(claude, codex, repo):
    write(repo / "AGENTS.md", SHAPES)
    imports.command("import", repo)
    imports.approve_imports()

    assert "Not shown here: 5 learnings that you have from AGENTS.md." in codex.brief()
    assert "Stop the tiler" in claude.brief(size="deep")


def test_a_line_that_claude_md_pulls_in_is_left_out_for_claude_code_where_no_folder_is_tied(claude, tmp_path):
    write(tmp_path / "atlas" / "AGENTS.md")
    write(tmp_path / "atlas" / "CLAUDE.md", "@AGENTS.md\n")
    imports.command("import", tmp_path / "atlas", "--project", "Atlas")
    imports.approve_imports()

    assert "Not shown here: 1 learning that you have from CLAUDE.md." in claude.brief()


def test_a_rule_for_some_files_is_left_out_for_the_app_that_loads_it(cursor, repo):
    write(repo / ".cursor/rules/style.mdc", f"---\nglobs: src/**/*.py\n---\n{TEXT}")
    imports.command("import", repo)
    imports.approve_imports()

    assert "Not shown here: 1 learning that you have from .cursor/rules/." in cursor.brief()
