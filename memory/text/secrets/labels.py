"""Secrets that follow a name such as `DB_PASSWORD`, in a setting, an option, a tag or a sentence."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from memory.text.secrets import values
from memory.text.secrets.randomness import UUID
from memory.text.secrets.values import Span, Value


class Label(Enum):
    PASSWORD = auto()
    TOKEN = auto()
    """A token, a secret, or a key of a sort that is always secret."""
    PERHAPS = auto()
    """Any other key, and a name that only has such a word in it."""


_SIGN = r"""(?:\\?["'`*\]]){0,3}[ \t]{0,40}"""
_JOINTS = {
    # `password = X` and `"password": X`, also with a type between them, or with the value on the next line.
    "equals": _SIGN + r"(?:: ?[a-z&]{3,9} ?)?(?::=|=>|\?=|={1,3})[ \t]{0,40}",
    "colon": _SIGN
    + r":(?!:|//)(?:\*\*(?= ))?[ \t]{0,40}(?:(?:[|>]-?)?\r?\n[ \t]{1,40}(?=\S{1,200}+[ \t\r]*(?:\n|$)))?",
    # `<password>X<`, and a property list's `<key>Password</key><string>X<`.
    "element": r"""(?:["']?(?: [^<>\n]{1,80})?>|</key>\s{0,40}<string>)\s{0,40}(?:<!\[cdata\[)?(?=[^<>]{1,200}[<>])""",
    # `name: DB_PASSWORD` and then `value: X`, as Kubernetes, .NET and Terraform have it.
    "pair": r"""(?:["']|</\w{1,9}>)?[\s,{]{1,40}["'<]?(?:value|default)["']? {0,9}[:=>] {0,4}""",
    # `setPassword("X")` and `define("DB_PASSWORD", "X")`.
    "argument": r"""(?:\(|["'], ?)(?=["'])""",
    # "the password for staging is X", and "set the token to X".
    "sentence": r"""["'`*]{0,2}(?: \([^()\n]{1,40}\)"""
    r"""| (?:for|of|to|on|in|at|from|we|i|you|that)(?: [^\s,;:=]{1,40}+(?<![.!?])){1,6}?)?"""
    r"(?:(?:,? (?:is|was|are|remains|(?:has been|will be|should be|must be))(?: now| still| currently| just)?"
    r"| (?:now|to|as)|(?: (?:is|was|has been|got))? (?:set|reset|changed|rotated|updated) to):?"
    r"|'s| ?[:=]| (?:-|\?|-?->|\|))\s{1,4}",
    # `--password X`, `ENV API_TOKEN X` and `requirepass X`.
    "space": r"""["'`*]{0,2}[ \t]{1,40}(?:\\\r?\n\s{0,40})?""",
}
_IN_PROSE = ("sentence", "space")
_NAME_ENDS = r"(?:pass|pw|psk|secret|token|key|cred|auth|salt|pepper|pat\b)(?:[\w-]|\.(?=\w)){0,40}+"
_LABELLED = re.compile(
    rf"(?P<name>{_NAME_ENDS})(?:{'|'.join(f'(?P<{joint}>{pattern})' for joint, pattern in _JOINTS.items())})"
    r"(?=\S{6}|[\"'])"
)
_NAME_BACKWARDS = re.compile(r"[\w.-]*+(?: [A-Za-z0-9]++)?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_PASSWORD = re.compile(
    r"(?!htpasswd|chpasswd)\w*(?:password|passwd|passphrase|passcode)s?|(?:db|pg|ssh|store|key|require|admin|root|user|smtp)?(?:pass|pwd?)"
    r"|bindpw|psk|masterauth"
)
_TOKEN = re.compile(r"\w*(?:secret|token)s?|credentials?|creds")
_SECRET_SORTS = (
    "api|access|secret|private|signing|encryption|master|licen[cs]e|auth|app|application|client|account|subscription"
    "|admin|service|deploy|shared|preshared|write|ingest|integration|webhook|hmac|jwt|consumer|recovery|unseal|aes"
)
_SECRET_KEY = re.compile(rf"\w*(?:{_SECRET_SORTS}) ?keys?")
_PERHAPS = re.compile(r"keys?|auth|salt|pepper|pat")
_HARMLESS_SORT = re.compile(
    r"public|pub|publishable|site|host|gpg|pgp|kms|cache|idempotency|dedup\w*|partition|shard|sort|primary|foreign|unique"
    r"|duplicate|row|object|blob|s|file|issue|project|message|lock|lookup|routing|hash|page|next|continuation|pagination"
    r"|cursor|sync|resume|cancellation|unexpected|design|request|correlation|fencing"
)
_ABOUT_IT = re.compile(
    r"ids?|uuid|guid|name|file|path|dir|ur[il]|endpoint|ref|arn|hash|digest|sha|fingerprint|thumbprint|version|type"
    r"|length|size|count|prefix|alias|algorithm|address|commit|store|ring|encoder|hasher|class|provider|policy|at"
)

_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,11}")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_GPG_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})")

