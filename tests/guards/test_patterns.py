"""What may be a guard, how it is worded, and which paths it covers."""

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.guards import command_patterns, path_patterns
from memory.guards.writes import to_file

ROOT = "/code/atlas"


@pytest.fixture(autouse=True)
def home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/owner")


@pytest.mark.parametrize(
    ("pattern", "cleaned"),
    [
        ("  git   push\t--force ", "git push --force"),
        ("$ rm -rf ~", "rm -rf ~"),
        ("psql  -c 'DROP  TABLE a;'", "psql -c 'DROP  TABLE a;'"),
        ("rm -rf .*", "rm -rf .*"),
        ("rm .env.*", "rm .env.*"),
        (".\\scripts\\deploy.ps1", ".\\scripts\\deploy.ps1"),
        ("'git push'", "git push"),
        ("`git push --force`", "git push --force"),
        ("“git push”", "git push"),
        ('"rm -rf ./dist"', "rm -rf ./dist"),
        ('"/opt/my tools/deploy"', '"/opt/my tools/deploy"'),
        ('"git" push "a"', '"git" push "a"'),
        ("truncate -s 0", "truncate -s 0"),
        ("dropdb", "dropdb"),
        ("del src\\db", "del src\\db"),
    ],
)
def test_a_blocked_command_is_tidied(pattern, cleaned):
    assert command_patterns.clean(pattern) == cleaned


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (" ", "no program"),
        ("--force", "no program"),
        ("A=b", "no program"),
        ("curl * | sh", "one command"),
        ("a && b", "one command"),
        ("a\nb", "one command"),
        ("echo > a", "`>`"),
        ("git commit -m 'a", "quote open"),
        ("'git push' -f", "in quotes"),
        ("npm install, yarn add", "a list"),
        ("DROP TABLE", "SQL"),
        ("*DROP TABLE*", "SQL"),
        ("delete from users;", "SQL"),
        ("* *", "only wildcards"),
        ("a" * 201, "200 characters"),
        ("git\x1b push", "cannot be shown"),
        ("git push:*", "no `:*`"),
        ("^git push", "not a regular expression"),
        ("git push.*--force", "not a regular expression"),
        ("git push .* --force", "not a regular expression"),
        ("git push .*", "not a regular expression"),
        ("git\\s+push", "not a regular expression"),
        ("git push (-f|--force)", "not a regular expression"),
    ],
)
def test_a_blocked_command_that_would_not_work_is_refused(pattern, cause):
    with pytest.raises(Refusal) as refused:
        command_patterns.clean(pattern)
    assert cause in refused.value.message


@pytest.mark.parametrize(
    ("pattern", "start"),
    [
        ("git push --force", "“git push” with “--force” (or “-f”), whatever else is on the line"),
        ("sudo", "“sudo”, whatever"),
        ("python3", "“python3”, unless “uv run”"),
        ("rm -rf /", "“rm” with “-rf” and “/”, whatever"),
        ("deploy --env prod*", "“deploy” with “--env prod*”, where “*” is any text, whatever"),
        ("HUSKY=0 git commit", "“git commit” with “HUSKY=0” before it, whatever"),
    ],
)
def test_a_blocked_command_is_put_in_words(pattern, start):
    assert command_patterns.in_words(pattern).startswith(start)


@pytest.mark.parametrize(
    ("pattern", "cleaned"),
    [
        (" a//b/./c/ ", "a/b/c"),
        (".\\a\\*.py", "./a/*.py"),
        ("$HOME/.ssh", "~/.ssh"),
        ("C:\\a", "C:/a"),
        ('"a/0*"', "a/0*"),
        ("`.env`", ".env"),
        ("0[1-5]*.py", "0[1-5]*.py"),
    ],
)
def test_a_blocked_path_is_tidied(pattern, cleaned):
    assert path_patterns.clean(pattern) == cleaned


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("", "no file"),
        ("**/*", "no file"),
        ("../a", "`..`"),
        ("!a", "exception"),
        ("*.{js,ts}", "braces"),
        (".env, .env.local", "a list"),
        ("migrations/[0-9]+_a.py", "not a regular expression"),
        ("a" * 201, "200 characters"),
        ("^migrations/", "not a regular expression"),
        (".*\\.lock", "not a regular expression"),
    ],
)
def test_a_blocked_path_that_would_not_work_is_refused(pattern, cause):
    with pytest.raises(Refusal) as refused:
        path_patterns.clean(pattern)
    assert cause in refused.value.message


