"""What a name such as `DB_PASSWORD` or `cache_key` says of its value."""

import re
from enum import Enum, auto

BEGINNINGS = (
    *("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "salt", "pepper", "pat", "code"),
    *("contrase?a", "senha", "kennwort", "wachtwoord"),
)
PATTERN = rf"(?!(?:pat|code)\w)(?:{'|'.join(map(re.escape, BEGINNINGS))})(?:[\w-]|\.(?=\w)){{0,40}}+"
"""A pattern for a name that may be a secret's, in lower case, from the word that suggests so to its end."""

_NAME_BACKWARDS = re.compile(r"[\w.-]*+(?: [A-Za-z0-9]++)?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# These patterns each match one word of a name, or two for a key: `dbpass`, `authtoken`, `api key`.
_PASSWORD = re.compile(
    r"(?!htpasswd|chpasswd)\w*(?:password|passwd|passphrase|passcode)s?"
    r"|(?:db|pg|ssh|store|key|require|admin|root|user|smtp)?(?:pass|pwd?)"
    r"|bindpw|psk|masterauth|passwort|kennwort|passe|contrase|senha|wachtwoord"
)
_TOKEN = re.compile(r"\w*(?:secret|token)s?|credentials?|creds")
_SECRET_SORTS = (
    "api|access|secret|private|signing|encryption|master|licen[cs]e|auth|app|application|client|account|subscription"
    "|admin|service|deploy|shared|preshared|write|ingest|integration|webhook|hmac|jwt|consumer|recovery|unseal|aes"
    "|functions"
)
_SECRET_KEY = re.compile(rf"\w*(?:{_SECRET_SORTS}) ?keys?")
_PERHAPS = re.compile(r"keys?|auth|salt|pepper|pat")
# A word that makes the key or token after it harmless, as in `cache_key` and `page_token`.
_HARMLESS_SORT = re.compile(
    r"public|pub|publishable|site|host|gpg|pgp|kms|cache|idempotency|dedup\w*|partition|shard|sort|primary"
    r"|foreign|unique|duplicate|row|object|blob|s|file|issue|project|message|lock|lookup|routing|hash|page|next"
    r"|continuation|pagination|cursor|sync|resume|cancellation|unexpected|design|request|correlation|fencing"
)
# A word that makes the value a fact about a secret, as in `token_id` and `password_file`.
_ABOUT_IT = re.compile(
    r"ids?|uuid|guid|name|file|path|dir|ur[il]|endpoint|ref|arn|hash|digest|sha|fingerprint|thumbprint|version|type"
    r"|length|size|count|prefix|alias|algorithm|address|commit|store|ring|encoder|hasher|class|provider|policy|at"
)


class Label(Enum):
    PASSWORD = auto()
    TOKEN = auto()
    """The value is a token, a secret, or a key of a sort that is always secret."""
    PERHAPS = auto()
    """The value is any other key, or its name only has such a word somewhere in it."""


def whole(text: str, start: int, end: int) -> str:
    """Return the name from its beginning, and with the word before it, as in "API key"."""
    before = _NAME_BACKWARDS.match(text[max(0, start - 40) : start][::-1])
    return text[start - (before.end() if before else 0) : end]


def ends_in_a_label(name: str) -> bool:
    """Whether the name is a secret's, like "API key", and not something else's, like "password reset"."""
    words = _WORD.findall(name)
    return bool(words) and label(words[-1]) is not None


def label(name: str) -> Label | None:
    """Return what the name says of its value, or None if that is harmless. The last telling word decides."""
    words = ["", *(word.lower() for word in _WORD.findall(name))]
    for at in reversed(range(1, len(words))):
        word, sort, is_last = words[at], words[at - 1], at == len(words) - 1
        if _PASSWORD.fullmatch(word):
            return Label.PASSWORD if is_last else Label.TOKEN
        if word == "code":
            return Label.TOKEN if is_last and sort in ("access", "recovery", "unlock") else None
        if _TOKEN.fullmatch(word) or _SECRET_KEY.fullmatch(word) or _SECRET_KEY.fullmatch(f"{sort} {word}"):
            if _HARMLESS_SORT.fullmatch(sort) and word.startswith("token"):
                return None
            return Label.TOKEN if is_last else Label.PERHAPS
        if _PERHAPS.fullmatch(word):
            return None if _HARMLESS_SORT.fullmatch(sort) else Label.PERHAPS
        if _ABOUT_IT.fullmatch(word):
            return None
    return None
