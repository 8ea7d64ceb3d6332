"""One set of settings for both sizes. docs/operating.md lists the environment variables."""

import secrets
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import environ
import tzlocal
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir

from intake import limits
from ordersite.data_folder import remembered

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# The installation. The demo keeps to a folder of its own and never sees the real servers.

DEMO = env.bool("ORDERSITE_DEMO", default=False)
DATA_DIR = Path(env.str("ORDERSITE_DATA_DIR", default="") or user_data_dir("ordersite", appauthor=False))
DATA_DIR = DATA_DIR.expanduser().resolve() / ("demo" if DEMO else "")
UPLOADS_DIR = DATA_DIR / "uploads"
INBOX_DIR = Path(("" if DEMO else env.str("ORDERSITE_INBOX_DIR", default="")) or DATA_DIR / "inbox").expanduser()
DATABASE_URL = "" if DEMO else env.str("DATABASE_URL", default="")
REDIS_URL = "" if DEMO else env.str("REDIS_URL", default="")
SITE_URL = "" if DEMO else env.str("ORDERSITE_URL", default="").rstrip("/")

SECRET_KEY = env.str("ORDERSITE_SECRET_KEY", default="") or remembered(
    DATA_DIR, "secret-key", lambda: secrets.token_urlsafe(50)
)

_chosen_zone = env.str("ORDERSITE_TIME_ZONE", default="")
if _chosen_zone and _chosen_zone not in available_timezones():
    raise ImproperlyConfigured(f"ORDERSITE_TIME_ZONE is {_chosen_zone!r}. Use a name such as Europe/Berlin or UTC.")
_first_zone = remembered(DATA_DIR, "time-zone", lambda: _chosen_zone or tzlocal.get_localzone_name() or "UTC")
TIME_ZONE = _chosen_zone or _first_zone
USE_TZ = True
USE_I18N = False

if DATABASE_URL:
    if urlsplit(DATABASE_URL).scheme not in ("postgres", "postgresql"):
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/database.")
    DATABASES = {"default": env.db_url_config(DATABASE_URL) | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "ordersite.sqlite3",
            "CONN_MAX_AGE": 60,
            # Readers never wait for a writer, and writers queue up instead of failing part-way.
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30},
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The application

INSTALLED_APPS = [
    "operations",
    "queueing.orders",
    "queueing.tickets",
    "queueing.leads",
    "queueing.engine",
    "recommender",
    "triage",
    "scoring.builder",
    "scoring.registry",
    "intake",
    "background",
    "accounts",
    "accounts.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "accounts.admin_site.SignInLimitsConfig",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework_api_key",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "accounts.access.RoleMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "ordersite.urls"
WSGI_APPLICATION = "ordersite.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "operations.context.site",
            ]
        },
    }
]
STATIC_URL = "static/"
STATICFILES_DIRS = [ASSETS / "static"]
# There are few enough files to serve them where they lie, which spares every installation a build step.
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_MEGABYTES * limits.MEGABYTE
# A mapping's form has a field for every column of a file.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    # Here ?format=csv asks a list for all of its rows, and errors stay JSON.
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Ordersite API",
    "DESCRIPTION": "Send the header `Authorization: Bearer KEY`. A time with no offset is in the site's zone.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
}

# Access

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ORDERSITE_ALLOWED_HOSTS", default=[])]
if SITE_URL:
    _site = urlsplit(SITE_URL)
    if _site.scheme not in ("http", "https") or not _site.hostname or _site.path:
        raise ImproperlyConfigured("ORDERSITE_URL must look like https://orders.example.com, with no path.")
    ALLOWED_HOSTS.append(_site.hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https:"):
    # A proxy holds the certificate, and says how each request reached it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = urlsplit(SITE_URL).netloc, ["^health/$"]
    # Browsers' preload lists ask for a year, so with half of one no name is committed for good.
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies ignore ports, so a demo on the same machine would otherwise sign people out of the real site.
SESSION_COOKIE_NAME = "ordersite_demo_session" if DEMO else "ordersite_session"
CSRF_COOKIE_NAME = "ordersite_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Background work. The database remembers every run, so a lost message costs only a short wait.

CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_timeout": 5, "socket_connect_timeout": 5, "max_retries": 0} if REDIS_URL else {"polling_interval": 0.05}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE = {"tick": {"task": "background.tasks.tick", "schedule": 5, "options": {"expires": 10}}}

# Email is off until a server is named.

EMAIL_URL = "" if DEMO else env.str("EMAIL_URL", default="")
if EMAIL_URL:
    if urlsplit(EMAIL_URL).scheme not in ("smtp", "smtp+tls", "smtp+ssl"):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://user:password@host:587.")
    vars().update({key: value for key, value in env.email_url_config(EMAIL_URL).items() if value})
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = (
    env.str("ORDERSITE_EMAIL_FROM", default="") or f"ordersite@{urlsplit(SITE_URL).hostname or 'localhost'}"
)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "background": {"level": "INFO"},
        "waitress.queue": {"level": "ERROR"},
    },
}
