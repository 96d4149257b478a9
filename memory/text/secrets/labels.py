"""Secrets that follow a name such as `DB_PASSWORD`, in a setting, an option, a tag or a sentence."""

import re
from collections.abc import Iterator

from memory.text.secrets import names, searching, values
from memory.text.secrets.names import Label
from memory.text.secrets.randomness import UUID
from memory.text.secrets.searching import Span
from memory.text.secrets.values import Value

# What may close a name before its sign, as in `env["PASSWORD"] =` or `**Password**:`.
_SIGN = r"""(?:\[\d{0,4}\])?(?:\\?["'`*\]]){0,3}[ \t]{0,40}"""
_ON_THE_NEXT_LINE = r"(?:(?:[|>]-?)?\r?\n[ \t]{1,40}(?=\S{1,200}+[ \t\r]{0,9}(?:\n|$)))?"
# Such as " was reset to ", " is now " or " -> ". A `?` stands for any dash or arrow that is not ASCII.
_VERB = (
    r"(?:(?: (?:is|was|has been|got))?(?: (?:set|reset|changed|rotated|updated))? (?:to|as)"
    r"| (?:is|was|are|remains|now|has been|will be|should be|must be)(?: now| still| currently| just)?"
    r"| ?[:=]| (?:-|\?|-?->|\|)):?\s{1,4}"
)
_THE_NEW_ONE = r"(?:(?:[,;.:]| [-?])? (?:and )?(?:the |its )?new (?:one|value))?"
# A joint is what stands between a name and its value.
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
    # `- --password` and then `- X`, in a YAML list of arguments.
    "item": r"""["']?\r?\n[ \t]{0,40}- (?!["']?--)""",
    # "the password is X", "set the token to X" and "rotated the secret, the new one is X".
    "sentence": rf"""["'`*]{{0,2}}(?: \([^()\n]{{1,40}}\))?{_THE_NEW_ONE}(?:'s |{_VERB})""",
    # `--password X`, `ENV API_TOKEN X` and `requirepass X`.
    "space": r"""["'`*]{0,2}[ \t]{1,40}(?:\\\r?\n\s{0,40})?""",
}
_ASSIGNMENTS = ("equals", "element", "pair")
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
COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_GPG_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})")
_GPG_KEY = re.compile(r"(?:gpg|pgp|user\.signing)[a-z _-]{0,20}key")
_CHANGES_CASE_TWICE = re.compile(r"[a-z][A-Z].*[a-z][A-Z]")
_TEST_NAME = re.compile(r"(?:Test|Benchmark|Fuzz)(?:[A-Z][A-Za-z\d]|_)|test_")
_TYPE_NAME = re.compile(r"(?:[A-Z][a-z]*+\d*+)+(?:Token|Secret|Key|Credentials?)")
_DIGIT_AMONG_SMALL_LETTERS = re.compile(r"(?=.*\d[a-z])[a-z\d]+")

# What follows the value in "use X as the admin password".
_BEFORE_ITS_LABEL = re.compile(
    r" (?:as|is) (?:the|my|our|its|an?)(?: \w{1,20}){0,2} (?:password|token|secret|key)\b(?! hash)"
)
_LOGIN_BEGINNINGS = ("log", "sign", "cred", "account", "user", "basic", "auth", ".login", ".auth")
# What comes before the password in "log in with admin / X", or in `auth=("admin", "X")`.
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
        if value.lies_within(last) or _is_gpg_id(value, lower):
            continue
        if len(value.text) < 6 or (joint in _IN_PROSE and _PLAIN_WORD.fullmatch(value.text) and not value.is_quoted):
            continue
        name = names.whole(text, match.start(), match.end("name"))
        if (label := names.label(name)) and _is_secret(value, label, joint, name.rpartition(" ")[2]):
            last = values.whole_span(text, value)
            yield last
    if " as " in lower or " is " in lower:
        yield from _before_their_labels(text, lower)


def is_value_of(name: str, value: Value) -> bool:
    """Whether a value that stands apart from its name is a secret, judged as in "the NAME is VALUE"."""
    label = names.label(name)
    # A CSV file may quote every cell, so quotes say nothing here.
    unquoted = value._replace(is_quoted=False)
    return label is not None and _is_secret(unquoted, label, "sentence", name.rpartition(" ")[2])


def logins(text: str, lower: str) -> Iterator[Span]:
    matches = searching.matches(_LOGIN, lower, searching.places(lower, _LOGIN_BEGINNINGS))
    return values.after(matches, text, values.is_token)


