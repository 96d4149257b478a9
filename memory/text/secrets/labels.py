"""Secrets that follow a name such as `DB_PASSWORD`, in a setting, an option, a tag or a sentence."""

import re
from collections.abc import Iterator

from memory.text.secrets import names, searching, values
from memory.text.secrets.names import Label
from memory.text.secrets.randomness import UUID
from memory.text.secrets.searching import Span
from memory.text.secrets.values import Value

_SIGN = r"""(?:\\?["'`*\]]){0,3}[ \t]{0,40}"""
_ON_THE_NEXT_LINE = r"(?:(?:[|>]-?)?\r?\n[ \t]{1,40}(?=\S{1,200}+[ \t\r]{0,9}(?:\n|$)))?"
# A `?` stands for any dash or arrow that is not ASCII.
_VERB = (
    r"(?:(?: (?:is|was|has been|got))?(?: (?:set|reset|changed|rotated|updated))? (?:to|as)"
    r"| (?:is|was|are|remains|now|has been|will be|should be|must be)(?: now| still| currently| just)?"
    r"| ?[:=]| (?:-|\?|-?->|\|)):?\s{1,4}"
)
_JOINTS = {
    # `password = X` and `"password": X`, also with a type between them, or with the value on the next line.
    "equals": _SIGN + r"(?:: ?[a-z&]{3,9} ?)?(?::=|=>|\?=|={1,3})[ \t]{0,40}",
    "colon": _SIGN + r":(?!:|//)(?:\*\*(?= ))?[ \t]{0,40}" + _ON_THE_NEXT_LINE,
    # `<password>X<`, and a property list's `<key>Password</key><string>X<`.
    "element": r"""(?:["']?(?: [^<>\n]{1,80})?>|</key>\s{0,40}<string>)\s{0,40}(?:<!\[cdata\[)?(?=[^<>]{1,200}[<>])""",
    # `name: DB_PASSWORD` and then `value: X`, as Kubernetes, .NET and Terraform have it.
    "pair": r"""(?:["']|</\w{1,9}>)?[\s,{]{1,40}["'<]?(?:value|default)["']? {0,9}[:=>] {0,4}""",
    # `setPassword("X")`, `define("DB_PASSWORD", "X")` and `env.DB_PASSWORD || "X"`.
    "argument": r"""(?:\(|["'], ?|["'\]]{0,2} (?:\|\||\?\?|or) )(?=["'])""",
    # "the password is X", and "set the token to X".
    "sentence": rf"""["'`*]{{0,2}}(?: \([^()\n]{{1,40}}\))?(?:'s |{_VERB})""",
    # `--password X`, `ENV API_TOKEN X` and `requirepass X`.
    "space": r"""["'`*]{0,2}[ \t]{1,40}(?:\\\r?\n\s{0,40})?""",
}
_IN_PROSE = ("sentence", "space")
_LABELLED = re.compile(
    rf"(?P<name>{names.PATTERN})(?:{'|'.join(f'(?P<{joint}>{pattern})' for joint, pattern in _JOINTS.items())})"
    r"(?=\S{6}|[\"'])"
)
# "the password for the staging database is X". The clause ends with its sentence.
_CLAUSE = re.compile(
    rf"(?P<name>{names.PATTERN})[\"'`*]{{0,2}},?"
    r"(?=(?P<rest> (?:for|of|to|on|in|at|from|we|i|you|that|which|used) (?:(?![.!?;] )[^\n]){1,100}+))"
)
_VERB_IN_CLAUSE = re.compile(rf"(?<! ){_VERB}(?<= )")
_IS_SET = re.compile(r"\b(?:(?:re)?set|chang|rotat|updat|use[ds]?\b)")

_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,11}")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_GPG_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})")

_BEFORE_ITS_LABEL = re.compile(
    r" (?:as|is) (?:the|my|our|its|an?)(?: \w{1,20}){0,2} (?:password|token|secret|key)\b(?! hash)"
)
_LOGIN_BEGINNINGS = ("log", "sign", "cred", "account", "user", "basic", "auth", ".login", ".auth")
_LOGIN = re.compile(
    r"(?:(?:log|sign)(?:ged|ed)?[ -]?in|credentials?|creds|account|user(?:name)? ?/ ?pass(?:word)?|basic auth)"
    r"(?: (?:for|to|on)(?: [\w.-]{1,40}+){1,3}?)?(?: with| as| is| are| ?[:=]) {1,4}[`\"']?"
    r"[\w.@+-]{1,60}+(?:`? / |[:/](?!/))"
    r"|(?:auth ?= ?|basicauth|credentials?|\.login|\.auth)\( ?[\"'][^\"'\n]{1,60}+[\"'], ?(?=[\"'])"
)