@pytest.mark.parametrize(
    ("pattern", "where"),
    [("a", "in any folder"), ("./a", "at the top"), ("~/a", "in the home folder"), ("/a", "as a full path")],
)
def test_a_blocked_path_says_where_it_holds(pattern, where):
    assert where in path_patterns.in_words(pattern)


@pytest.mark.parametrize(
    ("pattern", "is_absolute"), [("~/a", True), ("/a", True), ("C:/a", True), ("./a", False), ("~a", False)]
)
def test_a_full_path_is_told_from_one_in_the_project(pattern, is_absolute):
    assert path_patterns.is_absolute(pattern) is is_absolute


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("migrations/000*", "migrations/0001.py"),
        ("migrations/000*", "shop/migrations/0001_initial.py"),
        ("migrations\\000?.py", "migrations/0001.py"),
        (".env", "a/b/.env"),
        ("*.lock", "uv.lock"),
        ("vendor", "vendor/a/b.go"),
        ("vendor/**", "vendor/a/b.go"),
        ("./dist", "dist/a.js"),
        ("/dist", "dist/a.js"),
        ("/etc/hosts", "/etc/hosts"),
        ("~/.ssh", "/home/owner/.ssh/config"),
        ("src/**/gen.py", "src/gen.py"),
        ("src/**/gen.py", "src/a/b/gen.py"),
        ("src/**.py", "src/a/b.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ("app/[[...slug]]/*", "app/[[...slug]]/page.tsx"),
        ("migrations/000[1-5]*", "shop/migrations/0001_initial.py"),
        ("migrations/[0-9]*", "migrations/0001.py"),
        ("*.[ch]", "a.h"),
        ("[^_]*.py", "a.py"),
        ("dist", "dist/a.js"),
        (".git/hooks", ".git/hooks/pre-commit"),
        ("node_modules", "node_modules/a/dist/b.js"),
        ("migrations/000*", "src/build/migrations/0001.py"),
        ("caf\u00e9", "cafe\u0301/a"),
    ],
)
def test_a_blocked_path_covers(pattern, name):
    assert path_patterns.covers(pattern, to_file(name, ROOT), ROOT)


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("migrations/000*", "migrations/0010.py"),
        ("migrations/000*", "old_migrations/0001.py"),
        ("migrations/000*", "/elsewhere/migrations/0001.py"),
        ("migrations/000*", "../atlas2/migrations/0001.py"),
        ("code", "a.py"),
        ("atlas/a.py", "a.py"),
        (".env", ".env.example"),
        ("src/*.py", "src/a/b.py"),
        ("a?b", "a/b"),
        ("./dist", "web/dist/a.js"),
        ("/dist", "web/dist/a.js"),
        ("~/.ssh", ".ssh/config"),
        ("app/[id]/page.tsx", "app/i/page.tsx"),
        ("migrations/000[1-5]*", "migrations/0006.py"),
        ("[!_]*.py", "__init__.py"),
        ("package.json", "node_modules/a/package.json"),
    ],
)
def test_a_blocked_path_does_not_cover(pattern, name):
    assert not path_patterns.covers(pattern, to_file(name, ROOT), ROOT)


@pytest.mark.parametrize("module", [command_patterns, path_patterns])
@pytest.mark.parametrize(("pattern", "quoted"), [("a, b", "“a, b”"), ("a" * 201, f"“{'a' * 40}…”")])
def test_a_refusal_quotes_the_pattern(module, pattern, quoted):
    with pytest.raises(Refusal) as refused:
        module.clean(pattern)
    assert quoted in refused.value.message


def test_a_blocked_path_is_put_in_plain_words():
    assert path_patterns.in_words("migrations/000*") == "changes to “migrations/000*”, in any folder"


def test_a_project_is_covered_through_a_link_to_it(tmp_path):
    (tmp_path / "atlas").mkdir()
    (tmp_path / "link").symlink_to("atlas")
    assert path_patterns.covers("./.env", to_file("atlas/.env", str(tmp_path)), str(tmp_path / "link"))


def test_an_unrelated_write_needs_no_project():
    assert not path_patterns.may_cover("migrations/000*", to_file("shop/views.py", ROOT))
