"""The project in most pages' examples: Atlas, a web shop in ~/atlas."""

from tests.support import git

FILES = dict.fromkeys(["src/db.py", "src/jobs.py", "src/checkout.py", "migrations/0001_initial.py"], "# Some code.\n")
LOCKED = "OperationalError: database table is locked"


def install_apps(home):
    """Leave the folders by which set-up knows that Claude Code and Cursor are there."""
    for folder in (".claude", ".cursor"):
        (home.path / folder).mkdir()


def connect_apps(home):
    install_apps(home)
    home.computer.run("setup", "--yes")


def repository(home):
    """Make the repository, and go into it."""
    home.folder = git.empty_repository(home.path / "atlas")
    home.write(FILES)
    git.git(home.folder, "symbolic-ref", "HEAD", "refs/heads/main")
    git.git(home.folder, "add", ".")
    git.git(home.folder, "commit", "--message", "Start the shop", GIT_COMMITTER_DATE="2026-01-05T10:00:00Z")


def empty_project(home):
    """Make the repository and tie the project to it. Return a window of Claude Code."""
    repository(home)
    claude = home.computer.window("claude-code")
    claude.create_project("Atlas", description="A web shop.", folder=str(home.folder))
    return claude


def project(home):
    """Make the project with a decision, a learning, a solved problem and two todos. Return the window that did."""
    claude = empty_project(home)
    why = "One backup then covers orders and jobs."
    claude.log("decision", "Keep the job queue in Postgres, not Redis", details=why, files=["src/jobs.py"])
    claude.log("learning", "Connections are not shared between threads", category="gotcha", files=["src/db.py"])
    problem = claude.log("problem", f"Tests fail with {LOCKED}")
    solution = "Close the cursor before migrating"
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=problem, summary=solution)
    claude.log("todo", "Retry failed payments", priority="high")
    claude.log("todo", "Write the release notes")
    return claude
