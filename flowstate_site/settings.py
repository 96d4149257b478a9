"""Django's settings. Importing them reads the options and writes nothing."""

import hashlib
from pathlib import Path

from django.utils.module_loading import import_string

from flowstate_site import __version__
from flowstate_site.runtime import control, home, options, wire, zone


class _KeyOnFirstUse:
    """Made when something is first signed. Django's lazy() would make it at start, when django-q2 looks at it."""

    def __str__(self) -> str:
        return str(import_string("identity.credentials.signing_key")())


VERSION = __version__
DATA_FOLDER = home.data_folder()
INSTANCE = home.ensure_instance
PROFILE = home.profile()
BACKUP_FOLDER = home.absolute(options.BACKUP_DIR.get(), DATA_FOLDER) if options.BACKUP_DIR.get() else None
GITHUB_API = options.GITHUB_API.get()
PRESENCE_FOLDER = control.presence_folder()
SHARED_TOKEN = options.TOKEN.get()
MEANING_MODEL = options.MEANING_MODEL.get()
STALE_DAYS = options.STALE_DAYS.get()
ACTIVITY_DAYS = options.ACTIVITY_DAYS.get()
DESCRIBE_OPTIONS = options.describe
OFFER_OLDER_MEMORY = "flowstate_site.install.older.offer"
UPDATE_SWITCHES = "flowstate_site.upkeep_pages.switches"
NOTICES = "flowstate_site.notices.for_brief"

_PACKAGE = Path(__file__).resolve().parent

DEBUG = False
SECRET_KEY = _KeyOnFirstUse()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ROOT_URLCONF = "flowstate_site.urls.pages"

INSTALLED_APPS = [
    "flowstate_site",
    "review",
    "memory",
    "identity",
    "django_htmx",
    "django_q",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
]

MIDDLEWARE = [
    "flowstate_site.middleware.this_computer_only",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "identity.middleware.RefusalPage",
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": options.database_file(),
        "OPTIONS": {
            # A transaction takes the write lock at its start, so what it has checked stays true until it commits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 15,
            # FULL makes a receipt mean "on disk". WAL is switched on once, by memory.safekeeping.database.
            "init_command": "PRAGMA synchronous=FULL",
        },
    }
}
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
            ],
            "builtins": ["review.pages.tags"],
        },
    }
]
STATIC_URL = "/static/"

LOGIN_REDIRECT_URL = "review:inbox"
# Browsers share cookies between the ports of one host, so each database's listener needs names of its own.
_COOKIE_TAG = hashlib.sha256(bytes(options.database_file())).hexdigest()[:8]
SESSION_COOKIE_NAME = f"flowstate_local_{_COOKIE_TAG}"
CSRF_COOKIE_NAME = f"flowstate_local_csrf_{_COOKIE_TAG}"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_FAILURE_VIEW = "identity.views.stale_form"

DATA_UPLOAD_MAX_MEMORY_SIZE = wire.REQUEST_BYTES

USE_I18N = False
USE_TZ = True
TIME_ZONE = zone.of_this_computer()

# Only its schedules and task records are used. flowstate_site.runtime.jobs runs them.
Q_CLUSTER = {
    "name": "flowstate",
    "orm": "default",
    "catch_up": False,
    "timeout": 3000,
    "retry": 3600,
    "ack_failures": True,
    "save_limit": 5,
    "save_limit_per": "func",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "flowstate_site.runtime.logs.WithoutData"}},
    "handlers": {
        "file": {
            "class": "flowstate_site.runtime.logs.PrivateLog",
            "path": DATA_FOLDER / "logs" / "flowstate.log",
            "formatter": "plain",
        }
    },
    "root": {"handlers": ["file"], "level": "WARNING"},
    "loggers": {
        "flowstate_site": {"level": "INFO"},
        "identity": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
    },
}
