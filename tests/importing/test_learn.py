"""`flowstate learn` fills a project from its repository."""

from datetime import timedelta

import pytest
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models import Project, Record
from review.imports import learning
from review.imports.report import Report
from tests.importing.test_formats import TOKEN
from tests.support import git, owner
from tests.support.git import Made
from tests.support.imports import approve_imports, command, summaries
from tests.support.learning import learn, tied_repository, write
from tests.support.tables import everything

ADR = "# 1. Use SQLite\n\nDate: 2026-01-05\n\n## Status\n\nAccepted\n\n## Decision\n\nWe keep tiles in SQLite.\n"


@pytest.fixture
def repository(claude, tmp_path):
    return tied_repository(claude, tmp_path)


@pytest.mark.both_engines
def test_a_commit_comes_with_its_body_files_and_date(claude, repository):
    git.add_history(repository, [Made("Drop the cache\n\nIt served stale tiles.", ("src/cäche one.py",), days_ago=400)])

    learn()

    row = claude.record("change:1")
    assert (row["summary"], row["details"]) == ("Drop the cache", "It served stale tiles.")
    assert row["files"] == ["src/cäche one.py"]
    assert row["created_at"].startswith(f"{timezone.now() - timedelta(days=400):%Y-%m-%d}")


def test_a_commit_is_credited_to_git_capture(claude, repository):
    git.add_history(repository, ["Drop the cache"])

    learn()

    row = claude.record("change:1")
    assert (row["app"], row["component"]) == ("git-capture", "Git")


def test_files_and_commits_wait_as_one_import_when_no_terminal_is_there(repository):
    write(repository, {"docs/adr/0001-use-sqlite.md": ADR, "AGENTS.md": "- Never push to main\n"})
    git.add_history(repository, ["Drop the cache"])

    said = command("learn", "--project", "Atlas").out

    assert ": 1 decision, 1 learning, 1 commit.\n" in said
    assert said.endswith("`flowstate approve 1`.\n")
    assert (owner.waiting(), summaries()) == ([1], [])


@pytest.mark.parametrize("dated", ["", "Date: DATE", "Date: 2999-01-05"])
def test_a_decision_record_without_a_usable_date_has_that_of_its_commit(claude, repository, dated):
    git.add_history(repository, [Made("Choose SQLite", ("docs/adr/0001-use-sqlite.md",), days_ago=400)])
    write(repository, {"docs/adr/0001-use-sqlite.md": ADR.replace("Date: 2026-01-05", dated)})

    learn()

    assert claude.record("D1")["created_at"] == claude.record("change:1")["created_at"]


def test_other_notes_ignored_files_and_personal_ones_are_not_read(repository):
    write(repository, {".gitignore": "build\n", "build/AGENTS.md": "- Built", "CLAUDE.local.md": "- My own taste"})
    write(repository, {"NOTES.md": "- A note", "AGENTS.md": "- Tiles are 512 pixels wide"})

    learn()

    assert summaries() == ["Tiles are 512 pixels wide"]


@pytest.mark.long
def test_the_owners_y_saves_it_and_one_undo_takes_it_all_out(repository):
    write(repository, {"docs/adr/0001-use-sqlite.md": ADR})
    git.add_history(repository, [f"Cut region {number} into tiles" for number in range(800)])

    ran = owner.run("learn", "--project", "Atlas", typing=["y"])

    assert "Reading commits" in ran.screen
    assert "Saved 801 records. `flowstate import --undo 1`" in ran.screen
    owner.run("import", "--undo", "1", typing=["y"])
    assert summaries() == []


@pytest.mark.long
def test_no_progress_bar_is_left_in_front_of_the_result(repository):
    git.add_history(repository, ["Drop the cache"])

    ran = owner.run("learn", "--project", "Atlas", typing=["y"])

    assert "\rSaved 1 record." in ran.screen


@pytest.mark.long
def test_a_no_leaves_nothing_behind(repository):
    git.add_history(repository, ["Drop the cache"])

    ran = owner.run("learn", "--project", "Atlas", typing=["n"])

    assert "Drop the cache" in ran.screen
    assert "Drop the cache" not in str(everything())


def test_a_dry_run_shows_samples_and_changes_nothing(repository):
    git.add_history(repository, ["Drop the cache"])
    before = everything()

    said = command("learn", "--project", "Atlas", "--dry-run").out

    assert " Drop the cache\n" in said
    assert everything() == before


def test_since_leaves_out_earlier_commits(repository):
    git.add_history(repository, [Made("Add the cache", days_ago=20), Made("Drop the cache", days_ago=5)])

    learn("--since", f"{timezone.now() - timedelta(days=10):%Y-%m-%d}")

    assert summaries() == ["Drop the cache"]


