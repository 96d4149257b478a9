"""Recognise credentials, so that they never enter a memory that every connected app can read.

This is pattern matching: it misses a short secret with no label. It leans towards letting developers' everyday
strings through (hashes, UUIDs, paths, identifiers, placeholders), since a refused note is lost knowledge too.
Every pattern runs in time linear in the text.
"""

import re
from collections.abc import Iterator

from identity.refusal import Refusal

LEFT_OUT = "[secret left out]"

_KNOWN_FORMATS = {
    "private key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----",
    "AWS key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}",
    "GitLab token": r"glpat-[\w-]{20}",
    "Anthropic key": r"sk-ant-[\w-]{20}",
    "OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20}|[A-Za-z0-9]{20})",
    "Slack token": r"xox[abeprs]-[0-9][A-Za-z0-9-]{10}|hooks\.slack\.com/services/T\w{5,20}/B\w{5,20}/\w{20}",
    "Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16}|whsec_[A-Za-z0-9]{24}",
    "Google key": r"AIza[\w-]{35}|ya29\.[\w-]{30}",
    "package registry token": r"(?:npm|hf)_[A-Za-z0-9]{34}|pypi-AgE[\w-]{30}",
    "FlowState token": r"fs_(?:st|lk|ct|at|rt|ac)_[\w-]{20}",
    "JSON web token": r"(?<!-)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8}",
}
_KNOWN = re.compile(r"(?<!\w)(?:" + "|".join(f"({pattern})" for pattern in _KNOWN_FORMATS.values()) + ")", re.A)

