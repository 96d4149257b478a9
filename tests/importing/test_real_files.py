"""Files as people write them, beyond what their format's makers show."""

import pytest

from flowstate_site.lib.refusal import Refusal
from review.models import Item
from tests.importing.samples import learning, lines
from tests.support import owner
from tests.support.imports import approve_imports, links, stored


def summaries():
    return [row["summary"] for row in stored()]


def record(title, status, more=""):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\n{more}\n"


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (record("Use Mongo", "**Rejected**"), "Rejected: Use Mongo"),
        (record("Use Mongo", "Accepted\n\nDeprecated on 2026-04-01"), "No longer in force: Use Mongo"),
        (record("Use Mongo", "Proposed in May, accepted in June. Amends [Reject spam](1.md)"), "Use Mongo"),
        ("# Use Mongo\n\n**Status**: \u274c Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n| Status | Proposed |\n|--|--|\n", "Proposed, not decided: Use Mongo"),
        ("Use Mongo\n===\n\nStatus\n---\nRejected\n", "Rejected: Use Mongo"),
    ],
)
def test_a_decision_records_status_is_read_however_it_is_set(text, summary, bring):
    bring({"0002-mongo.md": text})

    assert summaries() == [summary]


def test_decision_records_with_one_file_name_all_come_and_a_pasted_one_stays_whole(bring):
    bring({f"{part}/adr/0001-database.md": record("Choose a database", "Accepted", part) for part in ("api", "web")})
    bring({"0001-database.md": record("Keep to SQLite", "Accepted")})
    bring({"pasted.txt": record("Use Redis", "Accepted", "- Fast\n- Small\n\n## Decision\n\nRedis.")})

    assert summaries() == ["Choose a database", "Choose a database", "Keep to SQLite", "Use Redis"]


def test_a_replacement_that_only_the_earlier_record_tells_of_comes_with_a_later_import(bring):
    bring({"0001-rest.md": record("Use REST", "Accepted")})

    said = bring({"0001-rest.md": record("Use REST", "Superseded by 2"), "0002-rpc.md": record("Use RPC", "Accepted")})

    assert links() == [("Use RPC", "supersedes", "Use REST")]
    assert "0001-rest.md, line 1: it has changed since its import" in said.err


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

    assert stored() == [
        learning("Ships on Fridays.", details=f"Under: {name}", day="2026-03-01") for name in ("Atlas", "Borealis")
    ]


def test_plain_lines_before_a_short_list_are_memories_too(bring):
    bring({"m.txt": "Uses Go.\nLikes tea.\nRuns:\n- auth\n- mail\n- search\n"})

    assert summaries() == ["Uses Go.", "Likes tea.", "Runs: auth", "Runs: mail", "Runs: search"]


def test_one_odd_line_does_not_change_what_a_dated_list_is(bring):
    bring({"m.txt": '[2026-03-02] - Uses Go.\n{"a": 1}\n- [Preference] Tea\n[2026-03-03] - Likes tabs.\n'})

    assert summaries() == ["Uses Go.", '{"a": 1}', "[Preference] Tea", "Likes tabs."]


def test_no_instruction_is_lost_or_turned_round(bring):
    text = "## Style\n**Do not commit secrets**\n\n### Tools\nYou must not:\n- use `var`\n\n## Run\n```sh\nmake\n```\n"

    bring({"CLAUDE.md": text})

    assert summaries() == ["Style: Do not commit secrets", "Tools: You must not: use `var`", "Run: make"]


def test_lines_that_cannot_be_proposed_as_rules_are_mentioned(bring):
    said = bring({"CLAUDE.md": "".join(f"- Never touch part{number}\n" for number in range(30))})

    assert "too many, to be proposed as hard rules" in said.out


def test_a_repositorys_own_documents_are_no_memories(bring):
    own = {"CHANGELOG.md": "- [Fix] A crash", "docs/404-page.md": "# Not found", "NEWS.md": "2026-01-05: Out"}

    bring({".git/HEAD": "", "CLAUDE.md": "- Use tabs", **own})

    assert summaries() == ["Use tabs"]


def test_a_notes_sections_and_its_own_todos_are_kept(bring):
    note = "---\npermalink: x\n---\n- [{}] Write tests\n"

    bring({"2026-plan.md": note.format(" ") + "## Turned down\n- Use Redis\n", "b.md": note.format("x")})

    assert [(row["summary"], row.get("status") or row["details"]) for row in stored()] == [
        ("Write tests", "pending"),
        ("Use Redis", "Under: Turned down"),
        ("Write tests", "done"),
    ]


def test_an_import_that_replaces_one_side_of_a_disagreement_closes_it(bring, claude):
    bring({"0001-rest.md": record("Use REST", "Accepted")})
    claude.log("decision", "Speak SOAP", conflicts_with="D1", topic="The protocol")
    assert len(owner.waiting(kind="disagreement")) == 1

    bring({"0001-rest.md": record("Use REST", "Superseded by 2"), "0002-rpc.md": record("Use RPC", "Accepted")})

    assert owner.waiting(kind="disagreement") == []
