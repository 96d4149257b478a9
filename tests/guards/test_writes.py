"""Which writes a blocked path stops."""

import pytest

from memory.guards import disk, path_patterns, writes
from memory.guards.shell import commands_in

GUARDED = "shop/migrations/0001_initial.py"


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "atlas"
    for name in (GUARDED, "shop/migrations/0010_new.py", "shop/views.py", "drafts/0002_b.py", "app/[id]/page.tsx"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "first.py").symlink_to(GUARDED)
    (root / "steps").symlink_to("shop/migrations")
    return root


def is_stopped(line, root, pattern="migrations/000*", **options):
    commands = commands_in(line.replace("FILE", GUARDED), str(root), **options)
    found = writes.by_commands(commands)
    return any(path_patterns.covers(pattern, write, str(root)) for write in found)


@pytest.mark.parametrize(
    "line",
    [
        "echo a > FILE",
        "echo a>>FILE",
        "make 2> FILE",
        "make &> FILE",
        "> FILE",
        "{ a; b; } > FILE",
        "(cd /tmp; a) > FILE",
        "git -C /tmp show > FILE",
        "cat > FILE <<'EOF'\na\nEOF",
        "echo a | sudo tee -a FILE",
        "sed -i 's/a/b/' FILE",
        "sed -i '' -e 's/a/b/' FILE",
        "sed -Ei.bak 's/a/b/' a FILE",
        "sed --in-place 's/a/b/' FILE",
        "perl -pi -e 's/a/b/' FILE",
        "perl -0pi -e 's/a/b/' FILE",
        "rm FILE",
        "rm -rf shop",
        "rm -r .",
        "rm shop/*/*.py",
        "rm shop/migrations/{0010_new,0001_initial}.py",
        "cd shop/migrations && rm 000[1-3]*",
        'for f in a shop/migrations/*.py; do rm "$f"; done',
        "mv FILE /tmp",
        "mv shop store",
        "mv drafts/0002_b.py shop/migrations",
        "mv FILE{,.old}",
        "cp a FILE",
        "cp drafts/* shop/migrations/",
        "cp -t shop/migrations drafts/0002_b.py",
        "cp -r drafts/. shop/migrations",
        "rsync -av drafts/ shop/migrations",
        "touch FILE",
        "truncate -s 0 FILE",
        "dd if=/dev/zero of=FILE",
        "ln -sf a FILE",
        "install -m 644 a FILE",
        "git rm FILE",
        "git -C shop mv migrations old",
        "curl -sSLo FILE https://example.com",
        "find . -name '0*.py' -delete",
        "find . -path '*/migrations/*.py' -not -name __init__.py -delete",
        "find shop -type f -exec sed -i s/a/b/ {} +",
        "find shop -name '*.py' | xargs sed -i s/a/b/",
        "find shop -name '*.py' -print0 | xargs -0 -I {} rm {}",
        "find shop -name '*.py' | while IFS= read -r f; do rm $f; done",
        "rm $(find . -name '0001*')",
        'cd "$(git rev-parse --show-toplevel)" && rm FILE',
        "ls shop/migrations/*.py | xargs rm",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: FILE\n*** End Patch\nEOF",
        "echo a > drafts/../FILE",
        "echo a > first.py",
        "rm steps/0001_initial.py",
    ],
)
def test_a_write_by_the_shell_is_stopped(line, root):
    assert is_stopped(line, root)


@pytest.mark.parametrize(
    "line",
    [
        "cat FILE",
        "grep -i a FILE > /tmp/a 2>&1",
        "sed -n 1,5p FILE",
        "sed s/a/b/ FILE",
        "sed -i 's/migrations/0001/' shop/views.py",
        "sed -i -f FILE shop/views.py",
        "perl -Mstrict -ne print FILE",
        "cp FILE /tmp",
        "cp -r shop /tmp/copy",
        "cp FILE drafts/",
        "cp shop/views.py shop/migrations",
        "ln -s FILE a",
        "wc -l < FILE",
        "touch -r FILE a",
        "dd if=FILE of=a",
        "git diff FILE",
        "git add FILE",
        "git rm --cached FILE",
        "echo 'a > FILE'",
        "[[ a > FILE ]]",
        "cat <<EOF\nrm FILE\n*** Delete File: FILE\nEOF",
        "rm shop/migrations/0010_new.py",
        "rm shop/migrations/001*",
        "rm -rf drafts",
        "rm shop",
        "rm first.py",
        "rm -rf steps",
        "cd /tmp && rm -f FILE",
        "find . -name '*.pyc' -delete",
        "find . -type f -exec grep -q stale {} \\; -delete",
        "find . -mtime +900 -delete",
        "find . -name '*.py' -exec grep a {} +",
        "find . -name '*.py' | xargs grep a",
        "find . -name '*.py'; cat list | xargs -I {} rm {}",
        'cp FILE "$BACKUPS/FILE"',
        'cd "$(mktemp -d)" && touch FILE',
        "pnpm install a FILE",
    ],
)
def test_a_read_or_another_files_write_is_not_stopped(line, root):
    assert not is_stopped(line, root)


