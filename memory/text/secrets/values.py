"""Reading the value that stands where a secret could, and judging it.

The judgements go from the most certain place to the least: `is_literal`, `is_password`, `is_token` and `is_key`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memory.text.secrets.randomness import UUID, could_be_random, has_random_part, is_jumbled
from memory.text.secrets.searching import Span

JUDGED = 64
"""A value is judged by this many of its first characters."""
LONGEST = 2_000

# A value in quotes of any kind, perhaps with a prefix: "X", b'X', `X`.
_QUOTED = re.compile(rf"""[bruN@]?(\\?["'`]|“)((?:(?!\1)[^\n”]){{1,{LONGEST}}}+)(?:\1|”)""")
_BARE = re.compile(
    # It ends where the next setting of a query, a connection string or a call begins.
    r"""(?:["'`]|\*\*(?=\w))?"""
    r"""((?:(?![&,][A-Za-z_][A-Za-z_.-]{1,30}=|;[A-Za-z][A-Za-z_. ]{1,30}=|</|\)?\]\(|\\[n"]|\*\*[.,:]?(?:\s|$))"""
    rf"""[^\s"'`]){{1,{LONGEST}}}+)"""
)
# What is written in a secret's place, such as `your-key`, `****` or `none`.
_PLACEHOLDER = re.compile(
    r"(?i:x{4}|your|example|placeholder|redacted|change[_-]?(?:me|this|it)|replace[_-]?me|dummy)|\*{3}|\.{3}|…|•{3}"
    r"|^(?i:none|null|true|false|required|optional|string|hidden|empty|undefined|masked|filtered)$"
)
# What says where a secret is, such as `${TOKEN}`, `<password>`, `op://vault/item` or `/run/secrets/db`.
_POINTER = re.compile(
    r"\$\{\{.*|\$\{[\w.]+\}|(?:\$[A-Z_][A-Z0-9_]*+[@:/]?)+|%[A-Z_][A-Z0-9_]*%|<[A-Za-z_ -]+>"
    r"|[a-z][\w+-]*://.*|arn:.*|ENC[\[(].*"
    r"|\([@#][\w-]+\)|[~.]{0,2}(?:/[a-z_.-]+){2}.*|[a-z-]+(?:/[a-z_-]+){2}.*"
)
_NAME_OR_PLACE = re.compile(
    r"[<{\[(%*$@#&:!?~\\-][\w<{\[(%$@#*./:\\ -].*"  # A slot, a YAML tag or alias, another option.
    r"|[A-Za-z_](?:[\w.:]|->)*+[(\[{<].*"  # A call or a subscript.
    r"|[A-Za-z_]\w*+(?:(?:\??\.|::?|->)[A-Za-z_]\w*+)++!?"  # An attribute.
    r"|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++|_*+[a-z]++(?:_[a-z]++)++"  # A variable.
    r"|(?i:(?=.*(?:pass|pw|secret|token|key))[a-z_-]++)(?:(?<=[_-]v)\d\d?|(?<=[_-])\d\d?)?"  # db-password-v2
    r"|[\w.~:-]*+(?:[/\\][\w.-]++)++/?(?:[#:@][\w.-]++)?"  # A path, or a vault's.
    r"|[\w.+-]++@[a-z\d-]++(?:\.[a-z]++)++"  # An e-mail address.
)
# Terms that have digits and are no secret, such as `sha256`, `pr#12`, `32bytes`, `2026-10-19` or `8080:80`.
_TECHNICAL = re.compile(
    r"(?:argon2|pbkdf2|[bs]crypt|i18n|sha-?\d{1,3}|md[45]|base-?(?:32|58|64)|utf-?\d|aes-?\d{3}|rsa-?\d{4}|[ehpr]s\d{3}|ed25519|x25519"
    r"|secp\d{3}|x\.?509|pkcs|rfc|oauth|fido|ntlm|krb|hmac|latin|iso-?\d|u?int\d|1password|auth0|v\d{1,2}\b)[\w-]{0,12}"
    r"(?:\([\w=,. ]*\)?)?|0x[0-9a-f]{40}|(?:pr|mr|issue)#\d+"
    r"|(?:(?:min|max)[.-]?)?\d{1,4}[+-]?(?:[a-z]{1,2}|bits?|bytes?|char\w*|digits?|days?|hours?|min\w*)|\d{4}-\d\d-\d\d\S*"
    r"|\d{1,5}(?:[.:]\d{1,5})+(?:/tcp|/udp)?|(?:ctrl|cmd|alt|shift)\+.*",
    re.I,
)
# Such as Winter-2024, but not a ticket such as OPS-12, or a word such as sha1-signed.
_WORDS_AND_DIGITS = re.compile(r"(?![A-Z]+-\d+$|.*(?:ed|ly|ing|able)$)(?=.*\d)[A-Za-z][\w.-]*[^\W_]!?", re.A)
_WORD_NUMBER_AND_SYMBOL = re.compile(r"[A-Z][a-z]{3,}\d{2,}[!@#$%^&*]+")
_NAMES_A_SECRET = re.compile(r"pass|secret|token|key|cred|auth", re.I)
# Three or more plain words that read as no instruction, such as "correct horse battery staple".
_PASSPHRASE = re.compile(
    r"(?!.*(?:pass|secret|vault|env|\b(?:the|your|see|ask|from|for|with|and|not|must|too|was|here)\b))"
    r"[a-z]{3,12}(?: [a-z]{3,12}){2,}"
)


class Value(NamedTuple):
    text: str
    span: Span
    is_quoted: bool

    def lies_within(self, span: Span) -> bool:
        return span[0] <= self.span[0] and self.span[1] <= span[1]


def read(text: str, at: int) -> Value:
    """Return the quoted text or the word that begins there. The value is empty if none does."""
    if quoted := _QUOTED.match(text, at):
        return Value(quoted[2][:JUDGED], quoted.span(2), is_quoted="`" not in quoted[1])
    bare = _BARE.match(text, at, at + JUDGED)
    word = _trimmed(bare[1]) if bare else ""
    start = bare.start(1) if bare else at
    return Value(word, (start, start + len(word)), is_quoted=False)


def whole_span(text: str, value: Value) -> Span:
    """Return the value's full span, since `read` takes only the beginning of a long word."""
    start, end = value.span
    bare = None if value.is_quoted else _BARE.match(text, start)
    return (start, max(end, start + len(_trimmed(bare[1])))) if bare else value.span


def after(matches: Iterable[re.Match[str]], text: str, judge: Callable[[str], bool]) -> Iterator[Span]:
    """Yield the secrets among the values that follow those matches."""
    last = (0, 0)
    for match in matches:
        value = read(text, match.end())
        if not value.lies_within(last) and judge(value.text):
            last = whole_span(text, value)
            yield last


def is_literal(value: str) -> bool:
    """Judge a value in a place that holds nothing but a password: anything that does not point elsewhere is one."""
    if " " not in value:
        return len(value) >= 6 and value.isascii() and not is_pointer(value)
    # Most texts of several words are messages or labels, such as "Enter it again".
    has_odd_word = any(map(is_token, value.split())) and not _NAME_OR_PLACE.fullmatch(value)
    return has_odd_word or bool(_PASSPHRASE.fullmatch(value))


def is_password(value: str) -> bool:
    """Judge a value in a place where a sentence could go on instead. People make passwords such as Winter-2024."""
    is_made_up = len(value) >= 8 and _WORDS_AND_DIGITS.fullmatch(value)
    return is_token(value) or bool(is_made_up and not is_pointer(value))


def is_token(value: str) -> bool:
    """Judge a value where a sentence, or a name such as db-creds-2024, is likely too: it needs a digit or symbol."""
    if len(value) < 6 or " " in value or not value.isascii():
        return False
    is_odd_word = re.search(r"\d|[!@#$%^&*+=?].", value) and not re.search(r"[-_.:/]", value)
    has_digit_and_symbol = re.search(r"\d", value) and re.search(r"[!@#$%^&*+]", value)
    return bool(is_odd_word or has_digit_and_symbol or _is_generated(value)) and not is_pointer(value)


def is_key(value: str, shortest: int = 8) -> bool:
    """Judge a value in a place that often holds something harmless: only what a machine has generated counts."""
    return len(value) >= shortest and " " not in value and _is_generated(value) and not is_pointer(value)


def is_odd(value: str) -> bool:
    """Judge a value in a place that makes a secret very likely: anything that does not read as a name counts."""
    if _NAMES_A_SECRET.search(value) or is_pointer(value):
        return False
    return could_be_random(value) or is_jumbled(value)


def is_typical_password(value: str) -> bool:
    """Whether the value is written like Winter2024!, which no sentence and no code has by chance."""
    return bool(_WORD_NUMBER_AND_SYMBOL.fullmatch(value)) and not is_pointer(value)


def is_pointer(value: str) -> bool:
    """Whether the value stands in for a secret, or says where or how one is kept."""
    if _PLACEHOLDER.search(value) or _POINTER.fullmatch(value) or _TECHNICAL.fullmatch(value):
        return True
    return bool(_NAME_OR_PLACE.fullmatch(value)) and not has_random_part(value) and not is_jumbled(value)


def could_be_one(value: str) -> bool:
    """Judge a value that is marked as a secret: one longish word counts, unless it is a path, address or variable."""
    return bool(re.fullmatch(r"(?![$%~/]|\w+://|[A-Z_]+$)\S{8,}", value))


def _is_generated(value: str) -> bool:
    return bool(UUID.fullmatch(value)) or has_random_part(value)


def _trimmed(word: str) -> str:
    """Return the word without the punctuation of the sentence or the code around it."""
    word = word.rstrip(".,;:?")
    for opening, closing in ("()", "[]", "{}"):
        if opening not in word:
            word = word.rstrip(closing)
    return word