def test_since_goes_by_each_commits_own_date(repository):
    git.commit_as(repository, "Add a legend")
    git.commit_as(repository, "Add the cache", GIT_AUTHOR_DATE="2020-01-05T10:00:00Z")
    git.commit_as(repository, "Drop the cache", GIT_COMMITTER_DATE="2020-01-05T10:00:00Z")

    learn("--since", "2021-01-01")

    assert summaries() == ["Add a legend", "Drop the cache"]


def test_a_since_that_is_no_date_is_refused(repository):
    with pytest.raises(Refusal, match="`--since` is not a date"):
        learn("--since", "lately")


@pytest.mark.both_engines
def test_a_second_run_adds_only_what_is_new(repository):
    write(repository, {"AGENTS.md": "- Tiles are 512 pixels wide"})
    git.add_history(repository, ["Add the cache"])
    learn()
    git.add_history(repository, ["Drop the cache"])

    assert ": 1 commit.\n" in learn()
    assert summaries() == ["Tiles are 512 pixels wide", "Add the cache", "Drop the cache"]


def test_what_waits_already_is_not_queued_again(repository):
    git.add_history(repository, ["Add the cache"])
    command("learn", "--project", "Atlas")

    command("learn", "--project", "Atlas")

    assert owner.waiting() == [1]


def test_a_second_run_says_how_much_waits_and_how_to_approve_it(repository):
    write(repository, {"AGENTS.md": "- Tiles are 512 pixels wide"})
    git.add_history(repository, ["Add the cache"])
    command("learn", "--project", "Atlas")

    said = command("learn", "--project", "Atlas").out

    assert "Waiting in import #1: 2 records. Approve it on the review page, or with `flowstate approve 1`." in said
    assert "Nothing in" not in said
    assert "Already here" not in said


def test_the_waiting_import_counts_commits_as_commits(claude, repository):
    git.add_history(repository, ["Add the cache"])

    command("learn", "--project", "Atlas")

    assert "Import 1 commit from the repository" in command("review").out


def test_what_was_deleted_stays_out(claude, repository):
    git.add_history(repository, ["Add the cache"])
    learn()
    claude.memory("delete", "change 1")

    learn()

    assert summaries() == []


@pytest.mark.long
def test_what_was_erased_stays_out_even_after_an_undo(claude, repository):
    git.add_history(repository, ["Name the zebrafish", "Add the cache"])
    learn()
    claude.memory("delete", "change 1")
    assert owner.run("erase", "change:1", typing=["y"]).status == 0
    owner.run("import", "--undo", "1", typing=["y"])

    learn()

    assert summaries() == ["Add the cache"]


def test_what_capture_took_is_not_learned(repository):
    command("git-capture", "enable", "--project", "Atlas")
    git.add_history(repository, ["Add the cache"])
    command("git-capture", "run")

    assert learn().startswith("Nothing in ")


@pytest.mark.both_engines
def test_what_was_learned_is_not_captured(repository):
    command("git-capture", "enable", "--project", "Atlas")
    git.add_history(repository, ["Add the cache"])
    learn()

    command("git-capture", "run")

    assert summaries() == ["Add the cache"]


def test_what_capture_takes_while_the_owner_reads_the_preview_is_saved_once(repository):
    command("git-capture", "enable", "--project", "Atlas")
    git.add_history(repository, ["Add the cache"])

    with learning.read(Project.objects.get(name="Atlas"), Report()) as findings:
        command("git-capture", "run")
        findings.queue(owner.OWNER)
    approve_imports()

    assert summaries() == ["Add the cache"]


def test_a_huge_commit_becomes_one_record_that_lists_its_code_first(claude, repository):
    files = (*(f"a/tests/case{number}.py" for number in range(50)), "z/parser.py")
    git.add_history(repository, [Made(f"Rewrite {'the parser ' * 400}\n\n{'It was slow. ' * 9_000}", files)])

    learn()

    record = Record.objects.get()
    assert (record.files[0], len(record.files)) == ("z/parser.py", 20)
    assert record.details.endswith("…")


def test_a_project_that_is_tied_to_a_subfolder_learns_only_of_that(claude, tmp_path):
    folder = git.empty_repository(tmp_path / "all")
    write(folder, {"web/AGENTS.md": "- Use pnpm here", "api/AGENTS.md": "- Use uv here"})
    git.add_history(folder, [Made("Add a legend", ("web/a.js",)), Made("Add an endpoint", ("api/a.py",))])
    command("projects", "bind", "Atlas", folder / "web", "--subfolder")

    learn()

    assert summaries() == ["In web/: Use pnpm here", "Add a legend"]


