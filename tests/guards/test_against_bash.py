"""Generated lines are run by the real bash, with only programs that log how they were called."""

import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.guards.shell import commands_in

BASH = shutil.which("bash")
pytestmark = [pytest.mark.long, pytest.mark.skipif(not BASH, reason="bash is not installed")]

STUBS = ("one", "two")
# Each call has a file of its own, since the commands of a pipe run at once.
STUB = '#!/bin/sh\nprintf \'%s\\0\' "$PWD" "${0##*/}" "$@" > "$LOGS/$$"\n'


def single_quoted(text):
    return "'" + text.replace("'", "'\\''") + "'"


def double_quoted(text):
    return '"' + "".join("\\" + each if each in '"$`\\' else each for each in text) + '"'


awkward = st.lists(st.sampled_from([*"ab ;&|()<>#'\"`$\\\n{}=", "two x", "$(two)"]), max_size=6).map("".join)
pieces = st.one_of(
    st.sampled_from(
        ["a", "-f", "--b=c", "a#b", "do", "fi", "\\;", "\\ ", "\\'", "$V.", "${V}", '"$V"', "${E}", '"$E"']
    ),
    st.sampled_from(["${E:-d}", "$'a\\n\\'b'", "a\\\nb", "{}", '"$(echo a)"', "`echo b`"]),
    awkward.map(single_quoted),
    awkward.map(double_quoted),
)
words = st.lists(pieces, min_size=1, max_size=3).map("".join)
simple = st.builds(
    lambda before, program, arguments, after: " ".join([*before, program, *arguments, *after]),
    st.lists(st.sampled_from(["X=1", "Y='a b'", "2>/dev/null"]), max_size=1),
    st.sampled_from([*STUBS, '"one"', "t\\wo", "$P", "command one"]),
    st.lists(words, max_size=3),
    st.lists(st.sampled_from(["2>&1", ">/dev/null", "</dev/null", "<<< 'two x'"]), max_size=1),
)
FORMS = [
    *("A; B", "A && B", "A &&\nB", "A\nB", "A # it's ; two\nB", "( A ) | ( B )", "{ A; }; B", "( A & wait ); B"),
    *("if A; then B; fi", "! { A; } || B", "for V in p 'q r'; do A; done; B", "while A; do B; break; done"),
    *("case k in (j|k) A;; esac; B", "R=$( A ); B", 'R="a $( A ) b"; B', "( cd sub; A ); B", "V=new; A; B"),
    *("( V=inner; A ); B", "[[ b > a ]] && A; B", "R=$((1 << 2)); A; B", "{ cd /; A; }; B"),
    *("one <<'END' && two\nit's $(two) `two` (\nEND\nA; B", "one <<-END\n\t$(two y) \\$(two z) ' \n\tEND\nA; B"),
]


def compounds(lines):
    def fill(form, first, second):
        before, _, rest = form.partition("A")
        between, _, after = rest.partition("B")
        return before + first + between + second + after

    return st.one_of(
        st.builds(fill, st.sampled_from(FORMS), lines, lines),
        st.builds(
            lambda runner, quote, line: f"{runner} {quote(line)}",
            st.sampled_from(["bash -c", "bash -uc", "eval", "bash <<<"]),
            st.sampled_from([single_quoted, double_quoted]),
            lines,
        ),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bash").resolve()
    for name in ("bin", "logs", "sub/sub/sub/sub/sub/sub/sub/sub"):
        (folder / name).mkdir(parents=True)
    for name in STUBS:
        (folder / "bin" / name).write_text(STUB)
        (folder / "bin" / name).chmod(0o755)
    (folder / "bin" / "bash").symlink_to(BASH)
    return folder


@given(line=st.recursive(simple, compounds, max_leaves=6))
def test_the_reader_sees_the_commands_that_bash_runs(line, folder):
    line = "export V='v w' E= P=one; " + line.replace("cd /;", f"cd {folder}/sub;")
    environment = {"PATH": str(folder / "bin"), "HOME": str(folder), "LOGS": str(folder / "logs")}
    subprocess.run(
        [BASH, "--norc", "-c", line], cwd=folder, env=environment, input=b"", capture_output=True, timeout=60
    )
    ran = []
    for log in (folder / "logs").iterdir():
        ran.append(tuple(log.read_text().split("\0")[:-1]))
        log.unlink()
    seen = [(command.folder, *command.words) for command in commands_in(line, str(folder)) if command.words[0] in STUBS]
    assert sorted(seen) == sorted(ran)
