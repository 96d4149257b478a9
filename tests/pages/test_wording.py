"""What is worded for models, or names tables, does not reach the owner."""

import ast
import re

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.catalogue import TOOLS
from memory.text.counts import describe_counts
from review import wording
from tests.pages.conftest import text_of
from tests.support.environment import ROOT

FOR_APPS_ALONE = (
    *("memory/journal/permissions.py", "memory/journal/protection.py", "review/bypass_checks.py"),
    *("review/cards.py", "review/dialogs.py", "identity/pauses.py"),
    *("memory/journal/history.py", "review/kinds/rules.py"),  # Pages find a change by its code, and ask for no rule.
)
CODES_FOR_APPS_ALONE = ("own_item", "user_request_required", "ids_changed")
TOOL_NAMES = "|".join(name for name in TOOLS if "_" in name)
NOT_FOR_THE_OWNER = re.compile(
    rf"(?i:\bthe user\b|\bthey can\b)|{TOOL_NAMES}|\w\(\w+=|`\w+`(?! extra)|\b[a-z]+_[a-z_]+\b"
)


def texts(node, function):
    """Return what an expression may say, with X for what is filled in when it runs."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return ["".join(part.value if isinstance(part, ast.Constant) else "X" for part in parts)]
        case ast.IfExp():
            return texts(node.body, function) + texts(node.orelse, function)
        case ast.Name(id=name):
            earlier = [
                each
                for each in ast.walk(function)
                if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == name and each.lineno < node.lineno
            ]
            if earlier:
                return texts(max(earlier, key=lambda each: each.lineno).value, function)
    return ["X"]


def refusals_in_the_source():
    for path in sorted(path for top in ("identity", "memory", "review") for path in (ROOT / top).rglob("*.py")):
        name = path.relative_to(ROOT).as_posix()
        if "management" in path.parts or name in FOR_APPS_ALONE:
            continue
        module = ast.parse(path.read_text(encoding="utf-8"))
        for call in ast.walk(module):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "Refusal":
                code, messages, steps = (texts(argument, module) for argument in call.args)
                own = [texts(each.value, module)[0] for each in call.keywords if each.arg == "for_owner"]
                for message in messages:
                    for step in steps:
                        yield f"{name}:{call.lineno}", Refusal(code[0], message, step, for_owner="".join(own))


def test_every_refusal_reads_well_on_a_page_and_keeps_a_next_step():
    """If this fails, give the code a line in `wording.NEXT_STEPS`, or the refusal a `for_owner`."""
    found = [
        (place, refusal) for place, refusal in refusals_in_the_source() if refusal.code not in CODES_FOR_APPS_ALONE
    ]

    wrong = [
        f"{place} {refusal.code}: {wording.refusal(refusal)} <- {refusal.next_step}"
        for place, refusal in found
        if NOT_FOR_THE_OWNER.search(wording.refusal(refusal))
        or (refusal.next_step and wording.refusal(refusal) == wording.cause(refusal))
    ]

    assert len(found) > 150
    assert not wrong, "\n".join(wrong)


def test_no_page_shows_a_refusal_as_it_is_worded_for_apps():
    folders = ("review/pages", "review/admin", "relay/phone", "templates")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".html")]
    raw = re.compile(r"(refusal|trouble)\.(message|next_step)|str\(refusal\)|\{refusal\}|\{\{ refusal \}\}")

    assert [str(path) for path in files if raw.search(path.read_text(encoding="utf-8"))] == []


def test_the_owner_is_not_told_to_call_a_tool_but_an_app_is(me, claude):
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use SQLite", replaces=1)

    page = text_of(me.send("/projects/1/records/new/", summary="Use files", replaces=1))
    reply = claude.call("log_work", project="Atlas", kind="decision", summary="Use files", replaces=1)

    assert "D1 was already replaced by D2. Nothing was saved. Open the newer one" in page
    assert 'search(query="D2")' in reply["next"]


def test_names_of_rows_and_fields_become_words_and_what_is_quoted_stays():
    said = 'review_items #15, mute #2 and review_item #3: its checked_at has changed in "due_date" and a/due_date.py'

    assert wording.plain(said) == (
        "inbox item #15, “not useful here” mark #2 and inbox item #3: "
        'its last check has changed in "due_date" and a/due_date.py'
    )


def test_erase_and_restore_count_mutes_by_the_name_that_the_pages_use():
    assert describe_counts({"mute": 2}) == "2 “not useful here” marks"
