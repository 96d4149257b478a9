"""Passwords that a program takes by a short option or by position. `--password X` is left to `labels`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memory.text.secrets import searching, values
from memory.text.secrets.searching import Span


class Usage(NamedTuple):
    programs: str
    before: str
    """A pattern for what stands just before the password, in the rest of the command."""
    judge: Callable[[str], bool] = values.is_password


_WORD = r"(?:\s++[^\s-]\S*+)"
_OPTIONS = r"(?:\s++-\S++)*+"
_USER = r"""["']?[^\s:"']{0,100}+"""
_USAGES = (
    # With a space after it, MySQL's -p asks for the password, and the next word is a database.
    Usage(r"mysql[a-z_]{0,12}|mariadb[a-z-]{0,8}|7z[az]?|unrar|rar", r"\s-p(?=\S)", values.is_literal),
    Usage(
        r"sshpass|login|mongo[a-z]{0,8}|cqlsh|cypher-shell|twine|rabbitmqadmin|xfreerdp|security|useradd",
        r"\s(?:-p\s*|/p:)",
    ),
    Usage(r"redis-(?:cli|benchmark)|valkey-cli|keydb-cli", r"\s-a\s+"),
    Usage(r"sqlcmd|osql|isql|bcp|mosquitto_[ps]ub|ipmitool|zip|unzip", r"\s-P\s*"),
    Usage(r"ldap[a-z]{3,7}|security", r"\s-w\s*"),
    Usage(r"ssh-keygen", r"\s-[NP]\s+"),
    Usage(r"openssl", r"\s(?:-k\s+|-K\s+)"),
    Usage(r"snmp[a-z]{3,8}", r"\s-[cAX]\s+"),
    Usage(r"curl", rf"\s(?:-[a-zA-Z]{{0,5}}[uU]\s*|--(?:proxy-)?user[\s=]+){_USER}:", values.is_literal),
    Usage(r"https?|xh|ab|etcdctl|skopeo", rf"\s(?:-[aA]|--auth|--user|--[a-z-]{{0,5}}creds)[\s=]+{_USER}:"),
    Usage(r"curl|stripe", r"""\s(?:-u|--user)\s+["']?(?=[\w-]{16,200}+:(?:["'\s]|$))""", values.is_key),
    Usage(r"smbclient|rpcclient", r"\s(?:-U|--user)[\s=]*[^\s%]{1,100}+%", values.is_literal),
    Usage(r"lftp", r"\s-u\s*[^\s,]{1,100}+,", values.is_literal),
    Usage(r"sqlplus|expdp|impdp|sqlldr", r"\s\w{1,60}+/(?=\S)"),
    Usage(r"htpasswd", rf"^(?=.*\s-[a-zA-Z]{{0,6}}b){_OPTIONS}{_WORD}{{1,3}}\s+"),
    Usage(r"htpasswd", rf"^(?=.*\s-[a-zA-Z]{{0,6}}b){_OPTIONS}{_WORD}{{1,2}}\s+"),
    Usage(r"htpasswd", rf"^(?=.*\s-(?:[a-zA-Z]{{0,6}}n)){_OPTIONS}{_WORD}\s+"),
    Usage(r"add_user|change_password|net user|wpa_passphrase|setuser", rf"^{_WORD}(?:\s+on)?\s+>?"),
    Usage(r"vault login|convertto-securestring", r"^(?:\s+-String)?\s+"),
    Usage(r"net use", r"(?i)\s/user:\S+\s+"),
    Usage(r"curl", r"""\s-b\s+["']?[\w.-]{1,60}+=""", values.is_key),
    Usage(r"mc alias set", rf"^{_WORD}{{3}}\s+"),
    Usage(r"secrets? set|secrets? create|put-parameter|create-secret", r"\s(?:-b|--body|--value)[\s=]+", values.is_key),
    Usage(r"secrets? set|secrets? create|secret put|login", r"<<<\s*", values.is_token),
    Usage(r"nuget", r"\s-k\s+", values.is_token),
)
_COMPILED = [(re.compile(usage.programs), re.compile(usage.before, re.S), usage.judge) for usage in _USAGES]
_PROGRAM = re.compile(
    rf"(?<![\w-])({'|'.join(dict.fromkeys(usage.programs for usage in _USAGES))})(?:\.exe)?[`:]?(?= )"
)
_LONGEST = 400
# The rest of a command, over continued lines, up to a pipe, `&&`, `;` or a closing backtick.
_ARGUMENTS = re.compile(rf"(?:\\\r?\n|(?! \| | && |; |` )[^\n]){{1,{_LONGEST}}}+")
_OPTION = re.compile(r" -[-a-z]")
_WITHOUT_OPTIONS = (
    *("sqlplus", "expdp", "impdp", "sqlldr", "add_user", "change_password", "net use", "wpa_passphrase", "setuser"),
    *("vault login", "convertto", "mc alias", "xfreerdp", "<<<"),
)
# What parts the words of a command that is written as a list, in code or in YAML.
_BETWEEN_ITEMS = re.compile(r"""["'],\s{0,40}+["']|\r?\n {0,40}+- (?=-)|\n(?<= -\w\n) {0,40}+- """)

# The two ends of `echo X | docker login --password-stdin`.
_ECHO = re.compile(r"(?:echo|printf)(?: -n)?(?: ['\"]%s['\"])? ")
_READS_A_PASSWORD = re.compile(
    r"\|[^\n|]{0,120}?(?:(?P<with_user>chpasswd)|-stdin|--with-token|sudo -s|passwd|secret (?:set|put|create)|kinit)"
)


def passwords(text: str, lower: str) -> Iterator[Span]:
    yield from _in_commands(text, lower)
    as_a_line = _BETWEEN_ITEMS.sub(_as_spaces, text)
    if as_a_line != text:
        # Without an option, such a list is more likely one of names than a command.
        yield from _in_commands(as_a_line, _BETWEEN_ITEMS.sub(_as_spaces, lower), needs_an_option=True)
    if "|" in text:
        yield from _piped(text, lower)


def _as_spaces(match: re.Match[str]) -> str:
    """Blank the match with as many spaces, so that a place in the result is the same place in the text."""
    return " " * len(match[0])


def _in_commands(text: str, lower: str, *, needs_an_option: bool = False) -> Iterator[Span]:
    for program in _programs(lower):
        arguments = _ARGUMENTS.match(text, program.end())
        if not arguments or (needs_an_option and not _OPTION.search(lower, *arguments.span())):
            continue
        for names, before, judge in _COMPILED:
            if names.fullmatch(lower, program.start(), program.end(1)):
                for option in before.finditer(arguments[0]):
                    value = values.read(text, arguments.start() + option.end())
                    if judge(value.text) or (value.is_quoted and values.is_literal(value.text)):
                        yield values.whole_span(text, value)


def _programs(lower: str) -> Iterator[re.Match[str]]:
    """Find the programs. Looking everywhere is slow, so look only before an option, and where one needs none."""
    signs = [*(option.start() for option in _OPTION.finditer(lower)), *searching.places(lower, _WITHOUT_OPTIONS)]
    for stretch in searching.around(sorted(signs), before=_LONGEST, after=30):
        yield from _PROGRAM.finditer(lower, *stretch)


def _piped(text: str, lower: str) -> Iterator[Span]:
    for echo in _ECHO.finditer(lower):
        value = values.read(text, echo.end())
        start, end = values.whole_span(text, value)
        pipe = lower.find("|", end, end + 4)
        if pipe >= 0 and (reader := _READS_A_PASSWORD.match(lower, pipe)):
            if reader["with_user"]:
                start += value.text.find(":") + 1
            if values.is_literal(text[start:end][: values.JUDGED]):
                yield start, end
