"""How a command line may be spelt, and what the help says."""

import re
import shlex
import sys

import pytest
from django.core.management import CommandError

from flowstate_site.lib import base_command
from tests.support.environment import ROOT
from tests.support.imports import command


def parse(line):
    name, *arguments = shlex.split(line)
    return vars(base_command.load(name).create_parser("flowstate", name).parse_args(arguments))


@pytest.mark.parametrize(
    ("line", "handler", "expected"),
    [
        ("rules", "list_rules", {"project": None}),
        ("rules --project add", "list_rules", {"project": "add"}),
        ("rules --proj list add remove", "add", {"project": "list", "text": "remove"}),
        ("rules --project=Atlas add Obey", "add", {"project": "Atlas", "text": "Obey"}),
        ("rules add --project Atlas -- --force", "add", {"text": "--force"}),
        ("projects --json", "list_projects", {"as_json": True}),
        ("projects --subfolder create Web --description Site web", "create", {"name": "Web", "folder": "web"}),
        ("projects unbind Atlas", "unbind", {"folder": None}),
        ("review 4", "show", {"item_id": 4}),
        ("review --after 4 --project Atlas", "show", {"item_id": None, "after": 4}),
        ("review --clear mode --project Atlas", "mode", {"mode": None, "clear": True}),
        ("review mode types --kinds todo change", "mode", {"kinds": ["todo", "change"]}),
        ("review record 4 change:12 keep", "decide_record", {"name": "change:12", "decision": "keep"}),
        ("approvals --project Atlas --clear", "status", {"clear": True}),
        ("approvals --project Atlas off", "turn_off", {"project": "Atlas"}),
        ("approvals cards", "list_apps", {"shows": "cards"}),
        ("approvals --sign-in popup add cards", "add_app", {"shows": "popup", "name": "cards", "sign_in": True}),
        ("approvals phone", "phone", {"setting": None}),
        ("update --rollback --yes --user-said check", "install", {"rollback": True, "user_said": "check"}),
        ("update check", "daily_check", {"setting": None}),
        ("apps --app cursor pause", "pause", {"app": "cursor"}),
        ("apps resume cursor", "resume", {"name": "cursor"}),
        ("keys --name list add", "add", {"name": "list"}),
        ("keys revoke --id 1", "revoke", {"credential_id": "1"}),
        ("keys revoke --name laptop", "revoke", {"name": "laptop"}),
        ("remote revoke --client 1", "revoke", {"credential_id": "1"}),
        ("remote keep-token", "keep_token", {"client": None}),
        ("relay --json", "status", {"json": True}),
        ("relay --traceback chat-approvals", "chat_approvals", {"setting": None, "traceback": True}),
        ("data-git -m init sync", "sync", {"message": "init"}),
        ("meaning enable", "enable", {"model": None}),
    ],
)
def test_flags_may_stand_anywhere_and_a_default_subcommand_may_be_left_out(line, handler, expected):
    parsed = parse(line)

    assert parsed["handler"].__name__ == handler
    assert {key: parsed[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("relay enrol", "invalid choice: 'enrol'"),
        ("relay --code 1234 enrol", "invalid choice: 'enrol'"),
        ("skill", "required: SUBCOMMAND"),
        ("phone revoke", "required: PHONE"),
        ("offsite disable --dry-run", "unrecognized arguments: --dry-run"),
        ("update check --rollback", "unrecognized arguments: --rollback"),
        ("approvals phone off --project Atlas", "unrecognized arguments: --project"),
    ],
)
def test_a_malformed_subcommand_is_refused(line, complaint):
    with pytest.raises(CommandError, match=complaint):
        parse(line)


def test_a_search_for_a_flag_is_written_after_two_dashes(claude):
    claude.log("learning", "Never push with --force")

    assert "Never push" in command("search", "--limit", "5", "--", "--force").out


def test_a_commands_help_shows_each_subcommand_with_its_flags(capsys):
    with pytest.raises(SystemExit):
        parse("relay --help")

    assert "flowstate relay renew [-h] [--force] [--production]" in capsys.readouterr().out


@pytest.mark.long
def test_the_help_lists_every_command_of_the_reference_even_without_the_extras(computer):
    extras = ["acme", "dns", "josepy", "psycopg", "onnxruntime", "tokenizers", "numpy", "huggingface_hub"]
    program = f"import sys; sys.modules.update(dict.fromkeys({extras})); import flowstate_site.__main__"

    printed = computer.run("--help", command=[sys.executable, "-c", program]).stdout

    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert re.findall(r"^  ([a-z][\w-]+) ", printed, re.M) == re.findall(r"^## (.+)", reference, re.M)
    assert re.search(r"Getting started:\n  setup +Connect your AI apps\.\n", printed)


@pytest.mark.parametrize("name", ["status", "stop"])
def test_status_and_stop_do_without_django(computer, name):
    program = "import sys; sys.modules['django'] = None; import flowstate_site.__main__"

    assert "not running" in computer.run(name, command=[sys.executable, "-c", program]).stdout


def test_setup_takes_the_skip_install_of_flowstate_2(computer):
    assert "dry run" in computer.run("setup", "--skip-install", "--clients", "none", "--dry-run").stdout


def test_the_data_git_migrate_of_flowstate_2_has_nothing_to_do(computer):
    assert "nothing to migrate" in computer.run("data-git", "migrate").stdout