_PLACEHOLDER = re.compile(
    r"^[<{\[(%*]|^\$(?:[{(]|(?-i:[A-Z0-9_]+|[a-z_]+)$)|x{4}|\*{3}|\.{3}|…|your|example|placeholder|redacted|change_?me"
    r"|dummy|^(?:password|passwd|pass|pwd|secret|token|none|null|true|false|required|optional|string|hidden|empty)$",
    re.I,
)
# A call, an attribute, a variable, a path, a URL or a hash function: it says where or how the secret is kept.
_REFERENCE = re.compile(
    r"[A-Za-z_][\w.:]*+[(\[].*|[A-Za-z_]\w*+(?:\??\.[A-Za-z_]\w*+)++!?|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++"
    r"|[a-z]++(?:_[a-z]++)++|(?i:(?=.*(?:pass|pw|secret|token|key))[a-z_-]++)|[\w.~-]*+(?:/[\w.-]++)++|\w++://.*|arn:.*"
    r"|(?i:argon2\w*|pbkdf2\w*|sha-?\d+|1password)"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_ASSIGNMENT = re.compile(
    r"(?P<label>pass(?:word|wd|phrase)|(?<=_)pass|secret|token"
    r"|(?:api|access|secret|private|signing|encryption)[_ -]?key)"
    r"[\"'`*]{0,3}[ \t]{0,4}(?P<sign>:=|=>|[:=]|(?<= )is )(?:\*\*(?= ))?[ \t]{0,4}"
    r"""(?:(?P<quote>["'`])(?P<quoted>[^\s"'`]{1,200})|(?P<bare>(?:(?!&\w{1,30}=)[^\s"'`,;]){1,200}))""",
    re.I,
)
_IN_EVERY_LABEL = ("pass", "secret", "token", "key")
_AUTHORIZATION = re.compile(r"\b(?:Bearer|Authorization: ?Basic) +([\w.~+/=-]{16,})", re.I | re.A)
_URL_PASSWORD = re.compile(r"://([^\s/:@]{0,200}+):(?!\d{2,5}[?#])([^\s/@]{1,200}+)@")
_LONG_HEX = re.compile(r"(?<![\w/\\-])(?:0x)?[0-9a-f]{64,}+(?![\w/\\-])", re.I | re.A)
_HASH_WORD = re.compile(
    r"sha-?\d|commit|checksum|digest|hash|fingerprint|revision|image|container|\bgit\b|(?:fix|merg|revert|introduc)\w*+",
    re.I,
)
_CARD = re.compile(r"(?<![\w./#-])[2-6]\d{3}(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})(?![\w/-]|\.\d)", re.A)
_CARD_ISSUER = re.compile(r"3[47]\d{13}|(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}")
_LONG_WORD = re.compile(r"\S{32,}")
_PATH = re.compile(
    r"://|\\|^\W{0,3}(?:/[\w.-]{1,24}/|[~.]/|(?-i:[a-z]{3,12})(?:/[\w.-]{1,24}){3})|\.[A-Za-z]\w{0,4}\W{0,3}$|sha(?:1|256|384|512)[-:]",
    re.I,
)
_RUN = re.compile(r"[A-Za-z0-9+/_-]{32,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_HEX_PART = re.compile(r"(?<![A-Za-z0-9])[0-9a-fA-F]{4,}+(?![A-Za-z0-9])")


def check(field: str, text: str) -> None:
    if kind := find(text):
        raise Refusal(
            "secret_detected",
            f"`{field}` seems to hold a secret ({kind}). Nothing was saved.",
            "Say where the secret is kept, such as the name of its variable, and leave the value out.",
            field=field,
            kind=kind,
        )


def find(text: str) -> str | None:
    """The kind of the first secret in the text, if there is one."""
    for match in _KNOWN.finditer(text):
        if match.lastindex and not re.search("x{8}", match[0], re.I):
            return list(_KNOWN_FORMATS)[match.lastindex - 1]
    folded = text.casefold()
    has_long_word = max(map(len, text.split()), default=0) >= 32
    # Each with what it cannot match without, which costs a tenth as much to look for.
    finders = [
        ("password in a URL", _url_passwords, "://" in text),
        ("bearer token", _authorizations, "bearer" in folded or "basic" in folded),
        ("password or key assignment", _assignments, any(map(folded.__contains__, _IN_EVERY_LABEL))),
        ("long hexadecimal key", _long_hex, has_long_word),
        ("card number", _cards, True),
        ("random-looking string", _random_runs, has_long_word),
    ]
    return next((kind for kind, finder, may_match in finders if may_match and any(finder(text))), None)


def without(text: str) -> str:
    """For an import that keeps the rest of the text: the word that is a secret is taken out, or else its line."""
    if not find(text):
        return text
    first, *keys = re.split(r"-----BEGIN (?=[A-Z ]{0,30}PRIVATE KEY)", text)
    text = LEFT_OUT.join([first, *(re.split(r"-----END [A-Z ]{0,60}-----|\Z", key, maxsplit=1)[1] for key in keys)])
    return "\n".join(map(_line_without, text.split("\n")))


def _line_without(line: str) -> str:
    if not find(line):
        return line
    words = line.split(" ")
    longest_first = sorted(range(len(words)), key=lambda at: -len(words[at]))[:10]
    tries = (" ".join([*words[:at], LEFT_OUT, *words[at + 1 :]]) for at in longest_first)
    return next((each for each in tries if not find(each)), LEFT_OUT)


def _assignments(text: str) -> Iterator[bool]:
    for match in _ASSIGNMENT.finditer(text):
        value = match["quoted"] or match["bare"].rstrip(".)]}:?")
        is_password = match["label"].lower().startswith("pass")
        is_literal = match["quote"] in ("'", '"') or match["sign"] == "="
        if len(value) < (6 if is_password else 8) or not value.isascii() or _PLACEHOLDER.search(value):
            continue
        if _UUID.fullmatch(value) or (_REFERENCE.fullmatch(value) and not _has_random_part(value)):
            continue
        # What is left may be prose, as in "token: RS256-signed" and "password: rotated monthly". One word with a
        # digit or symbol is not, unless it follows a mere "is".
        one_odd_word = bool(re.fullmatch(r"(?=.*[A-Za-z])(?=.*[^A-Za-z])[^-_.:/]+", value)) and match["sign"] != "is "
        yield (is_password and is_literal) or one_odd_word or _has_random_part(value) or _has_inner_symbols(value)


def _has_random_part(value: str) -> bool:
    """Whether some stretch between separators keeps changing between letters and digits, as no name does."""
    parts = re.findall(r"[A-Za-z0-9]{8,}", value.partition("(")[0])
    return any(len(re.findall(r"\d+|\D+", part)) >= 5 or _looks_random(part) for part in parts)


def _has_inner_symbols(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[!@#$%^&*+].", value))


def _authorizations(text: str) -> Iterator[bool]:
    for value in _AUTHORIZATION.findall(text):
        if not _PLACEHOLDER.search(value) and not _REFERENCE.fullmatch(value.rstrip(".")):
            yield any(char.isdigit() for char in value) or _looks_random(value)


def _url_passwords(text: str) -> Iterator[bool]:
    # postgres:postgres is a default that everybody knows.
    return (value != user and not _PLACEHOLDER.search(value) for user, value in _URL_PASSWORD.findall(text))


def _long_hex(text: str) -> Iterator[bool]:
    """A 256-bit key and a SHA-256 hash look alike, so only the words around one can tell them apart."""
    for match in _LONG_HEX.finditer(text):
        around = text[max(0, match.start() - 60) : match.start()] + " " + text[match.end() : match.end() + 40]
        yield len(set(match[0])) > 4 and not _HASH_WORD.search(around)


def _cards(text: str) -> Iterator[bool]:
    for found in _CARD.findall(text):
        digits = re.sub(r"\D", "", found)
        luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
        yield luhn % 10 == 0 and bool(_CARD_ISSUER.fullmatch(digits))


def _random_runs(text: str) -> Iterator[bool]:
    for word in _LONG_WORD.findall(text):
        if not _PATH.search(word):
            for run in _RUN.findall(word):
                rest = _HEX_PART.sub("", run)
                yield len(rest) >= 28 and any(char.isdigit() for char in rest) and _looks_random(rest)


def _looks_random(run: str) -> bool:
    """Identifiers fall apart into words. Random text changes between cases and digits every character or two."""
    pieces = _PIECE.findall(run)
    mixed_case = run != run.lower() and run != run.upper()
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 4 and re.search("[aeiou]", piece, re.I))
    few_separators = len(run) - sum(map(len, pieces)) < len(run) / 6
    return (
        mixed_case and few_separators and len(pieces) >= 6 and in_words < len(run) / 2 and len(run) / len(pieces) < 3.2
    )


def could_be_one(value: str) -> bool:
    """For what is labelled as a secret: one longish word, and no path, address or variable's name."""
    return bool(re.fullmatch(r"(?![$%~/]|\w+://|[A-Z_]+$)\S{8,}", value))
