"""A decision record is one decision, which says what was decided and stands only if its status says so."""

import pytest

from tests.importing.test_formats import TOKEN
from tests.support import owner
from tests.support.imports import command, links, stored, summaries

MADR = """# Storage

- Status: accepted

## Context and Problem Statement

Tiles need a home.

## Considered Options

- Keep them in Mongo
- Keep them on disk

## Decision Outcome

Chosen option: "Keep them on disk", because it is simple.
"""


def record(title, status, more=""):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\n{more}\n"


def standings():
    return [(row["kind"], row["summary"], row.get("status")) for row in stored()]


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (record("Use Mongo", "**Rejected**"), "Rejected: Use Mongo"),
        (record("Use Mongo", "Reverted by [a vote](https://example.com/7).\n\nIt is gone."), "Reverted: Use Mongo"),
        (record("Use Mongo", "~~Accepted~~ Withdrawn"), "Rejected: Use Mongo"),
        (record("Use Mongo", "Not accepted"), "Rejected: Use Mongo"),
        (record("Use Mongo", "Accepted\n\nDeprecated on 2026-04-01"), "No longer in force: Use Mongo"),
        (record("Use Mongo", "Proposed, to be accepted after a trial"), "Proposed, not decided: Use Mongo"),
        (record("Use Mongo", "Superseded by [Gone](0009-gone.md)"), "Superseded: Use Mongo"),
        ("# Use Mongo\n\n**Status**: \u274c Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n| Status | Proposed |\n|--|--|\n", "Proposed, not decided: Use Mongo"),
        ("# Use Mongo\n\n> **Date:** 2026-01-05 | **Status:** Draft\n", "Proposed, not decided: Use Mongo"),
        ("# Use Mongo\n\n## Status: Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n## :x: Status\n\n### Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n**Date:** 2026-01-05 **Status:** Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo (SUPERSEDED)\n", "Superseded: Use Mongo (SUPERSEDED)"),
        ("# Use Mongo\n\n## Decision\n\nRejected.\n", "Rejected: Use Mongo: Rejected."),
        ("# Use Mongo\n\nStatus - Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n## Context\n\nTiles.\n\n**Status:** Rejected\n", "Rejected: Use Mongo"),
        ("# Use Mongo\n\n| Status | Date |\n|--|--|\n| Proposed | May |\n| Rejected | June |\n", "Rejected: Use Mongo"),
        (record("Use Mongo\n\n> [!WARNING]\n> This ADR is deprecated.", "Accepted"), "No longer in force: Use Mongo"),
        (f"---\nstatus: accepted\n---\n{record('Use Mongo', 'Reverted')}", "Reverted: Use Mongo"),
        (f'+++\nstatus = "rejected"\n+++\n{record("Use Mongo", "")}', "Rejected: Use Mongo"),
        (record("Use Mongo", "Superseded. Kept only for history."), "Superseded: Use Mongo"),
        (record("Use Mongo", "Accepted, later reverted following the outage"), "Reverted: Use Mongo"),
        ("---\nstatus: on hold\n---\n# Use Mongo\n", "On hold, not decided: Use Mongo"),
        ("Use Mongo\n===\n\nStatus\n---\nRejected\n", "Rejected: Use Mongo"),
    ],
)
def test_one_that_does_not_stand_is_a_learning_that_says_why(text, summary, bring):
    bring({"0002-mongo.md": text})

    assert standings() == [("learning", summary, None)]


@pytest.mark.parametrize(
    "status",
    [
        "Proposed in May, accepted in June. Amends [Reject spam](1.md)",
        "Accepted (Redis was rejected)",
        "<del>Rejected</del> Accepted",
        "Accepted, pending implementation",
        "Accepted\n\nSuperseded by: None (current)",
        "Accepted\n\nRejected: Memcached, Hazelcast",
        "- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded",
        "Rejected in 2023; accepted in 2024",
        "Accepted. Will be replaced by ADR-9 if load grows",
    ],
)
def test_other_words_in_its_status_do_not_end_it(status, bring):
    bring({"0002-mongo.md": record("Use Mongo", status)})

    assert standings() == [("decision", "Use Mongo", None)]


