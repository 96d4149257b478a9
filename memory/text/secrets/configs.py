"""Secrets in SQL and in files, where their place shows what they are and no label does."""

import re
from collections.abc import Iterator

from memory.text.secrets import values
from memory.text.secrets.searching import Span

_IDENTIFIED_BY = re.compile(r"identified\s{1,9}(?:with\s{1,9}\w{1,40}\s{1,9})?by\s{1,9}")  # IDENTIFIED BY 'X'
_SET_PASSWORD = re.compile(r"password(?: for \S{1,100}+ ?= ?|\s{1,9}[en]?)(?=')")  # WITH PASSWORD 'X'
_PRAGMA = re.compile(r"pragma (?:\w{1,40}\.)?(?:hex)?(?:re)?key ?[=(] ?(?=[\"'])")  # SQLCipher's PRAGMA key = 'X'
_SONAR_LOGIN = re.compile(r"sonar\.login ?[=:] ?")
_STATEMENT = re.compile(r"\b(?:user|role|login|set|with|encrypted|subscription|options)\b")
# A line of .pgpass, `host:5432:database:user:X`, and one of .netrc, `machine host login user password X`.
_PGPASS = re.compile(r":(?:\d{4,5}|\*):(?:[a-z_][\w-]{0,62}|\*):(?:[a-z_][\w.@-]{0,62}|\*):")
_NETRC = re.compile(r"(?:machine\s{1,9}\S{1,200}+|default)\s{1,20}login\s{1,9}\S{1,200}+\s{1,20}password\s{1,9}")
# A YAML document, its `kind: Secret`, its block of `data:`, and each `name: X` in that block.
_DOCUMENT = re.compile(r"^(?:(?!---|```).*+\n?)++", re.M)
_IS_SECRET = re.compile(r"kind: ?secret\b")
_DATA = re.compile(r"^( {0,20})(?:string)?data: *+\r?\n((?:\1 ++.*+\n?)++)", re.M)
_ENTRY = re.compile(r"^ ++(?!(?:user(?:name)?|host|port|database):)[\w.-]++: ++", re.M)


def sql_passwords(text: str, lower: str) -> Iterator[Span]:
    for match in _IDENTIFIED_BY.finditer(lower):
        value = values.read(text, match.end())
        # Ordinary sentences have these words too, as in "each is identified by 3f9a1d2c".
        is_statement = text[match.start()].isupper() or _follows(lower, match.start(), "create ", "alter ", "grant ")
        if is_statement and (values.is_literal if value.is_quoted else values.is_password)(value.text):
            yield values.whole_span(text, value)
    for match in _SET_PASSWORD.finditer(lower):
        value = values.read(text, match.end())
        has_keyword = _STATEMENT.search(lower, max(0, match.start() - 60), match.start())
        if (text[match.start()].isupper() or has_keyword) and values.is_literal(value.text):
            yield value.span
    yield from values.after(_PRAGMA.finditer(lower), text, values.is_literal)


def sonar_logins(text: str, lower: str) -> Iterator[Span]:
    """Find a token after `sonar.login`, which may also take a user's name."""
    return values.after(_SONAR_LOGIN.finditer(lower), text, values.is_key)


def _follows(lower: str, at: int, *words: str) -> bool:
    line = lower[max(0, at - 120) : at].rpartition("\n")[2]
    return any(word in line for word in words)


def password_files(text: str, lower: str) -> Iterator[Span]:
    yield from values.after(_PGPASS.finditer(lower), text, values.is_literal)
    if "login" in lower:
        yield from values.after(_NETRC.finditer(lower), text, values.is_literal)


def kubernetes_secrets(text: str, lower: str) -> Iterator[Span]:
    if not _IS_SECRET.search(lower):
        return
    for document in _DOCUMENT.finditer(lower):
        if not _IS_SECRET.search(lower, *document.span()):
            continue
        for data in _DATA.finditer(lower, *document.span()):
            for entry in _ENTRY.finditer(lower, *data.span(2)):
                value = values.read(text, entry.end())
                if values.is_token(value.text):
                    yield values.whole_span(text, value)
