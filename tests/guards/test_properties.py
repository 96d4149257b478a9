"""No text crashes or stalls the matcher."""

import fnmatch
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowstate_site.lib.refusal import Refusal
from memory.guards import command_patterns, disk, path_patterns, patterns, writes
from memory.guards.shell import commands_in

SHELL_TEXT = r"""
    ; ;; && || & | ( ) (( )) { } $( ${ $(( ` ' " $' \ < > >> >& << <<- <<< <( # = * ? [ ] [[ ]] , ~ / .. $ @' '@ ''
    if then fi for in do done while case esac function time EOF A=b A= A+= $A ${A} $@ {} {a,b} - -- -c -i -I -rf -t
    git push -C sudo env bash eval xargs find -exec -delete -name -maxdepth cd pushd popd rm mv cp sed ln echo cat
    cmd /c pwsh Remove-Item Copy-Item -Path apply_patch docker exec timeout uv run npx export read trap ls file: C: +a :
    yarn workspace bun cargo mise nix develop flock branch config python a.py dist
"""
TOKENS = [*SHELL_TEXT.split(), "\n", "\\\n", "\r", "\t", "\0", "\ud800", "²"]
tokens = st.tuples(st.sampled_from(TOKENS), st.sampled_from(["", " ", " "])).map("".join)
texts = st.text() | st.lists(tokens, max_size=40).map("".join)
COMMANDS = ["git push --force", "sudo rm -rf /", "* -a b*c*d", "find -delete"]
PATHS = ["migrations/000*", "**/a/**/b?/*", "~/.ssh", "/etc", "[a-c]*"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    (folder / "a").mkdir()
    (folder / "a" / "loop").symlink_to("loop")
    return str(folder)


def judge(line, folder, is_powershell=False):
    commands = commands_in(line, folder, is_powershell=is_powershell)
    for command in commands:
        for pattern in COMMANDS:
            command_patterns.matches(pattern, command)
    for write in writes.by_commands(commands):
        for pattern in PATHS:
            path_patterns.covers(pattern, write, folder)
    return commands


def calls_made_by(function, *arguments):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return calls


@given(line=texts, is_powershell=st.booleans())
def test_any_line_gives_commands_with_a_program_and_a_full_folder(line, is_powershell, folder):
    for command in judge(line, folder, is_powershell):
        assert command.words
        assert command.folder.startswith("/")


@given(text=texts.filter(lambda text: "\n" not in text))
def test_no_text_in_a_quoted_here_document_is_a_command(text):
    line = f"git commit -m \"$(cat <<'THE_END'\n {text}\nTHE_END\n)\"; make"
    assert [command.words[0] for command in commands_in(line, "/")] == ["cat", "git", "make"]


@given(pattern=texts, line=texts)
def test_any_blocked_command_is_refused_or_usable(pattern, line):
    with suppress(Refusal):
        pattern = command_patterns.clean(pattern)
        for command in commands_in(f"{pattern}\n{line}", "/"):
            command_patterns.matches(pattern, command)
        assert command_patterns.in_words(pattern)


@given(pattern=texts, name=texts)
def test_any_blocked_path_is_refused_or_usable(pattern, name):
    with suppress(Refusal):
        pattern = path_patterns.clean(pattern)
        path_patterns.covers(pattern, writes.to_file(name, "/atlas"), "/atlas")
        assert path_patterns.in_words(pattern)


def paths_of(*parts):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=4).map("/".join)


@given(
    start=st.sampled_from(["", "./", "/"]),
    pattern=paths_of("a", "b", "*", "**", "?", "**b", "[a-b]", "venv"),
    root=paths_of("a", "b", "venv"),
    name=paths_of("a", "b", "ab", "..", "venv"),
)
def test_the_cheap_check_never_hides_a_covered_write(start, pattern, root, name):
    write = writes.to_file(name, f"/{root}")
    if path_patterns.covers(start + pattern, write, f"/{root}"):
        assert path_patterns.may_cover(start + pattern, write)


@given(pattern=st.text("ab*?", max_size=8), text=st.text("ab", max_size=8))
def test_wildcards_agree_with_fnmatch(pattern, text):
    assert patterns.fits(pattern, text, any_one="?") == fnmatch.fnmatchcase(text, pattern)


def test_wildcards_do_not_backtrack():
    write = writes.to_file("/".join(["a" * 60] * 60), "/atlas")
    assert calls_made_by(path_patterns.covers, "**/*a*a*a*a/" * 15 + "a?", write, "/atlas") < 200_000


REPEATED = [
    *("(", "$(", '"$(', "${a:-", "`", "'", "\\", "a ", "a;", "a|", "<<a ", "<<a\n", "{a,b}", "-a", "eval ", "sudo "),
    *("bash -c ", "A=$A$A;", "for a in 1 2 3; do ", "for a in 1 2; do a; done;", "case a in ", "cd a;", "> a "),
    *("find -exec ", "$(echo ", "$(pwd)", "xargs ", "<(", "((a) ", "$(("),
]


@pytest.mark.long
@pytest.mark.parametrize("piece", REPEATED)
def test_twice_the_text_is_about_twice_the_work(piece, folder):
    short, long = (calls_made_by(judge, "A=a; " + piece * count, folder) for count in (1_000, 2_000))
    assert long < 2.5 * short


@pytest.mark.long
@given(piece=st.lists(tokens, min_size=1, max_size=6).map("".join), is_powershell=st.booleans())
def test_the_work_on_any_repeated_text_is_bounded_by_its_length(piece, is_powershell):
    line = piece * 100
    assert calls_made_by(lambda: commands_in(line, "/", is_powershell=is_powershell)) < 500 * len(line) + 3_000_000


@pytest.mark.long
@pytest.mark.parametrize("piece", ["$(", "a ", "echo 'some words' | cat\n", "eval ", "<<a "])
def test_a_megabyte_after_a_command_does_not_hide_it(piece, folder):
    commands = judge("git push -f\n" + piece * (1_000_000 // len(piece)), folder)
    assert command_patterns.matches("git push --force", commands[0])


@pytest.mark.parametrize(
    "before",
    [
        "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "a; " + "done; " * 9,
        "A=a; " + "A=$A$A; " * 40,
        "A='eval $A; eval $A'; eval $A; ",
        "cat > a <<'EOF'\n" + "text\n" * 20_000 + "EOF\n",
    ],
    ids=["loops", "doubling", "recursion", "document"],
)
def test_a_command_is_found_after_what_would_never_end(before):
    assert commands_in(before + "git push -f", "/")[-1].words == ("git", "push", "-f")


def test_many_removals_in_one_line_do_not_each_read_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MOST_ENTRIES", 50)
    for number in range(50):
        (tmp_path / str(number)).touch()

    found = writes.by_commands(commands_in("".join(f"rm -r . {n}x;" for n in range(100)), str(tmp_path)))

    assert any(write.path == str(tmp_path) and not write.held for write in found)
