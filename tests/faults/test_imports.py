"""Whatever has happened to a file, `flowstate import` brings it in or refuses it, and the memory goes on working."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from tests.importing.samples import SAMPLES
from tests.support import damage, older
from tests.support.environment import posix_only
from tests.support.imports import approve_imports, command
from tests.support.tables import empty_database
from tests.support.transfer import exported

pytestmark = [pytest.mark.slow, posix_only]

FILES = {name: files for name, (files, _) in SAMPLES.items()}
each_format = pytest.mark.parametrize("files", FILES.values(), ids=FILES)


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name if len(files) == 1 else folder


@each_format
def test_a_damaged_file_of_another_tool(claude, tmp_path, files):
    @damage.fewer(by=5)
    @given(st.one_of([st.fixed_dictionaries({name: damage.damaged(files[name])}) for name in files]))
    def check(changed):
        with suppress(Refusal):
            command("import", save(tmp_path, files | changed), "--project", "Atlas")
            approve_imports()

    check()
    assert "Atlas" in claude.brief(size="deep")


@each_format
def test_no_long_run_of_one_thing_makes_an_import_hang(claude, tmp_path, files):
    name = next(iter(files))
    for what, data in damage.with_long_runs(files[name], [0.5, 1]):
        with damage.unless_hung(what), suppress(Refusal):
            command("import", save(tmp_path, files | {name: data}), "--project", "Atlas", "--dry-run")


def test_a_damaged_markdown_copy(claude, tmp_path):
    for kind in ("decision", "todo", "problem"):
        claude.log(kind, f"A {kind} to edit", details="With\ntwo lines", component="Core")
    command("export-md", "--project", "Atlas", "--out", tmp_path / "Atlas.md")

    @given(damage.damaged((tmp_path / "Atlas.md").read_bytes()))
    def check(data):
        with suppress(Refusal):
            command("import-md", save(tmp_path, {"Atlas.md": data}), "--project", "Atlas")

    check()
    assert "A decision to edit" in claude.brief()


@pytest.mark.parametrize("source", ["export", "older database"])
def test_a_damaged_copy_of_a_whole_memory(claude, tmp_path, source):
    claude.todos("claim", claude.log("todo", "Port the renderer", component="Core"))
    claude.suggest("decision", "Use Redis", evidence=["a.py:1 -- import redis"])
    claude.memory("delete", f"problem {claude.log('problem', 'Tiles flicker')}")
    sample = exported() if source == "export" else older.write(tmp_path).read_bytes()

    @damage.fewer(by=5)
    @given(damage.damaged(sample))
    def check(data):
        call_log.flush().result()
        empty_database()
        with suppress(Refusal):
            command("import", save(tmp_path / "damaged", {"memory": data}))
        for project in claude.ok("manage_projects", action="list")["items"]:
            assert claude.call("start_here", project=f"#{project['id']}", size="deep").code != "tool_failed"
        assert exported()

    check()
