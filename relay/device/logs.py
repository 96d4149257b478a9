"""The two services that search the Certificate Transparency logs."""

import http.client
import json
import re
import urllib.request
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm

from identity.actor import label
from relay import certificates
from relay.device import api
from relay.device.state import Enrolment

CERT_SPOTTER, CRTSH = "https://api.certspotter.com", "https://crt.sh"
SECONDS, MOST_BYTES = 60, 10_000_000
MOST_PAGES, MOST_DOWNLOADS, MOST_NAMES = 20, 50, 10


class UnansweredError(Exception):
    """What has been yielded before it still holds."""


@dataclass(frozen=True)
class Logged:
    id: str
    issuer: str
    names: list[str]
    not_before: str
    not_after: str
    spki_sha256: str


def by_cert_spotter(enrolment: Enrolment) -> Iterator[Logged]:
    base = enrolment.certspotter or CERT_SPOTTER
    query = [("domain", enrolment.hostname), ("match_wildcards", "true"), ("expand", "dns_names"), ("expand", "issuer")]
    after: list[tuple[str, str]] = []
    try:
        for _ in range(MOST_PAGES):
            if not (page := _list(enrolment, f"{base}/v1/issuances?{urlencode(query + after)}")):
                return
            for each in page:
                if not re.fullmatch("[0-9a-f]{64}", key := each["pubkey_sha256"].lower()):
                    raise ValueError("no key")
                times = (_to_the_second(datetime.fromisoformat(each[name])) for name in ("not_before", "not_after"))
                issuer = label(str((each.get("issuer") or {}).get("name", "")))
                yield Logged(
                    label(each["id"]), issuer, _names(each.get("dns_names", [])), next(times), next(times), key
                )
            after = [("after", page[-1]["id"])]
        raise UnansweredError(f"{urlsplit(base).hostname} has more than {MOST_PAGES} pages")
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise _garbled(base) from error


def by_crtsh(enrolment: Enrolment, known: Collection[str]) -> Iterator[Logged]:
    """Its list has no keys, so each certificate that is not yet `known` by its id is fetched."""
    base, ours = enrolment.crtsh or CRTSH, (enrolment.hostname, f"*.{enrolment.hostname.partition('.')[2]}")
    try:
        listed = {
            str(int(each["id"]))
            for name in ours
            for each in _list(enrolment, f"{base}/?{urlencode({'q': name, 'output': 'json', 'exclude': 'expired'})}")
            if {*each["name_value"].lower().split()} & {*ours}
        }
        new = sorted(listed - {*known}, key=int, reverse=True)
        for number in new[:MOST_DOWNLOADS]:
            found = x509.load_pem_x509_certificate(_get(enrolment, f"{base}/?d={number}"))
            names = found.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            yield Logged(
                id=number,
                issuer=label(found.issuer.rfc4514_string()),
                names=_names(names.get_values_for_type(x509.DNSName)),
                not_before=_to_the_second(found.not_valid_before_utc),
                not_after=_to_the_second(found.not_valid_after_utc),
                spki_sha256=certificates.fingerprint(found.public_key()),
            )
    except (KeyError, TypeError, ValueError, AttributeError, x509.ExtensionNotFound, UnsupportedAlgorithm) as error:
        raise _garbled(base) from error
    if new[MOST_DOWNLOADS:]:
        raise UnansweredError(f"{urlsplit(base).hostname} has {len(new) - MOST_DOWNLOADS} more to look at")


def _list(enrolment: Enrolment, url: str) -> list[Any]:
    try:
        found = json.loads(_get(enrolment, url))
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(found, list):
        raise ValueError("no list")
    return found


def _get(enrolment: Enrolment, url: str) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": "flowstate"})
    try:
        with urllib.request.urlopen(request, timeout=SECONDS, context=api.trust(enrolment)) as reply:
            return bytes(reply.read(MOST_BYTES))
    except HTTPError as error:
        raise UnansweredError(f"{urlsplit(url).hostname} answered {error.code}") from error
    except (OSError, http.client.HTTPException) as error:
        inner = getattr(error, "reason", None)
        cause = api.cause_of(inner if isinstance(inner, Exception) else error)
        raise UnansweredError(f"{urlsplit(url).hostname}: {cause}") from error


def _garbled(base: str) -> UnansweredError:
    return UnansweredError(f"{urlsplit(base).hostname} gave an answer that is not its API's")


def _names(names: list[str]) -> list[str]:
    return [label(name) for name in names[:MOST_NAMES]]


def _to_the_second(moment: datetime) -> str:
    """To the second, and the same from both services."""
    return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y-%m-%dT%H:%M:%SZ}"