@pytest.fixture
def shallow_clone(claude, tmp_path):
    source = git.empty_repository(tmp_path / "source")
    write(source, {"docs/adr/0001-use-sqlite.md": ADR.replace("Date: 2026-01-05", "")})
    git.commit_as(source, "Choose SQLite", GIT_AUTHOR_DATE="2020-01-05T10:00:00Z")
    git.add_history(source, [Made("Add a legend", ("legend.py",), days_ago=400)])
    git.git(tmp_path, "clone", "--quiet", "--depth=1", source.as_uri(), "atlas")
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(tmp_path / "atlas"))
    return tmp_path / "atlas"


def test_the_commit_at_which_a_shallow_clone_ends_has_no_files_and_dates_nothing(shallow_clone):
    learn()

    commit = Record.objects.commits().get()
    assert commit.files == []
    assert Record.objects.get(kind="decision").created_at != commit.created_at


def test_a_shallow_clone_is_pointed_out(shallow_clone):
    assert "`git fetch --unshallow`" in learn("--dry-run")


def test_that_commit_gets_its_files_once_the_clone_is_whole(claude, shallow_clone):
    learn()
    git.git(shallow_clone, "fetch", "--quiet", "--unshallow")

    learn()

    assert claude.record("change:1")["files"] == ["legend.py"]


def test_a_project_without_a_repository_is_told_how_to_get_one(claude):
    with pytest.raises(Refusal, match=r"tied to no git repository.*projects bind"):
        learn()


def test_a_damaged_repository_is_refused_with_gits_reason_and_nothing_waits(repository):
    git.add_history(repository, ["Add the cache", Made("Add a legend", ("legend.py",))])
    tree = git.git(repository, "rev-parse", "HEAD^{tree}").strip()
    (repository / ".git" / "objects" / tree[:2] / tree[2:]).unlink()

    with pytest.raises(Refusal, match=f"Cannot read the repository .*{tree}"):
        learn()

    assert owner.waiting() == []


def test_escape_codes_in_a_commit_do_not_reach_the_terminal(repository):
    git.add_history(repository, ["Add the \x1b]0;title\x07 cache \x1b[2J"])

    said = learn()

    assert "Add the " in said
    assert "\x1b" not in said


PASSWORD = "xK9mQ2vL7pR4"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *[KEY_LINE] * 9, "-----END PRIVATE KEY-----"])
PLANTED = [
    f"Call the API with {TOKEN}",
    f"Seed the shop\n\nRun mysql -u root -p{PASSWORD} shop",
    f"Staging DB password\n\n{PASSWORD}",
    f"wip {TOKEN}",
    f"Sign uploads\n\n{'word ' * 780}\n{KEY}",  # The key lies where a body is cut short.
    Made("Keep the zebrafish", (f"keys/{TOKEN}.txt",)),
]


def assert_no_secret_in(content):
    assert b"zebrafish" in content
    for secret in (TOKEN, PASSWORD, KEY_LINE[:24]):
        assert secret.lower().encode() not in content.lower()


@pytest.mark.long
@pytest.mark.usefixtures("already_migrated")
@pytest.mark.parametrize(("way", "typing"), [("learn", ["y"]), ("git-capture run", [])])
def test_no_secret_in_a_commit_is_anywhere_in_the_data_folder_or_on_the_screen(computer, way, typing):
    folder = git.empty_repository(computer.home / "atlas")
    computer.run("projects", "create", "Atlas", folder)
    computer.run("git-capture", "enable", "--project", "Atlas")
    git.add_history(folder, PLANTED)

    ran = owner.run(*way.split(), "--project", "Atlas", typing=typing, computer=computer)

    stored = b"".join(path.read_bytes() for path in computer.folder.rglob("*") if path.is_file())
    assert_no_secret_in(stored + ran.screen.encode())


def test_no_secret_in_a_commit_reaches_the_temporary_database(repository):
    git.add_history(repository, PLANTED)

    with learning.read(Project.objects.get(name="Atlas"), Report()) as findings:
        assert_no_secret_in(findings.staging.database.serialize())


@pytest.mark.long
def test_creating_a_project_at_a_terminal_offers_it(store, tmp_path):
    git.add_history(folder := git.empty_repository(tmp_path / "atlas"), ["Add the cache"])

    owner.run("projects", "create", "Atlas", folder, typing=["y", "y"])

    assert summaries() == ["Add the cache"]


@pytest.mark.long
@pytest.mark.parametrize("answers", [["n"], ["y", "n"]])
def test_turning_the_offer_down_is_no_failure(store, tmp_path, answers):
    git.add_history(folder := git.empty_repository(tmp_path / "atlas"), ["Add the cache"])

    ran = owner.run("projects", "create", "Atlas", folder, typing=answers)

    assert (ran.status, summaries()) == (0, [])


def test_creating_a_project_elsewhere_names_the_command(store, tmp_path):
    said = command("projects", "create", "Atlas", git.empty_repository(tmp_path / "atlas")).out

    assert '`flowstate learn --project "#1"`' in said