@pytest.mark.parametrize("text", [record("Use Mongo", "Parked for Q3"), "# Use Mongo\n\n## Estado\n\nParked for Q3\n"])
def test_a_status_that_is_not_known_is_reported_and_is_not_accepted(text, bring):
    said = bring({"0002-mongo.md": text})

    assert standings() == [("learning", 'Status "Parked for Q3": Use Mongo', None)]
    assert 'its status, "Parked for Q3", is not one that FlowState knows' in said.err


@pytest.mark.parametrize(
    "status",
    ["Partly superseded", "Accepted; partially superseded by 2", "Accepted. Its paging is superseded by ADR-2"],
)
def test_one_that_is_partly_superseded_still_stands_and_says_so(status, bring):
    bring({"0001-rest.md": record("Use REST", status), "0002-rpc.md": record("Use RPC", "Accepted. Supersedes 1")})

    assert standings() == [("decision", "Partly superseded: Use REST", None), ("decision", "Use RPC", None)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Superseded by [Speak HTTP 2 to all](0005-rpc.md)", "Accepted"),
        ("\u231b Superseded [0005](0005-rpc.md)", "Accepted"),
        ("Superseded on 2026-03-01 by ADR-0005", "Accepted"),
        ("Accepted", "Accepted\n\nSupersedes [The old way](./0001-rest.md)"),
    ],
)
def test_a_replacement_is_linked_however_it_is_named(old, new, bring):
    other = record("Use TLS", "Accepted")

    bring({"0001-rest.md": record("Use REST", old), "0002-tls.md": other, "0005-rpc.md": record("Use RPC", new)})

    assert links() == [("Use RPC", "supersedes", "Use REST")]


@pytest.mark.parametrize(
    "status",
    [
        "Proposed. Supersedes 1",
        "Accepted. Supersedes [ADR-9](0009-x.md). Amends [ADR-1](0001-rest.md).",
        "Accepted. Supersedes nothing (see [ADR-1](0001-rest.md))",
        "Accepted. Replaces 1 cron job",
        "Accepted. Supersedes [ADR-1](0001-rest.md) for the mobile app",
    ],
)
def test_a_record_that_is_only_mentioned_is_not_replaced(status, bring):
    bring({"0001-rest.md": record("Use REST", "Accepted"), "0002-rpc.md": record("Use RPC", status)})

    assert (len(stored()), links()) == (2, [])


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        (record("Use REST", "Accepted"), "Accepted. Supersedes ADR-1 \u2014 paging only", "Partly superseded"),
        (record("Use REST", "Accepted"), "Accepted. Supersedes the paging of ADR-1", "Partly superseded"),
        (record("Use REST\n\n> **Decision §4 is obsolete.**", "Accepted"), "Accepted", "Partly superseded"),
        (record("Use REST", "Accepted\n\nAmended by [2](0002-rpc.md)"), "Accepted", "Later amended"),
    ],
)
def test_one_of_which_a_part_has_changed_stands_and_says_so(old, new, label, bring):
    bring({"0001-rest.md": old, "0002-rpc.md": record("Use RPC", new)})

    assert standings()[0] == ("decision", f"{label}: Use REST", None)


def test_an_example_in_json_does_not_make_it_a_json_file(bring):
    bring({"0001-api.md": record("Use REST", "Accepted", '```json\n{"id": 1}\n```')})

    assert standings() == [("decision", "Use REST", None)]


def test_the_list_of_an_import_shows_what_is_replaced(bring):
    bring(
        {"0001-a.md": record("Use REST", "Superseded by 2"), "0002-b.md": record("Use RPC", "Accepted")}, approve=False
    )

    assert "decision, replaced: Use REST" in command("import", "--show", 1).out


def test_the_rest_of_a_long_one_is_replaced_with_it(bring):
    long = record("Use REST", "Superseded by 2", "Everything is a resource. " * 500)

    bring({"0001-rest.md": long, "0002-rpc.md": record("Use RPC", "Accepted")})

    assert [status for _, _, status in standings()] == ["superseded", "superseded", None]


