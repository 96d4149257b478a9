"""Running every finder over a text."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from memory.text.secrets import calls, commands, configs, fields, labels, providers, tables, unlabelled, web

LEFT_OUT = "[secret left out]"

# The first word of the details, after any fence.
_FIRST_VALUE = re.compile(r"(\s*+(?:```\w*+\n)?)\S+")

_FINDERS = (
    ("password in a URL", web.passwords),
    ("webhook address", web.webhooks),
    ("signed URL", web.signatures),
    ("bearer token", web.authorizations),
    ("session cookie", web.cookies),
    ("password on a command line", commands.passwords),
    ("long hexadecimal key", unlabelled.long_hex),
    ("password or key assignment", labels.labelled_values),
    ("password beside a user's name", labels.logins),
    ("password or key in a call", calls.passwords),
    ("password or key in a table", tables.secret_cells),
    ("SonarQube token", configs.sonar_logins),
    ("password in SQL", configs.sql_passwords),
    ("password in a password file", configs.password_files),
    ("value of a Kubernetes secret", configs.kubernetes_secrets),
    ("card number", unlabelled.cards),
    ("random-looking string", unlabelled.random_runs),
)


class Finding(NamedTuple):
    """The secret is `text[start:end]`, without its label."""

    start: int
    end: int
    kind: str


def check(field: str, text: str) -> None:
    if kind := find(text):
        raise _refusal(field, kind)


def check_together(texts: Mapping[str, object]) -> None:
    """Refuse what `check` cannot see in any one field: a label in one, with its value in another."""
    if field := fields.field_with_labelled_secret(texts):
        raise _refusal(field, fields.NAMED_ELSEWHERE)


def find(text: str) -> str | None:
    """Return the kind of one secret in the text, or None if it has none."""
    return next((finding.kind for finding in _run_finders(text)), None)


def findings(text: str) -> list[Finding]:
    """Return every secret, in the order of the text. Those that overlap are joined."""
    joined: list[Finding] = []
    for finding in sorted(_run_finders(text), key=lambda finding: finding.start):
        if joined and finding.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, finding.end))
        else:
            joined.append(finding)
    return joined


def without(text: str) -> str:
    """Return the text with each secret replaced by LEFT_OUT."""
    kept, start = [], 0
    for finding in findings(text):
        kept.append(text[start : finding.start])
        start = finding.end
    return LEFT_OUT.join([*kept, text[start:]])


def without_in_record(summary: str, details: str) -> tuple[str, str]:
    """Return a one-line summary and its details without secrets. A label in one may have its value in the other."""
    summary, _, details = without(f"{summary}\n{details}").partition("\n")
    if fields.field_with_labelled_secret({"summary": summary, "details": details}):
        details = _FIRST_VALUE.sub(rf"\1{LEFT_OUT}", details, count=1)
    return summary, details


def _refusal(field: str, kind: str) -> Refusal:
    return Refusal(
        "secret_detected",
        f"`{field}` seems to hold a secret ({kind}). Nothing was saved.",
        "Say where the secret is kept, such as the name of its variable, and leave the value out.",
        field=field,
        kind=kind,
    )


def _run_finders(text: str) -> Iterator[Finding]:
    # Searching this costs far less than ignoring case. `text.lower()` would not do: it can change the length.
    lower = text.replace("\N{FULLWIDTH COLON}", ":").encode("ascii", "replace").decode().lower()
    for kind, span in providers.tokens(text, lower):
        yield Finding(*span, kind)
    for kind, finder in _FINDERS:
        for span in finder(text, lower):
            yield Finding(*span, kind)
