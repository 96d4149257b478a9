"""Guards are installed with the hooks, outlast restores and exports, and say so when they do not work."""

import json
import shutil
import subprocess

import pytest

from tests.support import environment, owner
from tests.support.computer import eventually, temporary_computer
from tests.support.guards import hook, refusal
from tests.support.tool_calls import FORCE_PUSH, NO_FORCE, running

pytestmark = pytest.mark.long


@pytest.fixture
def desk(computer, already_migrated):
    computer.add_rules("Everywhere", [NO_FORCE], commands=(FORCE_PUSH,))
    return computer


def brief(computer, *flags):
    start = {"hook_event_name": "SessionStart", "cwd": str(computer.home)}
    return computer.run("hook", *flags, stdin=json.dumps(start), FLOWSTATE_SERVICE="off").stdout


def doctor(computer):
    lines = computer.run("doctor", check=False).stdout.splitlines()
    return "\n".join(line for line in lines if "Guards" in line)


def guards_file(computer):
    return next((computer.folder / "guards").iterdir())


def block_the_guards_folder(computer):
    shutil.rmtree(computer.folder / "guards")
    (computer.folder / "guards").touch()


def installed(computer):
    return json.loads((computer.home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]["hooks"][0]


def run_as_the_app_does(computer, command, event):
    shell = environment.program("sh", "This needs a POSIX shell.")
    return subprocess.run(
        [shell, "-c", command], env=computer.environment, input=json.dumps(event), capture_output=True, text=True
    )


def test_a_guard_holds_through_the_hook_that_set_up_wrote_before_there_was_any(computer, already_migrated):
    computer.run("setup", "--clients", "claude-code", "--no-recall")
    computer.add_rules("Everywhere", [NO_FORCE], commands=(FORCE_PUSH,))

    assert NO_FORCE in run_as_the_app_does(computer, installed(computer)["command"], running(computer.home)).stdout


def test_while_there_is_no_guard_that_hook_starts_no_python(computer, already_migrated):
    computer.run("setup", "--clients", "claude-code")
    without_python = installed(computer)["command"].replace("python", "no-such-program")

    done = run_as_the_app_does(computer, without_python, running(computer.home, "x" * 500_000))

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_if_the_guards_cannot_be_read_the_call_goes_on_and_doctor_says_so(desk):
    guards_file(desk).write_text("[[")

    done = hook(running(desk.home), "--guards", computer=desk)

    assert (done.returncode, done.stdout) == (0, "")
    assert doctor(desk).startswith("FAULT")


def test_the_next_brief_mends_them_and_tells_of_the_lapse(desk):
    guards_file(desk).write_text("[[")

    assert "could not be read" in brief(desk)
    assert refusal(running(desk.home), computer=desk)
    assert "may have gone unchecked" in doctor(desk)


def test_guards_that_cannot_be_mended_are_a_problem_in_the_brief(desk):
    block_the_guards_folder(desk)

    assert "PROBLEM, tell the user now: the guards" in brief(desk)


def test_a_guard_that_cannot_be_published_is_not_reported_as_holding(computer, already_migrated):
    (computer.folder / "guards").touch()
    add = ("rules", "add", "--project", "Everywhere", NO_FORCE, "--block-command", FORCE_PUSH)

    ran = owner.run(*add, typing=["y"], computer=computer)

    assert ran.status == 1
    assert "stops nothing yet" in ran.screen


@pytest.mark.parametrize(
    "change",
    [
        ["lift", 1, "--end"],
        ["guard", 1, "--block-command", FORCE_PUSH],
        ["add", "--project", "Everywhere", NO_FORCE, "--block-command", FORCE_PUSH],
    ],
    ids=["ending a lift", "guarding again", "adding again"],
)
def test_a_guard_that_is_only_in_the_database_is_not_reported_as_holding(desk, change):
    block_the_guards_folder(desk)

    ran = owner.run("rules", *change, computer=desk)

    assert (ran.status, "stops nothing yet" in ran.screen) == (1, True)


@pytest.mark.parametrize("change", [["lift", 1], ["remove", 1], ["unguard", 1]], ids=lambda change: change[0])
def test_a_loosening_that_cannot_be_published_says_so(desk, change):
    desk.add_rules("Everywhere", ["Never deploy"], commands=("deploy",))
    block_the_guards_folder(desk)

    ran = owner.run("rules", *change, typing=["y"], computer=desk)

    assert (ran.status, "may still be stopped" in ran.screen) == (1, True)


def test_a_service_publishes_the_guards_once_it_can_though_nothing_changes(desk):
    block_the_guards_folder(desk)
    desk.serve()
    eventually(lambda: "could not be published" in desk.log(), "the service to try")

    (desk.folder / "guards").unlink()

    eventually(lambda: refusal(running(desk.home), computer=desk), "the guard to hold")


def test_guards_that_were_deleted_come_back_with_the_next_brief(desk):
    shutil.rmtree(desk.folder / "guards")
    assert doctor(desk).startswith("FAULT")

    brief(desk)

    assert refusal(running(desk.home), computer=desk)


def test_the_brief_says_nothing_of_guards_that_work(desk):
    assert "guard" not in brief(desk)


def test_doctor_names_the_apps_that_enforce_guards_and_those_that_lack_the_hook(desk):
    desk.run("setup", "--clients", "codex", "--no-hooks")
    desk.run("setup", "--clients", "claude-code,windsurf,grok", "--hooks")

    found = doctor(desk)

    assert "Hooked into Claude Code, Windsurf, Grok Build" in found
    assert "Codex would not refuse" in found


def test_the_owner_and_the_model_are_told_until_set_up_has_installed_the_hook(desk):
    def told():
        trial = desk.run("rules", "try", FORCE_PUSH).stdout
        return "No app on this computer enforces" in trial, "does not enforce" in brief(desk, "--app", "codex")

    assert told() == (True, True)
    desk.run("setup", "--clients", "codex")
    assert told() == (False, False)
    desk.run("setup", "--remove", "--clients", "codex")
    assert told() == (True, True)


def test_doctor_names_a_guarded_project_that_has_no_folder(desk):
    desk.run("projects", "create", "Atlas")
    desk.add_rules("Atlas", [NO_FORCE], commands=(FORCE_PUSH,))

    assert "Atlas is tied to no folder" in doctor(desk)


@pytest.mark.parametrize("how", [["--force"], ["--project", "Atlas"]])
def test_a_restore_without_a_terminal_takes_no_guard_away(computer, already_migrated, how):
    computer.run("projects", "create", "Atlas")
    computer.run("backup")
    computer.add_rules("Atlas", [NO_FORCE], commands=(FORCE_PUSH,))
    backup = next((computer.folder / "backups").glob("*.sqlite3"))

    done = computer.run("restore", str(backup), *how, "--yes", check=False)

    assert "real terminal" in done.stderr
    assert computer.sql("SELECT count(*) FROM memory_rule") == [(1,)]


def test_a_restore_names_the_guard_that_it_brings_back_and_puts_it_in_force(desk):
    desk.run("backup")
    owner.run("rules", "unguard", 1, typing=["y"], computer=desk)
    backup = next((desk.folder / "backups").glob("*.sqlite3"))

    ran = owner.run("restore", backup, "--force", typing=["y"], computer=desk)

    assert "Guard back: R1 on “git push”" in ran.screen
    assert refusal(running(desk.home), computer=desk)


def test_an_export_takes_the_guards_to_another_computer(desk, tmp_path):
    desk.run("export", str(tmp_path / "all.jsonl"))

    with temporary_computer() as laptop:
        laptop.run("import", str(tmp_path / "all.jsonl"))

        assert refusal(running(laptop.home), computer=laptop)


def test_a_profile_has_guards_of_its_own(desk):
    assert not hook(running(desk.home), "--guards", "-p", "work", computer=desk).stdout


def test_a_running_service_logs_a_stop_and_keeps_nothing_of_the_command(desk):
    desk.serve()

    refusal(running(desk.home, "git push --force quokka"), computer=desk)

    eventually(lambda: desk.sql("SELECT rule_id, app FROM memory_stoppedcall") == [(1, "claude-code")], "the log")
    assert not [path for path in desk.folder.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()]
