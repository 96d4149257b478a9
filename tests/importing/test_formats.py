"""Each format gives its records, however its files were saved."""

import codecs
import io
import json
import re
import zipfile

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.models import Record
from review.imports import sources
from review.models import ImportEntry, Item
from tests.importing.samples import SAMPLES, learning, lines, pipeline_database
from tests.support import owner
from tests.support.imports import command, links, stored, summaries

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def each_text(change):
    return lambda files: {name: change(text) if isinstance(text, str) else text for name, text in files.items()}


def with_bullet(bullet):
    return each_text(lambda text: re.sub(r"(?m)^- ", bullet, text))


SAVED_AS = {
    "UTF-8 with a mark": each_text(lambda text: text.encode("utf-8-sig")),
    "UTF-16": each_text(lambda text: text.encode("utf-16")),
    "UTF-16, big end first": each_text(lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be")),
    "UTF-16 without a mark": each_text(lambda text: text.encode("utf-16-le")),
    "Windows-1252": each_text(lambda text: text.encode("cp1252")),
    "CRLF": each_text(lambda text: text.replace("\n", "\r\n")),
    "CR": each_text(lambda text: text.replace("\n", "\r")),
    "blank lines around": each_text(lambda text: f"\n\n{text}\n \n\n"),
    "no last line end": each_text(str.rstrip),
    "spaces at line ends": each_text(lambda text: text.replace("\n", "  \n")),
    "stars": with_bullet("* "),
    "dots": with_bullet("•\t"),
    "numbers": with_bullet("1) "),
    "ZIP": lambda files: {"download.zip": zipped(files)},
    "ZIP of a folder": lambda files: {
        "download.zip": zipped({"__MACOSX/._x": b"\0", **{f"export/{name}": text for name, text in files.items()}})
    },
}


@pytest.mark.long
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_records_however_it_was_saved_and_only_once(name, bring, claude):
    files, expected = SAMPLES[name]

    bring(files)
    assert stored() == expected

    for number, (how, save) in enumerate(SAVED_AS.items()):
        claude.create_project(f"Copy {number}")
        bring(save(files), project=f"Copy {number}")
        assert stored(f"Copy {number}") == expected, how

    assert "Nothing in it is new" in bring(files).out
    assert stored() == expected


TWO = [learning("Tiles are cached.", day="2026-03-14"), learning("Zoom is capped.")]


@pytest.mark.parametrize(
    "text",
    [
        "Sure! Here it is:\n\n```\n[2026-03-14] - Tiles are cached.\n[unknown] - Zoom is capped.\n```\n\nDone.\n",
        "I looked through all that I have on you, and found this:\n```\n[2026-03-14] - Tiles are cached.\n"
        "[unknown] - Zoom is capped.\n```\nNone remain.",
        "My memories\n===========\n\n- [2026-03-14] Tiles are cached.\n\n- Zoom is capped.\n",
        "# Saved\n# 2 entries\n\n1. **March 14, 2026** – Tiles are cached.\n2. Zoom is capped.\n\nAnything else?",
        "14 Mar 2026: Tiles are cached.\nZoom is capped.\n[n/a] - Zoom is capped.\n",
        "[14.03.2026] - Tiles are cached.\n\n\n[unknown] Zoom is capped.",
        "[03/14/2026] – Tiles are cached.\n[Unknown] – Zoom is capped.",
        "(2026/3/14 09:30) Tiles are cached.\n(no date) Zoom is capped.",
        'Here you are:\n```json\n[{"text": "Tiles are cached.", "date": "Saturday, March 14th, 2026"},'
        '\n "Zoom is capped.",]\n```\nEnjoy!',
        '{"exported": {"by": "a tool"}, "results": [{"memory": "Tiles are cached.", "created_at": "2026-03-14"}, '
        '{"value": "Zoom is capped."}]}',
    ],
)
def test_titles_chatter_and_other_dates_change_nothing(text, bring):
    bring({"pasted.txt": text})

    assert stored() == TWO


def test_plain_lines_and_paragraphs_are_one_memory_each(bring):
    wrapped = "The renderer keeps one cache for each zoom level, and drops the\noldest when the disk fills."
    said = bring({"copied.txt": f"Here are your saved memories:\nLikes tabs.\nUses Rust\n\n{wrapped}\n"})

    assert [row["summary"] for row in stored()] == ["Likes tabs.", "Uses Rust", wrapped.replace("\n", " ")]
    assert "line 1: it was taken for a remark around the list" in said.err


def test_a_date_that_can_be_read_two_ways_is_not_guessed(bring, claude):
    claude.create_project("Borealis")

    said = bring({"m.txt": "[01/02/2026] - Tiles are cached.\n"})
    bring({"m.txt": "[01/02/2026] - Tiles are cached.\n"}, "--dates", "day-first", project="Borealis")

    assert "line 1: its date can be read in two ways: to settle that, reject this import" in said.err
    assert stored() == [learning("Tiles are cached.", details="Dated: 01/02/2026")]
    assert stored("Borealis") == [learning("Tiles are cached.", day="2026-02-01")]


def test_a_bad_line_is_reported_by_number_and_the_rest_goes_on(bring):
    def entity(name):
        return json.dumps({"type": "entity", "name": name, "observations": ["is here"]})

    text = "\n".join(
        [entity("A") + entity("B"), entity("Cut")[:30], "<<<<<<<", '{"type":"entity"}', '{"a":1,', entity("C")]
    )
    said = bring({"memory.jsonl": text})

    assert [row["summary"] for row in stored()] == ["A: is here", "B: is here", "C: is here"]
    assert re.findall(r"memory.jsonl, line (\d)", said.err) == ["2", "3", "4", "5"]


def test_a_broken_entry_in_a_long_json_list_costs_only_itself(bring):
    entries = [json.dumps({"content": f"Memory number {number} " + "é" * 90}, indent=1) for number in range(400)]
    entries[250] = '{\n "content": oops\n}'

    said = bring({"memories.json": '{"memories": [\n' + ",\n".join(entries) + "\n]}"})

    assert Record.objects.count() == 399
    assert re.findall(r"line (\d+)", said.err) == [str(2 + 250 * 3)]


def test_links_come_along_whichever_end_is_first(bring, claude):
    bring(SAMPLES["beads"][0])

    assert links() == [
        ("Labels overlap", "blocks", "Port the renderer"),
        ("Port the décor layer", "subtask_of", "Port the renderer"),
    ]
    assert claude.find("mp-2")[0] == "Labels overlap"
    assert claude.record("problem:1")["origin"] == "beads: issues.jsonl, mp-2"


def test_a_later_file_links_to_what_came_before_and_a_cycle_is_reported(bring):
    def issue(name, *blockers):
        return {
            "id": name,
            "title": name,
            "issue_type": "task",
            "dependencies": [{"depends_on_id": each, "type": "blocks"} for each in blockers],
        }

    bring({"issues.jsonl": lines(issue("a"))})
    said = bring(
        {"issues.jsonl": lines({**issue("a"), "status": "closed"}, issue("b", "a", "c"), issue("c", "b", "nowhere"))}
    )

    assert len(links()) == 2
    assert ("a", "blocks", "b") in links()
    assert "would close a cycle" in said.err
    assert "line 3: its blocks link leads to something that is not imported" in said.err
    assert "1 in another version" in said.out


def test_no_decision_that_does_not_stand_is_in_the_brief(bring, claude):
    lost = {
        "0004-lost.md": "# 4. Use sprites\n\n## Status\n\nSuperseded by ADR-0009\n",
        "0005-no.md": "---\nstatus: rejected\n---\n# Use SVG\n",
    }
    bring(SAMPLES["decision records"][0] | lost)

    decisions = claude.brief().partition("Recent decisions")[2].partition("Key learnings")[0]
    assert re.findall(r"raster|vector|globe|sprites|SVG", decisions) == ["vector"]


def test_what_may_be_personal_is_offered_apart_and_a_rule_only_proposed(bring, claude):
    bring(SAMPLES["claude export"][0], approve=False)
    bring(SAMPLES["instructions"][0], approve=False)

    asked = [(item.kind, item.summary.rpartition(")")[2], bool(item.group)) for item in Item.objects.order_by("pk")]
    assert asked == [
        ("import", "", True),
        ("import", ", under Maps", True),
        ("import", " that may be personal", False),
        ("import", "", True),
        ("rule", "Checks: Never commit tiles.", False),
    ]
    assert "HARD RULES" not in claude.brief()


def test_what_is_too_long_is_split_and_none_of_it_is_lost(bring, claude):
    words = [f"word{number}" for number in range(4_000)]
    rows = [{"id": "a", "kind": "decision", "summary": " ".join(words[:500]), "content": " ".join(words[500:])}]

    bring({"memory.db": pipeline_database(rows, columns="")})

    first, *others = stored()
    assert " ".join([first["summary"], first["details"], *(row["details"] for row in others)]).split() == words
    assert [row["summary"][-19:] for row in others] == [
        "(continued, 2 of 4)",
        "(continued, 3 of 4)",
        "(continued, 4 of 4)",
    ]
    assert [link_type for _, link_type, _ in links()] == ["part_of"] * 3


@pytest.mark.both_engines
def test_secrets_are_cut_out_and_counted_and_are_in_no_file(bring, store):
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nshort==\n-----END RSA PRIVATE KEY-----"
    said = bring({"m.txt": f"- Deploys with {TOKEN}\n- Likes tabs\n\n- The key:\n{key}\n- Uses Rust"})

    assert summaries() == ["Deploys with [secret left out]", "Likes tabs", "The key:", "Uses Rust"]
    assert "Secrets left out: 2." in said.out
    assert not re.search(f"{TOKEN}|MIIEow", said.out + said.err + str(list(ImportEntry.objects.values())))


def test_a_secret_is_cut_out_of_the_details_when_the_summary_names_it(bring):
    issue = {"id": "a", "issue_type": "task", "title": "Staging DB password", "description": "Winter2024!\nRotate it."}

    bring({"issues.jsonl": lines(issue)})

    assert stored()[0]["details"] == "[secret left out]\nRotate it."


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"chats.json": '[{"title": "A chat", "mapping": {}}]'}, "chats.json: it holds chat transcripts, not memories"),
        ({"notes.txt": ""}, "notes.txt: it is empty"),
        ({"notes.pdf": b"%PDF-1.7 ..."}, "notes.pdf: it is not plain text"),
        ({"export.zip": zipped({"a.txt": "x" * 99})[:40]}, "export.zip: it is a damaged ZIP"),
        ({"other.db": b"SQLite format 3\0" + b"\7" * 200}, "other.db: SQLite cannot read it"),
        ({"package.json": '{"name": "maps", "version": "1.0.0"}'}, "package.json, line 1: it has no text under"),
        ({"broken.json": '{"entities": [oops'}, "broken.json, line 1: it is not valid JSON"),
        ({"none.json": "[]"}, "It holds no records"),
        ({"a.py": "pass", "b.png": b"\0"}, "has no notes"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_reason(files, reason, bring):
    with pytest.raises(Refusal, match=reason) as refused:
        bring(files)

    assert refused.value.code == "unknown_format"


@pytest.mark.long
def test_the_terminal_says_once_why_a_file_cannot_be_read(claude, tmp_path):
    (tmp_path / "broken.json").write_text('{"entities": [oops')

    ran = owner.piped("import", tmp_path / "broken.json", "--project", "Atlas")

    assert ran.screen.count("it is not valid JSON") == 1


def test_in_a_repository_only_the_known_files_are_read_and_no_link_leads_out(bring, tmp_path):
    (tmp_path / "secret.md").write_text("- Outside")
    (tmp_path / "files 0").mkdir()
    (tmp_path / "files 0" / "AGENTS.md").symlink_to(tmp_path / "secret.md")

    said = bring(
        {
            "CLAUDE.md": "@../secret.md\n\n- Inside",
            "README.md": "- About",
            "node_modules/x/CLAUDE.md": "- Theirs",
            "a.py": "",
        }
    )

    assert [row["summary"] for row in stored()] == ["Inside"]
    assert "AGENTS.md: not read, since it is a link that leads out" in said.err
    assert "README.md: not read, since it is in no known format" in said.err
    assert "CLAUDE.md, line 1: it pulls in another file" in said.err


def test_a_name_in_a_zip_writes_nowhere(bring, tmp_path):
    bring({"x.zip": zipped({"../../../escaped.md": "- Kept all the same", "/etc/escaped.md": "- This too"})})

    assert len(stored()) == 2
    assert not list(tmp_path.parent.rglob("escaped.md"))


@pytest.mark.long
def test_past_the_size_limit_nothing_is_read_but_transcripts_do_not_count(bring, tmp_path):
    def bomb(name):
        with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("memories.json", '{"memories": ["Likes tabs"]}')
            with archive.open(name, "w") as file:
                file.writelines(b"[" * 2**20 for _ in range(sources.MOST_BYTES // 2**20 + 1))
        return command("import", tmp_path / "big.zip", "--project", "Atlas")

    with pytest.raises(Refusal, match="201 MB to read, and the limit is 200 MB"):
        bomb("notes.txt")
    assert not Item.objects.exists()
    assert "Queued 1 learning" in bomb("conversations.json").out


@pytest.mark.parametrize(
    "files",
    [
        {"m.json": '["Fine", ' + "[" * 101 + "]" * 102},
        {"m.jsonl": '{"text": "Fine"}\n' + '{"a":' * 50_000},
        {"m.md": "".join(f"{' ' * 2 * depth}- Level\n" for depth in range(102))},
        {"m.md": f"---\ntags: {'[' * 101}{']' * 101}\n---\n- Fine"},
        {"m.zip": zipped({"a/" * 101 + "m.md": "- Fine"})},
    ],
)
def test_past_a_hundred_levels_nothing_is_imported(files, bring):
    with pytest.raises(Refusal, match="nested more than 100 levels"):
        bring(files)

    assert not ImportEntry.objects.exists()


def test_colour_codes_and_decomposed_accents_make_no_other_record(bring):
    bring({"memories.txt": "\x1b[32m[2026-03-02] - Lives in Z\u00fcrich\x1b[0m\n"})
    bring({"memories.txt": "[2026-03-02] - Lives in Zu\u0308rich\n"})

    assert stored() == [{"kind": "learning", "summary": "Lives in Z\u00fcrich", "day": "2026-03-02"}]


def test_a_priority_is_read_in_any_spelling_or_reported(bring):
    issues = [
        {"id": str(n), "title": "Port", "issue_type": "task", "priority": p} for n, p in enumerate([0.0, "P0", "n/a"])
    ]

    said = bring({"issues.jsonl": lines(*issues)})

    assert [row.get("urgency") for row in stored()] == ["critical", "critical", None]
    assert "line 3: its priority" in said.err