def labelled_values(text: str, lower: str) -> Iterator[Span]:
    last = (0, 0)
    for match, at, joint in _candidates(lower):
        value = values.read(text, at)
        if value.lies_within(last):
            continue
        if len(value.text) < 6 or (joint in _IN_PROSE and _PLAIN_WORD.fullmatch(value.text) and not value.is_quoted):
            continue
        name = names.whole(text, match.start(), match.end("name"))
        if (label := names.label(name)) and _is_secret(value, label, joint, name.rpartition(" ")[2]):
            yield (last := values.whole_span(text, value))
    if " as " in lower or " is " in lower:
        yield from _before_their_labels(text, lower)


def logins(text: str, lower: str) -> Iterator[Span]:
    """Such as "log in with admin / X"."""
    return values.after(
        searching.matches(_LOGIN, lower, searching.places(lower, _LOGIN_BEGINNINGS)), text, values.is_token
    )


def _candidates(lower: str) -> Iterator[tuple[re.Match[str], int, str]]:
    """Each name, with where a value of it may begin, and how the two are joined."""
    starts = searching.places(lower, names.BEGINNINGS)
    for match in searching.matches(_LABELLED, lower, starts):
        if match.lastgroup != "sentence" or _introduces_a_value(lower, match.end()):
            yield match, match.end(), str(match.lastgroup)
    for match in searching.matches(_CLAUSE, lower, starts):
        for verb in _VERB_IN_CLAUSE.finditer(lower, match.start("rest") + 1, match.end("rest")):
            if _introduces_a_value(lower, verb.end()):
                yield match, verb.end(), "sentence"


def _introduces_a_value(lower: str, at: int) -> bool:
    """A "to" does in "set the password to", and does not in "moved the password to"."""
    return not lower.endswith((" to ", " as "), 0, at) or bool(_IS_SET.search(lower, max(0, at - 120), at))


def _before_their_labels(text: str, lower: str) -> Iterator[Span]:
    """Such as "use X as the password"."""
    for match in _BEFORE_ITS_LABEL.finditer(lower):
        before = text[max(0, match.start() - values.JUDGED) : match.start()]
        value = values.read(text, match.start() - len(re.split(r"\s", before)[-1]))
        label = names.label(" ".join(match[0].split()[-2:]))
        if label and _is_secret(value, label, "sentence", match[0].split()[-1]):
            yield value.span


def _is_secret(value: Value, label: Label, joint: str, name: str) -> bool:
    if label is Label.PASSWORD:
        return _is_password(value, joint, name)
    if label is Label.PERHAPS:
        return _is_key(value.text, joint, name)
    if len(value.text) < 8 or value.text.isdigit():  # Tokens are also what a model counts.
        return False
    if joint in _IN_PROSE and len(value.text) < 12:
        return values.is_key(value.text)
    return values.is_token(value.text)


def _is_password(value: Value, joint: str, name: str) -> bool:
    is_option = name.startswith("-")
    if joint == "space" and not is_option and _COMMIT.fullmatch(value.text):
        return False
    if name.lower() in ("pass", "pw"):  # It is also a verb, and a test's result.
        return values.is_key(value.text) if joint in _IN_PROSE else values.is_token(value.text)
    if joint in ("equals", "element", "pair") or (value.is_quoted and (joint != "space" or is_option)):
        return values.is_literal(value.text)
    return values.is_token(value.text) if joint == "space" and not is_option else values.is_password(value.text)


def _is_key(value: str, joint: str, name: str) -> bool:
    is_bare = name.lower() in ("key", "keys")
    if UUID.fullmatch(value):  # Under most names it is an id.
        return (name.isupper() and "_" in name) or (is_bare and joint == "sentence")
    if _GPG_ID.fullmatch(value):
        return False
    is_vague = joint == "space" or (is_bare and joint != "sentence")
    return values.is_key(value, 16 if is_vague and name != "AUTH" else 10)
