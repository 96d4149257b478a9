"""Settings for the test run. They first cut it off from the real home, environment and credential store."""

import atexit
import gc
import os
import shutil
import signal
import tempfile
from pathlib import Path

from tests.support import environment

gc.set_threshold(20_000)  # As the product does when it starts.

# A run started with `&` ignores Ctrl-C, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SCRATCH = Path(tempfile.mkdtemp(prefix="flowstate-tests-")).resolve()
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

URL, POSTGRES = {}, None
if environment.ON_POSTGRES:
    from tests.support.postgres import Postgres

    atexit.register((POSTGRES := Postgres(fsync="off")).close)
    URL["FLOWSTATE_DATABASE_URL"] = POSTGRES.new_database()

_pytest = {
    name: value for name, value in os.environ.items() if name.startswith(("PYTEST", "DJANGO_SETTINGS", "TEST_COLD"))
}
os.environ.clear()
os.environ.update(environment.isolated(SCRATCH), **_pytest, **URL)
os.environ[environment.ENGINE] = "postgres" if URL else "sqlite"  # For the processes that share the tests out.

from flowstate_site.settings import *  # noqa: E402, F403
