"""Running `flowstate learn` on a real repository."""

from tests.support import git
from tests.support.imports import approve_imports, command


def tied_repository(app, parent):
    folder = git.empty_repository(parent / "atlas")
    app.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    return folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def learn(*flags):
    said = command("learn", "--project", "Atlas", *flags)
    approve_imports()
    return said.out


def commit_files(folder, message, files):
    write(folder, files)
    git.git(folder, "add", ".")
    git.git(folder, "commit", "--quiet", "--message", message)
