"""Secrets in addresses, headers and cookies. One that a parameter's name gives away is left to `labels`."""

import re
from collections.abc import Iterator
from functools import partial

from memory.text.secrets import searching, values
from memory.text.secrets.randomness import UUID
from memory.text.secrets.searching import Span

# `://user:X@`, where X is no port and may itself have an @ in it.
_USER_AND_PASSWORD = re.compile(
    r"://(?P<user>[^\s/:]{0,100}+):(?!\d{2,5}[/?#,)\"']|//)(?P<password>(?:[^\s@]{0,200}+@(?![\w.-]{1,80}+[/:?,])){0,2}"
    r"[^\s@]{0,200}+)@"
)
# `://X@`. A short X is likely a user's name, except at the hosts that take a token there.
_TOKEN_AS_USER = re.compile(
    r"://([\w.~%+=-]{20,200}+|[\w.~%+=-]{10,19}+(?=:?@(?:github\.com/|[\w.-]{0,60}sentry\.))):?@"
)
# Go's `user:X@tcp(`, an address with no scheme such as `user:X@db:5432`, and Oracle's `jdbc:oracle:thin:user/X@`.
_WITHOUT_SCHEME = re.compile(
    r"(?<![^\s\"'`=(])(?!jdbc:)[\w.-]{1,60}+:(?!//)([^\s@]{6,200}+)@(?:tcp\(|unix\(|[a-z][\w.-]{1,80}+:\d{2,5}\b)"
    r"|jdbc:oracle:\w{1,8}:\w{1,60}+/([^\s@]{6,200}+)@"
)
_URL = re.compile(r"://[^\s\"'`<>)?#]++")
_HOOK = re.compile(r"hook|maker\.ifttt\.com|hc-ping\.com|infura\.io/|alchemy\.com/v\d|alchemyapi\.io/")
_SOURCE_CODE = re.compile(r"/(?:commits?|blob|tree|raw|compare|pull|archive|src)/")
_SEGMENT = re.compile(r"(?<=/)[\w@-]{16,}+(?!\.\w)")
# A parameter that signs a URL, such as `?sig=` or `&X-Amz-Signature=`.
_SIGNATURE = re.compile(r"[?&;](?:x-amz-|x-goog-|oauth_)?(?:sig|signature|hmac|jwt|code|key|appid|sas)=")
# What comes before the token in `Authorization: Basic X`.
_SCHEME = re.compile(r"authorization[\"'\]]{0,2} ?[:=,]>? {0,4}[\"'`]?(?:[a-z][a-z-]{1,24} {1,4}(?=\S))?")
_BEARER = re.compile(r"bearer(?<!\wbearer) {1,4}")
# `Cookie: a=X; b=Y`, and then each cookie in it but those of analytics.
_COOKIE_HEADER = re.compile(r"cookies?[\"']? ?[:= ] {0,2}[\"'{]{0,2}((?:[\w.-]{1,60}+=[^\s;\"']{0,2000}+;? ?){1,30})")
_COOKIE = re.compile(r"(?<![\w.-])(?!_ga|_gid|_fbp|expires)[\w.-]{1,60}+=([^\s;\"']++)")
_SESSION = re.compile(r"(?:sessionid|sessid|connect\.sid|_session)=(?!0x)")


def passwords(text: str, lower: str) -> Iterator[Span]:
    if "@" not in text:
        return
    for match in _USER_AND_PASSWORD.finditer(text):
        password = match["password"]
        # postgres:postgres is a default that everybody knows.
        if password and password != match["user"] and _is_url_password(password):
            yield match.span("password")
    for match in _TOKEN_AS_USER.finditer(text):
        if values.is_key(match[1]):
            yield match.span(1)
    for stretch in searching.around(searching.places(lower, ["@"]), before=270, after=90):
        for match in _WITHOUT_SCHEME.finditer(text, *stretch):
            if values.is_token(match[1] or match[2]):
                yield match.span(1 if match[1] else 2)


def _is_url_password(password: str) -> bool:
    if "/" in password:  # More often than not, the @ is in the path.
        return values.is_key(password)
    return password.lower() not in ("p", "pw", "x") and not values.is_pointer(password[: values.JUDGED])


def webhooks(text: str, lower: str) -> Iterator[Span]:
    """Find the secret part of a webhook's address. Whoever knows such an address may post to it."""
    for url in _URL.finditer(lower):
        hook = _HOOK.search(lower, *url.span())
        if hook and not _SOURCE_CODE.search(lower, *url.span()):
            for segment in _SEGMENT.finditer(text, hook.end(), url.end()):
                if values.is_key(segment[0][: values.JUDGED]):
                    yield segment.span()


def signatures(text: str, lower: str) -> Iterator[Span]:
    return values.after(_SIGNATURE.finditer(lower), text, partial(values.is_key, shortest=12))


def authorizations(text: str, lower: str) -> Iterator[Span]:
    yield from values.after(_SCHEME.finditer(lower), text, _is_token)
    yield from values.after(_BEARER.finditer(lower), text, _is_token)


def _is_token(value: str) -> bool:
    return len(value) >= 8 and values.is_token(value)


def cookies(text: str, lower: str) -> Iterator[Span]:
    for header in _COOKIE_HEADER.finditer(lower):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            if values.is_key(cookie[1][: values.JUDGED], shortest=10):
                yield cookie.span(1)
    if "sess" in lower or ".sid=" in lower:
        # Outside a header, a UUID is more likely the id of a chat or a job.
        sessions = _SESSION.finditer(lower)
        yield from values.after(sessions, text, lambda value: values.is_key(value, 16) and not UUID.match(value))
