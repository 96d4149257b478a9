"""Files as people write them, beyond what their format's makers show."""

import json

import pytest

from flowstate_site.lib.refusal import Refusal
from review.models import Item
from tests.importing.samples import learning, lines
from tests.support import owner
from tests.support.imports import approve_imports, links, stored, summaries


@pytest.mark.both_engines
def test_an_import_waits_for_the_one_whose_records_it_links_to(bring):
    first = {"id": "a", "title": "First", "issue_type": "task"}
    second = first | {"id": "b", "title": "Second", "dependencies": [{"depends_on_id": "a", "type": "blocks"}]}
    bring({"issues.jsonl": lines(first)}, approve=False)
    bring({"issues.jsonl": lines(first, second)}, approve=False)

    with pytest.raises(Refusal, match="import #1, which still waits"):
        owner.approve(2)
    approve_imports()

    assert links() == [("First", "blocks", "Second")]
    assert len({item.group for item in Item.objects.all()}) == 2


def test_a_long_issue_that_was_deleted_leaves_no_part_behind(bring):
    issue = {"id": "a", "title": "Long", "issue_type": "task", "description": "word " * 5000, "mapping": {}}

    bring({"issues.jsonl": lines(issue, issue | {"status": "tombstone", "updated_at": "2026-05-01"})})

    assert stored() == []


def test_each_section_of_a_list_may_have_its_own_fence_and_keeps_its_heading(bring):
    fenced = "**{}**\n```\n[2026-03] - Ships on Fridays.\n```\n"

    bring({"claude.txt": f"Here you go:\n\n{fenced.format('Atlas')}{fenced.format('Borealis')}"})

    assert stored() == [learning(f"{name}: Ships on Fridays.", day="2026-03-01") for name in ("Atlas", "Borealis")]


def test_plain_lines_before_a_short_list_are_memories_too(bring):
    bring({"m.txt": "Uses Go.\nLikes tea.\nRuns:\n- auth\n- mail\n- search\n"})

    assert summaries() == ["Uses Go.", "Likes tea.", "Runs: auth", "Runs: mail", "Runs: search"]


def test_one_odd_line_does_not_change_what_a_dated_list_is(bring):
    bring({"m.txt": '[2026-03-02] - Uses Go.\n{"a": 1}\n- [Preference] Tea\n[2026-03-03] - Likes tabs.\n'})

    assert summaries() == ["Uses Go.", '{"a": 1}', "[Preference] Tea", "Likes tabs."]


def test_a_repositorys_own_documents_are_no_memories(bring):
    own = {"CHANGELOG.md": "- [Fix] A crash", "docs/404-page.md": "# Not found", "NEWS.md": "2026-01-05: Out"}

    bring({".git/HEAD": "", "CLAUDE.md": "- Use tabs", **own})

    assert summaries() == ["Use tabs"]


def test_a_notes_sections_and_its_own_todos_are_kept(bring):
    note = "---\npermalink: x\n---\n- [{}] Write tests\n"

    bring({"2026-plan.md": note.format(" ") + "## Turned down\n- Use Redis\n", "b.md": note.format("x")})

    assert [(row["summary"], row.get("status")) for row in stored()] == [
        ("Write tests", "pending"),
        ("Turned down: Use Redis", None),
        ("Write tests", "done"),
    ]


def test_a_whole_graph_in_one_object_is_read(bring):
    graph = {
        "entities": [{"name": "Tiler", "entityType": "service", "observations": ["Runs nightly"]}],
        "relations": [{"from": "Tiler", "to": "Glyphs", "relationType": "uses"}],
    }

    bring({"graph.json": json.dumps(graph, indent=2)})

    assert summaries() == ["Tiler: Runs nightly", "Tiler uses Glyphs"]


def test_an_entity_and_an_observation_keep_their_own_dates(bring):
    observations = ["Runs nightly", {"content": "Cuts by zoom", "timestamp": "2026-02-03T10:00:00Z"}]
    entity = {"type": "entity", "name": "Tiler", "createdAt": "2025-06-07T10:00:00Z", "observations": observations}

    bring({"memory.jsonl": lines(entity)})

    assert stored() == [
        learning("Tiler: Runs nightly", day="2025-06-07"),
        learning("Tiler: Cuts by zoom", day="2026-02-03"),
    ]


def test_entities_without_a_type_are_read_with_all_that_an_observation_says(bring):
    entity = {"name": "Tiler", "entityType": "service", "observations": [{"text": "Is slow", "status": "retracted"}]}

    bring({"graph.jsonl": lines(entity)})

    assert summaries() == ["Tiler: Is slow (Status: retracted)"]


def test_an_entity_of_a_type_that_warns_says_so(bring):
    entity = {"type": "entity", "name": "Polling", "entityType": "anti_pattern", "observations": ["Ask every second"]}

    bring({"memory.jsonl": lines(entity)})

    assert summaries() == ["Polling (anti_pattern): Ask every second"]


def test_the_other_fields_of_a_json_entry_are_kept(bring):
    bring({"list.json": '[{"id": 7, "text": "Use Redis", "verdict": "turned down"}]'})

    assert stored() == [learning("Use Redis", details="Verdict: turned down")]


def test_a_big_repository_is_summed_up_in_a_few_lines(bring):
    pages = {f"docs/guide/page-{number}.md": "# A page\n\nText.\n" for number in range(300)}
    data = {f"data/{number}.json": "{}" for number in range(40)}

    said = bring({".git/HEAD": "", ".cursorrules": "Use tabs.", "README.md": "Maps", **pages, **data})

    assert summaries() == ["Use tabs."]
    assert "Read as instructions for agents: .cursorrules." in said.out
    assert said.err.startswith("docs/guide/ (300 files), data/ (40 files), README.md: not read, since each is in no")
    assert len((said.out + said.err).splitlines()) < 10


def test_a_repositorys_test_data_and_the_repositories_in_it_are_not_its_memory(bring):
    others = {"tests/fixtures/AGENTS.md": "- A fixture", "libs/zip/.git": "", "libs/zip/AGENTS.md": "- Theirs"}

    said = bring({".git/HEAD": "", "AGENTS.md": "- Ours", **others})

    assert summaries() == ["Ours"]
    assert "libs/zip: not read, since it is a repository of its own" in said.err
    assert "tests/fixtures/AGENTS.md: not read" in said.err
