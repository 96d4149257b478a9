"""A TLS key and its certificate, as files. A device has one for its name, and a relay for its own two."""

import hashlib
import logging
import ssl
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes
from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal

logger = logging.getLogger(__name__)

ACCOUNT_KEY = "acme-account-key.pem"
LETS_ENCRYPT = "https://acme-v02.api.letsencrypt.org/directory"
LETS_ENCRYPT_STAGING = "https://acme-staging-v02.api.letsencrypt.org/directory"
RENEW_WITHIN = timedelta(days=30)
FIRST_RETRY, LONGEST_RETRY = timedelta(minutes=5), timedelta(hours=6)


@dataclass(frozen=True)
class Pair:
    certificate: Path
    key: Path

    @classmethod
    def in_folder(cls, folder: Path) -> "Pair":
        return cls(folder / "cert.pem", folder / "tls-key.pem")

    @classmethod
    def from_flags(cls, certificate: Path | None, key: Path | None) -> "Pair | None":
        """Return the checked pair that --tls-cert and --tls-key name, or None if neither is given."""
        if not (certificate or key):
            return None
        if not (certificate and key):
            raise Refusal("bad_request", "--tls-cert and --tls-key go together.", "Give both.")
        pair = cls(certificate, key)
        try:
            pair.context([])
        except OSError as error:
            is_no_pair = isinstance(error, ssl.SSLError)
            cause = "they are not a pair in PEM, or the key has a password" if is_no_pair else error.strerror
            message = f"Cannot use {certificate} and {key}: {cause}."
            raise Refusal("bad_request", message, "Check both files.") from error
        return pair

    def read(self) -> x509.Certificate | None:
        try:
            return x509.load_pem_x509_certificate(self.certificate.read_bytes())
        except (OSError, ValueError):
            return None

    def has_its_key(self) -> bool:
        try:
            self.context([])
        except OSError:
            return False
        return True

    def expires(self) -> datetime | None:
        found = self.read()
        return found.not_valid_after_utc if found else None

    def is_due(self) -> bool:
        """Return whether to renew. A certificate of less than 90 days is kept for two thirds of its life."""
        found = self.read()
        if found is None or not self.has_its_key():
            return True
        until = found.not_valid_after_utc
        return until - timezone.now() < min(RENEW_WITHIN, (until - found.not_valid_before_utc) / 3)

    def context(self, protocols: list[str]) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        context.options |= ssl.OP_NO_RENEGOTIATION
        context.set_alpn_protocols(protocols)
        context.load_cert_chain(self.certificate, self.key, password=b"")
        return context


class ReloadingContext:
    """The pair as a server presents it. A renewed certificate is taken up at the next connection."""

    def __init__(self, pair: Pair, protocols: list[str]) -> None:
        self._pair, self._protocols = pair, protocols
        self._context: ssl.SSLContext | None = None
        self._loaded: object = None

    def context(self) -> ssl.SSLContext | None:
        try:
            files = self._pair.certificate.stat(), self._pair.key.stat()
            stamp = [(file.st_ino, file.st_mtime_ns) for file in files]
            if stamp != self._loaded:
                self._loaded = stamp
                self._context = self._pair.context(self._protocols)
        except FileNotFoundError:
            pass  # There is none yet, or the one that is loaded goes on serving.
        except OSError:
            logger.exception("Cannot load %s.", self._pair.certificate)
        return self._context


def new_key() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def load_or_create_key(path: Path) -> ec.EllipticCurvePrivateKey:
    if not path.exists():
        private_files.write(path, new_key())
    key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ValueError(f"{path} is not an ECDSA key")
    return key


def fingerprint(key: PublicKeyTypes) -> str:
    """Return the key's SHA-256 in the form that Certificate Transparency services use."""
    info = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(info).hexdigest()


def pause_after(failures: int) -> timedelta:
    doubled: timedelta = FIRST_RETRY * 2 ** min(failures - 1, 10)
    return min(doubled, LONGEST_RETRY)
