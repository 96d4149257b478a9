"""How a shell's words make commands: chains, pipes, subshells, loops and redirections.

Every branch and every function's body counts as run. Text that a shell would refuse is read as far as it makes sense.
"""

from collections.abc import Callable

from memory.guards.disk import shell_path
from memory.guards.words import CMD, DEEPEST, ITEM, POWERSHELL, SH, Allowance, Scope, WordReader

_KEYWORDS = {"if", "then", "elif", "else", "fi", "do", "done", "while", "until", "esac", "{", "}", "!"}
_KEYWORDS_WITH_WORDS = {"for", "select", "case", "function", "[["}
_SEPARATORS = ("\n", ";;&", ";;", ";&", ";", "&&", "||", "|&", "|", "&")
_REDIRECTIONS = ("<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">|", ">&", ">")


class Statement:
    """One simple command, as it was written."""

    def __init__(self, piped_in: str | None) -> None:
        self.assignments: list[str] = []
        self.words: list[str] = []
        self.outputs: list[str] = []
        self.input = piped_in or ""
        self.is_in_subshell = piped_in is not None


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


Run = Callable[[Statement, "Reader"], str]
"""Takes note of a statement, and returns what it would print if that is plain to see."""


class Reader(WordReader):
    def __init__(self, text: str, dialect: str, scope: Scope, allowance: Allowance, depth: int, run: Run) -> None:
        super().__init__(text, dialect, scope, allowance, depth)
        self.run = run
        self.open_cases = 0
        self.loops: list[tuple[str, list[str], int]] = []
        """For each open loop: its variable, the values still to come, and where its body starts."""

    def inner(self, text: str, dialect: str, scope: Scope) -> "Reader":
        """Return a reader for a script within this one. It gets no text once the nesting or the work is too much."""
        if self.depth >= DEEPEST or not self.allowance.spend(len(text)):
            text = ""
        return Reader(text, dialect, scope, self.allowance, self.depth + 1, self.run)

    def read_commands(self, *, until_parenthesis: bool = False) -> str:
        """Read to the end, and return what the last command would print."""
        printed, piped_in = "", None
        while self.peek():
            statement = Statement(piped_in)
            separator = self._read_statement(statement)
            if separator in ("|", "|&", "&") and self.dialect == SH:
                statement.is_in_subshell = True
            if statement.words or statement.assignments or statement.outputs:
                printed, piped_in = self.run(statement, self), None
            if separator in ("|", "|&"):
                piped_in = printed
            elif separator == "\n":
                self.pass_line_end()
            elif separator in (";;", ";&", ";;&") and self.open_cases:
                self._skip_case_pattern()
            elif separator == ")" and until_parenthesis:
                break
        return printed

    def read_substitution(self) -> str:
        outside = self.scope, self.loops, self.open_cases
        if self.dialect == SH:
            self.scope = Scope(self.scope.folder, self.scope.variables)
        self.loops, self.open_cases = [], 0
        self.depth += 1
        printed = self.read_commands(until_parenthesis=True)
        self.depth -= 1
        self.scope, self.loops, self.open_cases = outside
        return self._as_word(printed)

    def read_apart(self, text: str, *, is_document: bool) -> str:
        reader = self.inner(text, self.dialect, Scope(self.scope.folder, self.scope.variables))
        return reader.read_quoted("") if is_document else self._as_word(reader.read_commands())

    def _as_word(self, printed: str) -> str:
        return printed if printed and self.allowance.spend(len(printed)) else "$()"

    def _read_statement(self, statement: Statement) -> str:
        """Fill the statement, and return the separator that ends it."""
        while True:
            self.skip_blanks()
            if self.is_at_word():
                self._read_next_word(statement)
            elif self.depth < DEEPEST and self.take("<(", ">("):
                self.read_substitution()
                statement.words.append("/dev/fd/63")
            elif redirection := self.take(*_REDIRECTIONS):
                self._read_redirection(redirection, statement)
            elif self.take_arithmetic():
                continue
            elif self.take("("):
                self._read_parenthesis(statement)
            else:
                return self.take(*_SEPARATORS, self.peek())

    def _read_next_word(self, statement: Statement) -> None:
        start = self.place
        is_first = not statement.words or statement.words == ["time"]
        if is_first and self.dialect == POWERSHELL and self._read_powershell_assignment(statement):
            return
        declares = not statement.words or statement.words[0] in ("export", "local", "declare", "readonly")
        assigns = declares and self.dialect == SH and is_assignment(self.peek(80))
        words = self.read_word(splits=not assigns)
        written = self.text[start : self.place]
        if self.peek() in ("<", ">") and (written.isdigit() or (written == "*" and self.dialect == POWERSHELL)):
            return
        if assigns and written.endswith("=") and self.take("("):
            words = ["".join(words) + ITEM + ITEM.join(self._read_words_until(")"))]
        if is_first and self.dialect == SH and (written in _KEYWORDS or written in _KEYWORDS_WITH_WORDS):
            statement.words.clear()
            self._follow_keyword(written)
        elif assigns and not statement.words:
            statement.assignments += words
        else:
            statement.words += words

    def _read_powershell_assignment(self, statement: Statement) -> bool:
        """Read `$name =`. A quoted text after it is the value, and anything else is a command."""
        name, equals, _ = self.peek(80).partition("=")
        bare_name = name.rstrip(" ").removeprefix("$").removeprefix("env:")
        if not (equals and name.startswith("$") and bare_name.isidentifier()):
            return False
        self.place += len(name) + 1
        self.skip_blanks()
        if self.peek() in ("'", '"', "@"):
            statement.assignments.append(f"{bare_name}={''.join(self.read_word())}")
        return True

    def _read_redirection(self, redirection: str, statement: Statement) -> None:
        self.skip_blanks()
        if redirection in ("<<", "<<-"):
            statement.input = self.read_document(strips_tabs=redirection == "<<-")
            return
        target = "".join(self.read_word(splits=False))
        if redirection == "<<<":
            statement.input = target
        elif redirection == ">&" and (target.isdigit() or target == "-"):
            return
        elif ">" in redirection and target and self.allowance.spend(len(self.scope.folder)):
            if self.dialect in (POWERSHELL, CMD):
                target = target.replace("\\", "/")
            if target.lower() not in ("/dev/null", "/dev/stderr", "/dev/stdout", "$null", "nul"):
                statement.outputs.append(shell_path(target, self.scope.folder))

    def _read_parenthesis(self, statement: Statement) -> None:
        if self.dialect == SH and self.take(")"):
            statement.words.clear()  # They were the name of a function that is being defined.
        elif self.depth < DEEPEST:
            printed = self.read_substitution()
            if statement.words and self.dialect == POWERSHELL:
                statement.words.append(printed)

    def _follow_keyword(self, keyword: str) -> None:
        if keyword in ("for", "select"):
            self._start_for_loop()
        elif keyword in ("while", "until"):
            self.loops.append(("", [], self.place))
        elif keyword == "done" and self.loops:
            self._repeat_loop()
        elif keyword == "case":
            self._read_words_until("in")
            self.open_cases += 1
            self._skip_case_pattern()
        elif keyword == "esac" and self.open_cases:
            self.open_cases -= 1
        elif keyword == "function":
            self.skip_blanks()
            self.read_word()
        elif keyword == "[[":
            self._read_words_until("]]")

    def _start_for_loop(self) -> None:
        words: list[str] = []
        self.skip_blanks()
        while self.is_at_word() and words[1:2] != ["do"]:
            words += self.read_word()
            self.skip_blanks()
        name, values = "".join(words[:1]), words[:1:-1]
        self.scope.assign(name, values.pop() if values else f"${name}")
        self.loops.append((name, values, self.place))

    def _repeat_loop(self) -> None:
        name, values, body = self.loops[-1]
        if values and self.documents_end <= self.place and self.allowance.for_loops >= self.place - body:
            self.allowance.for_loops -= self.place - body
            self.scope.assign(name, values.pop())
            self.place, self.documents_end = body, 0
        else:
            self.loops.pop()

    def _skip_case_pattern(self) -> None:
        if self._read_words_until(")", "esac", keeps_end=True)[-1:] == ["esac"]:
            self.open_cases -= 1

    def _read_words_until(self, *ends: str, keeps_end: bool = False) -> list[str]:
        """Read words that are not a command, and pass over the operators among them."""
        words: list[str] = []
        while True:
            self.skip_blanks()
            start = self.place
            read = self.read_word() if self.is_at_word() else []
            written = self.text[start : self.place] or self.take(self.peek())
            if not written or written in ends:
                return [*words, written] if keeps_end else words
            if written == "\n":
                self.pass_line_end()
            words += read
