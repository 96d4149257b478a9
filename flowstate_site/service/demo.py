"""A service of its own on a data folder of its own, which goes when it stops."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from flowstate_site.lib import config, control, django_setup, home
from flowstate_site.service import startup

USERS_OWN = ("FLOWSTATE_", "GIT_", "CLAUDE_", "CODEX_", "GEMINI_", "XDG_")
"""Variables that begin so could lead back to the real memory, or to the user's repositories and chats."""


def run(*, open_browser: bool) -> None:
    users_environment = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="flowstate-demo-", ignore_cleanup_errors=True) as folder:
        own_home = Path(folder, "home")
        for name in [name for name in os.environ if name.startswith(USERS_OWN)]:
            del os.environ[name]
        os.environ.update(HOME=str(own_home), USERPROFILE=str(own_home), FLOWSTATE_HOME=folder)
        os.environ.update(FLOWSTATE_PORT="0", FLOWSTATE_REVIEW_PORT="0", FLOWSTATE_UPDATE_CHECK="0")
        os.environ["FLOWSTATE_BACKUPS"] = "off"
        django_setup.set_up_django()

        # These modules can be imported only once Django is set up.
        from django.db import connection

        from identity import signin
        from memory.backups import routine
        from memory.db import backup_files, database
        from memory.guards import published
        from review import demo

        def announce(status: control.Message) -> None:
            link = status["pages"] + signin.make_link(for_terminal=True)  # There is nothing here to protect.
            connection.close()
            print(f"The demo is at {link}\nNothing that you do there touches your own memory. Ctrl+C throws it away.")
            sys.stdout.flush()
            if open_browser and sys.stdout.isatty():
                subprocess.Popen(
                    [sys.executable, "-m", "webbrowser", link], env=users_environment, stdout=subprocess.DEVNULL
                )

        (Path(folder) / home.DEMO_MARK).touch()
        config.save(published.HOOKED_APPS, ["claude-code"])  # As made up as the calls that its guards have stopped.
        database.prepare()
        demo.fill()
        routine.back_up(backup_files.MANUAL)  # It comes first, so that restoring it would lose something.
        demo.fill_from_checkout(own_home / "trailhead")
        startup.run(automatic=False, on_ready=announce)
        logging.shutdown()