@pytest.mark.parametrize("name", ["20250314-store.md", "notes on storage.txt", "docs/design/store.md"])
def test_it_is_known_by_its_form_beside_a_readme_and_no_rejected_option_is_a_fact(name, bring):
    bring({"README.md": "# Decisions\n\n- One file each\n", name: MADR})

    assert standings() == [("decision", 'Storage: Chosen option: "Keep them on disk", because it is simple.', None)]


def test_a_numbered_one_needs_none_of_the_usual_headings(bring):
    bring({"README.md": "# Decisions\n", "0001-x.md": "# Help scripts\n\nHelp comes from a script.\n\n- It can look\n"})

    assert standings() == [("decision", "Help scripts: Help comes from a script. It can look", None)]


@pytest.mark.parametrize(
    ("decision", "gist"),
    [
        ("It comes from a script.", "It comes from a script."),
        ("We allow only:\n\n- Scripts\n- Comments", "We allow only: Scripts; Comments"),
        ("### Rejected\n\nA manual.\n\n### What we do\n\nScripts.", "What we do: Scripts."),
        ("### Staging only\n\nWe will wipe it.", "Staging only: We will wipe it."),
        (
            "A script can look around. " * 3 + "It is flexible and quick to change.\n\nWe will use one.",
            "A script can look around. … We will use one.",
        ),
    ],
)
def test_its_summary_says_what_was_decided(decision, gist, bring):
    bring({"0009-help.md": record("9. Help", "Accepted", f"Nobody reads it.\n\n## Decision\n\n{decision}")})

    assert summaries() == [f"Help: {gist}"]


@pytest.mark.parametrize(
    ("ending", "summary"),
    [
        ("In all, Beta seems the better one.", "Queue: In all, Beta seems the better one."),
        ("We will use Beta.\n\nIt may be given up. We will use Alpha then.", "Queue: We will use Beta."),
        ("We decided on this:\n\n- Beta\n- Redis", "Queue: We decided on this: Beta; Redis"),
        ("Alpha is better for large clusters.", "Queue"),
    ],
)
def test_where_it_goes_through_its_options_the_summary_has_the_choice_or_none_of_them(ending, summary, bring):
    survey = "We looked at two libraries:\n\n**1) Alpha** is the best known.\n\n**2) Beta** is better at retries."

    bring({"0001-queue.md": record("1. Queue", "Accepted", f"Jobs get lost.\n\n## Decision\n\n{survey}\n\n{ending}")})

    assert summaries() == [summary]


def test_front_matter_without_a_space_after_its_colon_hides_neither_title_nor_date(bring):
    bring({"0001-x.md": "---\ntag:Web\n---\n\n" + MADR.replace("- Status", "Date: 2018-08-31\n\n- Status")})

    assert (summaries()[0].split(":")[0], stored()[0]["day"]) == ("Storage", "2018-08-31")


def test_its_summary_is_never_taken_from_its_context_or_its_options(bring):
    bring({"0001-ci.md": record("Build", "Accepted", "We decided on Jenkins.\n\n## Options\n\nWe will use make.")})

    assert summaries() == ["Build"]


def test_background_under_a_subheading_is_not_given_as_the_decision(bring):
    background = "Grafana is the tool that most of the other teams here have, and it would be the most logical choice."

    bring({"0001-a.md": record("Alerts", "Accepted", f"## Decision\n\n### Charts\n\n{background}\n\nNot yet, though.")})

    assert summaries() == ["Alerts"]


def test_no_secret_reaches_its_summary_when_the_decision_is_reworded_for_it(bring):
    table = "We will log in with:\n\n| user | password |\n|--|--|\n| app | Bx9$kQ2mZp7w |"

    said = bring({"0001-login.md": record("Log in", "Accepted", f"## Decision\n\n{table}")})

    assert summaries() == ["Log in: We will log in with: app, [secret left out]"]
    assert "Secrets left out: 1." in said.out


def test_only_the_template_is_left_out_as_one(bring):
    bring({name: record(name[:-3], "Accepted") for name in ("0011-template-engine.md", "ADR000-template.md")})

    assert summaries() == ["0011-template-engine"]


