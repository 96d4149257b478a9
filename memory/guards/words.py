"""A shell's words: quotes, escapes, variables and here-documents.

`shlex` would lose too much. It drops which quote a text stood in, so it cannot tell `"$(x)"` from `'$(x)'`, or `;` from
`';'`. It knows no here-documents, and gives up at an apostrophe in one.
"""

import os
import re

from memory.git import paths

SH, POWERSHELL, CMD = "sh", "powershell", "cmd"
DEEPEST = 24
MOST_VARIABLES = 200
ITEM = "\0"
"""Stands before each item in the value of an array."""

_LONGEST_ARITHMETIC = 200
_ESCAPES = {SH: "\\", POWERSHELL: "`", CMD: "^"}
_WORD_ENDS = {SH: " \t\r\n;&|()<>", POWERSHELL: " \t\r\n;&|()<>{}", CMD: " \t\r\n&|()<>"}
_ORDINARY = re.compile(r"""[^ \t\r\n;&|()<>{}'"\\`^$]*""")
_INHERITED = ("TMPDIR", "TEMP", "TMP", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


class Allowance:
    """How much more text may be read again or copied, for `eval`, variables and the like. It keeps the work linear."""

    def __init__(self, characters: int) -> None:
        self.characters = characters
        self.for_loops = 10_000
        """Loops have their own, so that a long one cannot leave the commands after it unread."""

    def spend(self, characters: int) -> bool:
        if characters > self.characters:
            return False
        self.characters -= characters
        return True


class Scope:
    """What a subshell inherits, and cannot change for its parent."""

    def __init__(self, folder: str, variables: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.variables = dict(variables or {})
        self.pushed: list[str] = []

    def assign(self, name: str, value: str) -> None:
        if len(value) <= paths.LIMIT and (name in self.variables or len(self.variables) < MOST_VARIABLES):
            self.variables[name] = value
        else:
            self.variables.pop(name, None)

    def value_of(self, name: str) -> str | None:
        if name in self.variables:
            return self.variables[name]
        if name in ("HOME", "home", "USERPROFILE"):
            return os.path.expanduser("~")  # noqa: PTH111 - Path's version can raise
        if name == "PWD":
            return self.folder
        return os.environ.get(name) if name in _INHERITED else None


class WordReader:
    """Reads words from a place in a text. A value that only running the line would give stays as `$NAME` or `$()`."""

    def __init__(self, text: str, dialect: str, scope: Scope, allowance: Allowance, depth: int) -> None:
        self.text, self.dialect, self.scope, self.allowance, self.depth = text, dialect, scope, allowance, depth
        self.place = 0
        self.escape, self.word_ends = _ESCAPES[dialect], _WORD_ENDS[dialect]
        self.documents_end = 0

    def read_substitution(self) -> str:
        """Read commands up to the closing parenthesis, and return what stands for their output."""
        raise NotImplementedError

    def read_apart(self, text: str, *, is_document: bool) -> str:
        """Read the text between backticks, or that of a here-document, and return what stands for it."""
        raise NotImplementedError

    def peek(self, length: int = 1) -> str:
        return self.text[self.place : self.place + length]

    def take(self, *choices: str) -> str:
        """Step over the first of the choices that comes next, and return it."""
        if not self.text.startswith(choices, self.place):
            return ""
        taken = next(choice for choice in choices if self.text.startswith(choice, self.place))
        self.place += len(taken)
        return taken

    def take_until(self, closer: str) -> str:
        end = self.text.find(closer, self.place)
        if end < 0:
            end = len(self.text)
        taken, self.place = self.text[self.place : end], min(end + len(closer), len(self.text))
        return taken

    def skip_blanks(self) -> None:
        while self.take(" ", "\t", "\r", self.escape + "\n", self.escape + "\r\n"):
            pass
        if self.dialect == POWERSHELL and self.take("<#"):
            self.take_until("#>")
        elif self.peek() == "#":
            end = self.text.find("\n", self.place)
            self.place = end if end >= 0 else len(self.text)

    def is_at_word(self) -> bool:
        return self.peek() not in self.word_ends

    def read_word(self, *, splits: bool = True) -> list[str]:
        """Read one word. A variable outside quotes can make several of it, or none."""
        if self.dialect == POWERSHELL and (opener := self.take("@'", '@"')):
            return [self.take_until(f"\n{opener[1]}@").strip()]
        words: list[list[str]] = [[]]
        if self.peek(2).rstrip(self.word_ends) in ("~", "~/"):
            self.place += 1
            words[0].append(self._value("HOME", "~"))
        while self.is_at_word():
            if self.peek() == "$" and self.peek(2) not in ("$'", '$"'):
                value = self._read_dollar()
                first, *others = value.replace("\n", " ").split(" ") if splits and self.dialect == SH else [value]
                words[-1] += [first] if first else []
                words += [[other] if other else [] for other in others]
            elif not self.take(self.escape + "\n"):
                words[-1].append(self._read_piece())
        whole = ["".join(pieces) for pieces in words if pieces]
        if not splits:
            return whole
        return [item for word in whole for item in word.split(ITEM) if item or not word]

    def read_quoted(self, closer: str) -> str:
        """Read as between double quotes. Without a closer, that is to the end of the text."""
        pieces = []
        while (character := self.peek()) not in ("", closer):
            if character == "$":
                pieces.append(self._read_dollar(is_quoted=True))
            elif character == self.escape and self.peek(2)[1:] in ("$", "`", "\n", self.escape, closer):
                pieces.append(self._read_escaped())
            elif character == "`" and self.dialect == SH:
                pieces.append(self._read_backticks())
            else:
                pieces.append(self._read_ordinary())
        self.take(closer)
        return "".join(pieces)

    def read_document(self, *, strips_tabs: bool) -> str:
        """Read a here-document's tag, and fetch its text from the lines below. `pass_line_end` then steps over them."""
        start = self.place
        tag = "".join(self.read_word(splits=False))
        is_literal = self.text[start : self.place] != tag
        after_tag = self.place
        if self.documents_end > self.place:
            self.place = self.documents_end
        else:
            while self.take_until("\n").endswith("\\"):
                pass
        lines = self._read_lines_until(tag, "\t" if strips_tabs else "")
        self.documents_end, self.place = self.place, after_tag
        text = "\n".join(lines)
        return text if is_literal else self.read_apart(text, is_document=True)

    def pass_line_end(self) -> None:
        self.place = max(self.place, self.documents_end)

    def take_arithmetic(self) -> bool:
        """Step over `((…))`, in which `>` and `<<` are not redirections. `((a) && b)` is two subshells."""
        if self.dialect != SH or self.peek(2) != "((":
            return False
        ahead = self.peek(_LONGEST_ARITHMETIC)
        end = ahead.find(")")
        while end >= 0 and ahead.count("(", 1, end) > ahead.count(")", 1, end + 1):
            end = ahead.find(")", end + 1)
        if end < 0 or ahead[end + 1 : end + 2] != ")":
            return False
        self.place += end + 2
        return True

    def _read_lines_until(self, tag: str, indent: str) -> list[str]:
        lines = []
        while self.peek():
            start = self.place
            line = self.take_until("\n").removesuffix("\r").lstrip(indent)
            if line == tag:
                break
            if self.depth and line.startswith(tag + ")"):
                self.place = self.text.index(")", start)
                break
            lines.append(line)
        return lines

    def _read_piece(self) -> str:
        character = self.peek()
        if character == self.escape:
            return self._read_escaped()
        if self.take('"', '$"'):
            return self.read_quoted('"')
        if self.dialect != CMD and self.take("'"):
            return self.take_until("'")
        if self.take("$'"):
            return self._read_with_c_escapes()
        if character == "`" and self.dialect == SH:
            return self._read_backticks()
        return self._read_ordinary()

    def _read_ordinary(self) -> str:
        start = self.place
        run = _ORDINARY.match(self.text, start + 1)
        self.place = run.end() if run else start + 1
        return self.text[start : self.place]

    def _read_escaped(self) -> str:
        escaped = self.peek(2)
        self.place += len(escaped)
        return escaped[-1].strip("\n")

    def _read_with_c_escapes(self) -> str:
        pieces = []
        while self.peek() and not self.take("'"):
            if self.peek() == "\\":
                escaped = self._read_escaped()
                pieces.append({"n": "\n", "t": "\t"}.get(escaped, escaped))
            else:
                pieces.append(self._read_ordinary())
        return "".join(pieces)

    def _read_backticks(self) -> str:
        self.place += 1
        pieces = []
        while self.peek() and not self.take("`"):
            escaped = self.take("\\`", "\\\\", "\\$")
            pieces.append(escaped[1] if escaped else self._read_ordinary())
        return self.read_apart("".join(pieces), is_document=False)

    def _read_dollar(self, *, is_quoted: bool = False) -> str:
        self.place += 1
        if self.take_arithmetic():
            return "$(())"
        if self.depth < DEEPEST and self.take("("):
            return self.read_substitution()
        if self.depth < DEEPEST and self.take("{"):
            return self._read_braced()
        name = self._read_name()
        if not name and not is_quoted:
            return "$" + self.take("#", "$")
        return self._value(name, f"${name}")

    def _read_name(self) -> str:
        if self.take("@"):
            return "@"
        if self.dialect == POWERSHELL:
            self.take("env:", "Env:")
        start = self.place
        while self.peek().isalnum() or self.peek() == "_":
            self.place += 1
        return self.text[start : self.place]

    def _read_braced(self) -> str:
        name = self._read_name()
        self.take("[@]", "[*]")
        has_default = self.take(":-", ":=", "-", "=")
        self.depth += 1
        rest = self.read_quoted("}")
        self.depth -= 1
        if has_default:
            return self._value(name, rest) or rest
        if rest and not rest.startswith((":?", "?")):
            return "${}"
        return self._value(name, f"${name}")

    def _value(self, name: str, otherwise: str) -> str:
        value = self.scope.value_of(name)
        return value if value is not None and self.allowance.spend(len(value)) else otherwise