@pytest.mark.parametrize(
    "line",
    [
        "Set-Content -Path shop\\migrations\\0001_initial.py -Value a",
        "Set-Content -Value a FILE",
        "'a' | Out-File -Encoding utf8 -Append FILE",
        "'a' > .\\shop\\migrations\\0001_initial.py",
        "Remove-Item -Recurse -Force shop",
        "del a,FILE",
        "Copy-Item a -Destination FILE",
        "Rename-Item FILE old.py",
        "New-Item -ItemType File -Path shop\\migrations -Name 0003_c.py",
        "Set-Location shop\\migrations; ni 0003_c.py",
        "cmd /c del /q shop\\migrations\\0001_initial.py",
    ],
)
def test_a_write_by_powershell_is_stopped(line, root):
    assert is_stopped(line, root, is_powershell=True)


@pytest.mark.parametrize(
    "line",
    ["Get-Content FILE", "Get-Item FILE", "Set-Content a FILE", "Copy-Item FILE a", "Remove-Item FILE -WhatIf"],
)
def test_a_read_by_powershell_is_not_stopped(line, root):
    assert not is_stopped(line, root, is_powershell=True)


def test_brackets_in_a_real_path_are_not_a_glob(root):
    assert is_stopped("rm app/[id]/page.tsx", root, "app/[id]/page.tsx")


@pytest.mark.parametrize("line", ["rm -rf node_modules", "rm -rf node_modules/.cache node_modules/a"])
def test_removing_dependencies_is_no_write_to_the_projects_files_of_the_same_name(line, root):
    (root / "node_modules/a").mkdir(parents=True)
    (root / "node_modules/a/package.json").touch()
    assert not is_stopped(line, root, "package.json")


def test_sweeping_away_pythons_caches_is_no_write_to_a_guarded_folder(root):
    (root / "shop/migrations/__pycache__").mkdir()
    assert not is_stopped("find . -name __pycache__ -exec rm -rf {} +", root, "migrations")


def test_the_look_into_a_removed_folder_is_bounded(root, monkeypatch):
    monkeypatch.setattr(disk, "MOST_ENTRIES", 20)
    for number in range(50):
        (root / "drafts" / str(number)).touch()
    (write,) = writes.by_commands(commands_in("rm -r drafts", str(root)))
    assert len(write.held) == 20


def test_a_patch_writes_what_it_adds_updates_deletes_and_moves_to():
    patch = (
        "*** Begin Patch\n*** Add File: a\n+*** Add File: text\n*** Update File: b\n*** Move to: ../c\n@@\n"
        "*** Delete File: /d\r\n*** End Patch"
    )
    assert [write.path for write in writes.by_patch(patch, "/atlas")] == ["/atlas/a", "/atlas/b", "/c", "/d"]


@pytest.mark.parametrize(
    ("name", "path"),
    [("a/../b", "/atlas/b"), ("~/a", "/home/owner/a"), ("file:///a/b%20c", "/a/b c"), ("a\0", "/atlas/a")],
)
def test_a_file_tools_name_becomes_a_full_path(name, path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/owner")
    assert writes.to_file(name, "/atlas").path == path


def test_git_bashs_names_become_windows_paths():
    assert disk.full_path("../b", "/c/atlas/a", "win32") == "C:\\atlas\\b"


@pytest.fixture
def built(tmp_path):
    """Return a project that tools have worked in. The names of the folders above it must not count."""
    root = tmp_path.resolve() / "venv/build/atlas"
    names = f"""
        .env .env.example package.json dist/package.json target/package/a/Cargo.lock build/lib/{GUARDED} {GUARDED}
        shop/migrations/__pycache__/a.pyc node_modules/x/dist/a.js .git/index.lock .git/hooks/pre-commit
        src/build/migrations/0001.py scripts/build
    """
    for name in names.split():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("package.json", "rm -rf dist"),
        ("package.json", "rm -rf dist/*"),
        ("package.json", "cp package.json dist/"),
        ("package.json", "cp package.json dist/package.json"),
        ("Cargo.lock", "rm -rf target"),
        ("migrations/000*", "rm -rf build/"),
        ("migrations/000*", "cp -r shop build"),
        ("shop/migrations", "rm -rf shop/migrations/__pycache__"),
        ("dist", "rm -rf node_modules/x/dist"),
        ("*.lock", "rm -f .git/index.lock"),
    ],
)
def test_routine_work_in_a_folder_that_tools_fill_is_not_stopped(pattern, line, built):
    assert not is_stopped(line, built, pattern)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("dist", "rm -rf dist"),
        ("dist", "cp package.json dist/"),
        ("dist/*.json", "rm -rf dist"),
        (".git/hooks", "rm -rf .git"),
        ("node_modules", "rm -rf node_modules/x/dist"),
        ("scripts", "rm -rf scripts/build"),
        ("scripts", "cp package.json scripts/build"),
        ("package.json", "cp dist/package.json ."),
        ("migrations/000*", "rm -rf shop"),
        ("migrations/000[1-5]*", "rm -rf dist shop"),
        ("migrations/000*", "rm -rf src"),
        ("migrations/000*", "rm -rf src/build/migrations"),
        ("migrations/000*", "cp a src/build/migrations/0001.py"),
        ("migrations/000*", "sed -i s/a/b/ src/build/migrations/0001.py"),
    ],
)
def test_a_tools_folder_that_is_named_or_holds_source_is_still_guarded(pattern, line, built):
    assert is_stopped(line, built, pattern)


def test_a_copy_that_replaces_nothing_leaves_an_existing_file_alone(built):
    assert not is_stopped("cp -n .env.example .env", built, ".env")


def test_a_copy_that_replaces_nothing_still_makes_a_new_file(built):
    assert is_stopped("cp -n .env.example shop/.env", built, ".env")