_BEFORE_ITS_LABEL = re.compile(
    r" (?:as|is) (?:the|my|our|its|an?)(?: \w{1,20}){0,2} (?:password|token|secret|key)\b(?! hash)"
)
_LOGIN = re.compile(
    r"(?:(?:log|sign)(?:ged|ed)?[ -]?in|credentials?|creds|account|user(?:name)? ?/ ?pass(?:word)?|basic auth)"
    r"(?: (?:for|to|on)(?: [\w.-]{1,40}+){1,3}?)?(?: with| as| is| are| ?[:=]) {1,4}[`\"']?"
    r"[\w.@+-]{1,60}+(?:`? / |[:/](?!/))"
    r"|(?:auth ?= ?|basicauth|credentials?|\.login)\( ?[\"'][^\"'\n]{1,60}+[\"'], ?(?=[\"'])"
)


def labelled_values(text: str, lower: str) -> Iterator[Span]:
    for match in _LABELLED.finditer(lower):
        value, joint = values.read(text, match.end()), str(match.lastgroup)
        if len(value.text) < 6 or (joint in _IN_PROSE and _PLAIN_WORD.fullmatch(value.text) and not value.is_quoted):
            continue
        name = _whole_name(text, match.start(), match.end("name"))
        if (label := _label(name)) and _is_secret(value, label, joint, name.rpartition(" ")[2]):
            yield values.whole_span(text, value)
    if " as " in lower or " is " in lower:
        yield from _before_their_labels(text, lower)


def logins(text: str, lower: str) -> Iterator[Span]:
    """Such as "log in with admin / X"."""
    return values.after(_LOGIN, text, lower, values.is_token)


def _before_their_labels(text: str, lower: str) -> Iterator[Span]:
    """Such as "use X as the password"."""
    for match in _BEFORE_ITS_LABEL.finditer(lower):
        before = text[max(0, match.start() - values.JUDGED) : match.start()]
        value = values.read(text, match.start() - len(re.split(r"\s", before)[-1]))
        label = _label(" ".join(match[0].split()[-2:]))
        if label and _is_secret(value, label, "sentence", match[0].split()[-1]):
            yield value.span


def _whole_name(text: str, start: int, end: int) -> str:
    """From its beginning, and with the word before it, as in "API key"."""
    before = _NAME_BACKWARDS.match(text[max(0, start - 40) : start][::-1])
    return text[start - (before.end() if before else 0) : end]


def _label(name: str) -> Label | None:
    """What a name says of its value. The last word that says anything decides."""
    words = ["", *(word.lower() for word in _WORD.findall(name))]
    for at in reversed(range(1, len(words))):
        word, sort, is_last = words[at], words[at - 1], at == len(words) - 1
        if _PASSWORD.fullmatch(word):
            return Label.PASSWORD if is_last else Label.TOKEN
        if _TOKEN.fullmatch(word) or _SECRET_KEY.fullmatch(word) or _SECRET_KEY.fullmatch(f"{sort} {word}"):
            if _HARMLESS_SORT.fullmatch(sort) and word.startswith("token"):
                return None
            return Label.TOKEN if is_last else Label.PERHAPS
        if _PERHAPS.fullmatch(word):
            return None if _HARMLESS_SORT.fullmatch(sort) else Label.PERHAPS
        if _ABOUT_IT.fullmatch(word):
            return None
    return None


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
