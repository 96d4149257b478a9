"""Django's settings. Importing them reads the options and writes nothing."""

import hashlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path

from django.utils.module_loading import import_string

from flowstate_site import __version__
from flowstate_site.lib import control, digests, home, jsonrpc, options, time_zone
from memory.db import connection_settings


class _KeyOnFirstUse:
    """A key that is made when something is first signed. With lazy(), django-q2's look at it would make it."""

    def __str__(self) -> str:
        return str(import_string("identity.credentials.signing_key")())

    # `check --deploy` examines the key as if it were a string.
    def __iter__(self) -> Iterator[str]:
        return iter(str(self))

    def __len__(self) -> int:
        return len(str(self))

    def __bool__(self) -> bool:
        return True

    def startswith(self, prefix: str) -> bool:
        return str(self).startswith(prefix)


VERSION = __version__
DATA_FOLDER = home.data_folder()
PROFILE = home.profile()
BACKUP_FOLDER = home.absolute(options.BACKUP_DIR.get(), DATA_FOLDER) if options.BACKUP_DIR.get() else None
RELAY_FOLDER = options.relay_folder()
RELAY_OVERRIDES = options.relay_overrides()
GITHUB_API = options.GITHUB_API.get()
PRESENCE_FOLDER = control.presence_folder()
HOST_TAG = digests.short_name(os.fsencode(f"{socket.gethostname()} {PRESENCE_FOLDER}"))
"""This tells the processes that share the presence folder from other users of one PostgreSQL database."""
SHARED_TOKEN = options.TOKEN.get()
MEANING_MODEL = options.MEANING_MODEL.get()
STALE_DAYS = options.STALE_DAYS.get()
ACTIVITY_DAYS = options.ACTIVITY_DAYS.get()

_PACKAGE = Path(__file__).resolve().parent

DEBUG = False
SECRET_KEY = _KeyOnFirstUse()
ALLOWED_HOSTS = ["*"]  # Each listener has its own, which the first middleware checks.
ROOT_URLCONF = "flowstate_site.urls.pages"

INSTALLED_APPS = [
    "flowstate_site",
    "flowstate_site.reference",
    "flowstate_site.bundle",
    "flowstate_site.service",
    "flowstate_site.kickoff",
    "flowstate_site.updates",
    "flowstate_site.setup",
    "relay",
    "review.imports",
    "review",
    "memory",
    "identity",
    "django_htmx",
    "oauth2_provider",
    "django_q",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
]

MIDDLEWARE = [
    "flowstate_site.middleware.own_host_only",
    "flowstate_site.middleware.straight_to_mcp",
    "flowstate_site.middleware.cookies_of_the_listener",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "flowstate_site.middleware.pages_for_the_passphrase",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "identity.middleware.RefusalPage",
    "flowstate_site.error_pages.TryAgainPage",
]

DATABASES = {"default": connection_settings.for_django(options.database(), HOST_TAG)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the checkout's top-level folder inside this package.
        "DIRS": [_PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "review.pages.frame.context",
                "relay.phone.owner_page.context",
                "review.pages.backups.context",
                "flowstate_site.updates.pages.context",
                "flowstate_site.setup.pages.context",
            ],
            "builtins": ["review.pages.tags", "review.pages.commands"],
        },
    }
]
STATIC_URL = "/static/"

LOGIN_REDIRECT_URL = "review:inbox"
# Browsers share cookies between the ports of one host, so each database's listener needs names of its own.
_COOKIE_TAG = hashlib.sha256(os.fsencode(options.database_name())).hexdigest()[:8]
SESSION_COOKIE_NAME = f"flowstate_local_{_COOKIE_TAG}"
CSRF_COOKIE_NAME = f"flowstate_local_csrf_{_COOKIE_TAG}"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_FAILURE_VIEW = "flowstate_site.error_pages.stale_form"

# These settings are for the public listener. The middleware takes them off again for the others.
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 365 * 24 * 3600, True, True
SILENCED_SYSTEM_CHECKS = [
    "security.W008",  # SECURE_SSL_REDIRECT would hold on loopback too. The middleware redirects on the public listener.
    "oauth2_provider.W008",  # A desktop app takes its code over http, which is allowed for loopback only.
]

PASSWORD_HASHERS = ["identity.hashers.Passphrase", "identity.hashers.RandomSecret"]
REDIRECT_HOSTS = [
    "claude.ai",
    "claude.com",
    "chatgpt.com",
    "cursor.com",
    "www.cursor.com",
    *options.REDIRECT_HOSTS.get(),
]
EDITOR_SCHEMES = ["vscode", "vscode-insiders", "vscodium", "cursor", "windsurf"]
METADATA_HOSTS = [
    *("claude.ai", "claude.com", "chatgpt.com", "cursor.com"),
    *("vscode.dev", "insiders.vscode.dev", "opencode.ai", "zed.dev"),
    *options.METADATA_HOSTS.get(),
]
METADATA_DOCUMENTS = ["https://github.com/copilot/cli/client-metadata.json"]
"""These are listed singly, because anyone can publish at their host."""
OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "relay.oauth.validator.Validator",
    "SCOPES": {"flowstate:read": "Read", "flowstate:write": "Write", "offline_access": "Stay signed in"},
    "DEFAULT_SCOPES": ["flowstate:read", "flowstate:write"],
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 300,
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ACCESS_TOKEN_GENERATOR": "relay.oauth.tokens.new_access_token",
    "REFRESH_TOKEN_GENERATOR": "relay.oauth.tokens.new_refresh_token",
    "CLIENT_SECRET_HASHER": "pbkdf2_random",
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", *EDITOR_SCHEMES],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "CIMD_ENABLED": True,
    "CIMD_METADATA_FETCHER": "relay.oauth.documents.Fetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["relay.oauth.documents.ListedOnly"],
    "CIMD_FAILURE_BACKOFF_SECONDS": 1,  # The owner may be waiting to try again, and strangers have a rate limit.
    **{
        f"COMPLIANT_BCP_RFC9700_{name}": True
        for name in (
            *("IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD", "PKCE_REQUIRED", "ACCESS_TOKEN_TRANSPORT"),
            *("AUTHZ_RESPONSE_ISS", "TOKEN_STORAGE", "REFRESH_TOKEN", "REDIRECT_URI_MATCHING"),
        )
    },
}

DATA_UPLOAD_MAX_MEMORY_SIZE = jsonrpc.REQUEST_BYTES

USE_I18N = False
USE_TZ = True
TIME_ZONE = time_zone.of_this_computer()

# flowstate_site.service.jobs runs its schedules, unless an operator starts its own cluster.
Q_CLUSTER = {
    "name": "flowstate",
    "orm": "default",
    "workers": 1,
    "catch_up": False,
    "timeout": 3000,
    "retry": 3600,
    "ack_failures": True,
    "save_limit": 10,
    "save_limit_per": "group",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "flowstate_site.lib.logs.WithoutData"}},
    "handlers": {
        "file": {
            "class": "flowstate_site.lib.logs.PrivateLog",
            "path": DATA_FOLDER / "logs" / "flowstate.log",
            "formatter": "plain",
        }
    },
    "root": {"handlers": ["file"], "level": "WARNING"},
    "loggers": {
        "flowstate_site": {"level": "INFO"},
        "identity": {"level": "INFO"},
        "relay": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
    },
}
