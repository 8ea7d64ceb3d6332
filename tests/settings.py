"""The real settings, with a throwaway data folder. DATABASE_URL is honoured; tests start a Redis of their own."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

folder = Path(tempfile.mkdtemp(prefix="ordersite-tests-"))
atexit.register(shutil.rmtree, folder, ignore_errors=True)
for name in [name for name in os.environ if name.startswith("ORDERSITE_")]:
    del os.environ[name]
os.environ.update(ORDERSITE_DATA_DIR=str(folder), ORDERSITE_TIME_ZONE="Europe/Berlin")
os.environ.pop("REDIS_URL", None)
# The tests run in several processes, whose pools of threads would only get in each other's way.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from ordersite.settings import *  # noqa: E402, F403
from ordersite.settings import DATABASE_URL, DATABASES  # noqa: E402

if not DATABASE_URL:
    # A file rather than memory, so that threads and child processes share it as they would in use.
    DATABASES["default"]["TEST"] = {"NAME": str(folder / "ordersite.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