def test_in_a_repository_a_task_with_a_decision_in_it_is_no_record(bring):
    task = record("Port", "Not started", "## Decision\n\nBy hand.\n\n## Acceptance Criteria\n\n- It runs")

    bring({".git/HEAD": "", "plans/port.md": task, "design/store.md": MADR})

    assert [summary[:8] for summary in summaries()] == ["Storage:"]


def test_two_entries_of_a_log_with_one_title_both_come_with_their_dates(bring):
    bring(
        {"DECISIONS.md": "# Decisions\n## 2023-03-01: Database\nMySQL.\n## 2024-03-01: Database\nPostgres.", "a.py": ""}
    )

    assert [(row["summary"], row["day"]) for row in stored()] == [
        ("Database: MySQL.", "2023-03-01"),
        ("Database: Postgres.", "2024-03-01"),
    ]


def test_an_entry_of_a_log_has_the_status_of_its_group(bring):
    entry = "## {}\n\n### {}\n\nContext: Events.\nDecision: Use it.\n\n"

    bring({"log.md": entry.format("Rejected", "Mongo") + entry.format("Accepted", "SQLite")})

    assert standings() == [("learning", "Rejected: Mongo: Use it.", None), ("decision", "SQLite: Use it.", None)]


def test_a_log_gives_a_decision_for_each_of_its_records(bring):
    entry = "## ADR-{}: {}\n\n**Status:** {}\n**Decision:** {}\n\n"
    old, new = (
        entry.format(1, "API", "Superseded by ADR-2", "Use REST."),
        entry.format(2, "Calls", "Accepted", "Use RPC."),
    )

    bring({"DECISIONS.md": f"# Decisions\n\n{old}{new}"})

    assert standings() == [("decision", "API: Use REST.", "superseded"), ("decision", "Calls: Use RPC.", None)]


@pytest.mark.parametrize(
    ("name", "date", "day"),
    [("0001-x.md", "Date: 2019-05-13, updated 2023-02-05", "2019-05-13"), ("20250314-x.md", "", "2025-03-14")],
)
def test_it_has_the_date_that_its_source_gives(name, date, day, bring):
    bring({name: MADR.replace("- Status", f"{date}\n\n- Status")})

    assert stored()[0]["day"] == day


def test_a_secret_costs_only_itself_and_the_name_of_one_nothing(bring):
    config = f"```yaml\npassword: !secret mqtt_password\napi_key: !secret maps2024key9x\ntoken: {TOKEN}\n```"

    bring({"0001-config.md": record("Use YAML", "Accepted", config)})

    assert config.replace(TOKEN, "[secret left out]") in stored()[0]["details"]


def test_records_with_one_file_name_all_come_and_a_pasted_one_stays_whole(bring):
    bring({f"{part}/adr/0001-database.md": record("Choose a database", "Accepted", part) for part in ("api", "web")})
    bring({"0001-database.md": record("Keep to SQLite", "Accepted")})
    bring({"pasted.txt": record("Cache", "Accepted", "- Fast\n- Small\n\n## Decision\n\nRedis.")})

    assert summaries() == ["Choose a database", "Choose a database", "Keep to SQLite", "Cache: Redis."]


def test_a_replacement_that_only_the_earlier_record_tells_of_comes_with_a_later_import(bring):
    bring({"0001-rest.md": record("Use REST", "Accepted")})

    said = bring({"0001-rest.md": record("Use REST", "Superseded by 2"), "0002-rpc.md": record("Use RPC", "Accepted")})

    assert links() == [("Use RPC", "supersedes", "Use REST")]
    assert "0001-rest.md, line 1: it has changed since its import" in said.err


def test_an_import_that_replaces_one_side_of_a_disagreement_closes_it(bring, claude):
    bring({"0001-rest.md": record("Use REST", "Accepted")})
    claude.log("decision", "Speak SOAP", conflicts_with="D1", topic="The protocol")
    assert len(owner.waiting(kind="disagreement")) == 1

    bring({"0001-rest.md": record("Use REST", "Superseded by 2"), "0002-rpc.md": record("Use RPC", "Accepted")})

    assert owner.waiting(kind="disagreement") == []