def _candidates(lower: str) -> Iterator[tuple[re.Match[str], int, str]]:
    """Yield each name, with where its value may begin and how the two are joined."""
    starts = searching.places(lower, names.BEGINNINGS)
    for match in searching.matches(_LABELLED, lower, starts):
        if lower.startswith(" !secret ", match.start() - 2):  # This YAML tag is followed by a secret's name.
            continue
        if match.lastgroup != "sentence" or _introduces_a_value(lower, match.end()):
            yield match, match.end(), str(match.lastgroup)
    for match in searching.matches(_CLAUSE, lower, starts):
        for verb in _VERB_IN_CLAUSE.finditer(lower, match.start("rest") + 1, match.end("rest")):
            if _introduces_a_value(lower, verb.end()):
                yield match, verb.end(), "sentence"


def _introduces_a_value(lower: str, at: int) -> bool:
    """Whether a value may follow. It does after "set the password to", and not after "moved the password to"."""
    return not lower.endswith((" to ", " as "), 0, at) or bool(_IS_SET.search(lower, max(0, at - 120), at))


def _before_their_labels(text: str, lower: str) -> Iterator[Span]:
    for match in _BEFORE_ITS_LABEL.finditer(lower):
        before = text[max(0, match.start() - values.JUDGED) : match.start()]
        value = values.read(text, match.start() - len(re.split(r"\s", before)[-1]))
        label = names.label(" ".join(match[0].split()[-2:]))
        if label and _is_secret(value, label, "sentence", match[0].split()[-1]):
            yield value.span


def _is_secret(value: Value, label: Label, joint: str, name: str) -> bool:
    if joint == "item" and not name.startswith("-"):  # Only an option takes the next item of a list as its value.
        return False
    if label is Label.PASSWORD:
        return _is_password(value, joint, name)
    if label is Label.TOKEN:
        return _is_token(value, joint, name)
    return _is_key(value.text, joint, name)


def _is_password(value: Value, joint: str, name: str) -> bool:
    """Judge a value after a password's label. The surer the place, the less the value has to look like one."""
    if name.lower() in ("pass", "pw"):
        return _is_password_after_pass(value.text, joint)
    if joint in _ASSIGNMENTS:
        return values.is_literal(value.text)
    if joint == "space" and not name.startswith("-"):
        return _is_password_as_the_next_word(value, name)
    if value.is_quoted:
        return values.is_literal(value.text)
    if joint == "sentence" and _CHANGES_CASE_TWICE.search(value.text) and values.is_odd(value.text):
        return True
    # After a colon, a verb or an option, a sentence may go on instead.
    return values.is_password(value.text)


def _is_password_after_pass(value: str, joint: str) -> bool:
    """Judge a value after "pass" or "pw" more strictly, since "pass" is also a verb and a test's result."""
    if _TEST_NAME.match(value):
        return False
    if joint == "space" and COMMIT.fullmatch(value):
        return False
    if joint in _IN_PROSE:
        return values.is_key(value)
    return values.is_token(value)


def _is_password_as_the_next_word(value: Value, name: str) -> bool:
    """Judge a value that only a space parts from its label, as in "password X". Most often a sentence goes on."""
    if value.is_quoted and _is_constant(name):  # This is `#define WIFI_PASSWORD "X"`.
        return values.is_literal(value.text)
    return values.is_token(value.text) and not COMMIT.fullmatch(value.text)


def _is_token(value: Value, joint: str, name: str) -> bool:
    if len(value.text) < 8 or value.text.isdigit():  # Tokens are also what a model counts.
        return False
    if not value.is_quoted and _TYPE_NAME.fullmatch(value.text):
        return False
    if joint in _IN_PROSE and len(value.text) < 12:
        return values.is_key(value.text) or values.is_typical_password(value.text)
    if joint in _ASSIGNMENTS and _is_constant(name) and values.is_odd(value.text):
        return True
    return values.is_token(value.text)


def _is_key(value: str, joint: str, name: str) -> bool:
    is_bare = name.lower() in ("key", "keys")
    if UUID.fullmatch(value):  # Under most names a UUID is an id.
        return _is_constant(name) or name == "AUTH" or (is_bare and joint == "sentence")
    if _GPG_ID.fullmatch(value):
        return False
    if joint == "space" or (is_bare and joint != "sentence"):
        return values.is_key(value, 10 if name == "AUTH" else 16)
    if values.is_key(value, 10) or values.is_typical_password(value):
        return True
    # The key of a cache or a map is often several words run together, but seldom has digits among them.
    is_likely = (_is_constant(name) or is_bare) and names.ends_in_a_label(name)
    return is_likely and bool(_DIGIT_AMONG_SMALL_LETTERS.fullmatch(value)) and values.is_odd(value)


def _is_constant(name: str) -> bool:
    """Whether the name is written like API_TOKEN."""
    return name.isupper() and "_" in name


def _is_gpg_id(value: Value, lower: str) -> bool:
    """A "signing key" is secret, but what names one of GPG's is public."""
    start = value.span[0]
    return bool(_GPG_ID.fullmatch(value.text) and _GPG_KEY.search(lower, max(0, start - 60), start))
