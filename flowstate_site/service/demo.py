"""A service of its own on a data folder of its own, which goes when it stops."""

import logging
import os
import sys
import tempfile
import webbrowser

from flowstate_site.lib import control, django_setup
from flowstate_site.service import startup


def run(*, open_browser: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="flowstate-demo-", ignore_cleanup_errors=True) as folder:
        for name in [name for name in os.environ if name.startswith("FLOWSTATE_")]:
            del os.environ[name]  # That covers --db too: nothing may lead back to the real memory.
        os.environ.update(
            FLOWSTATE_HOME=folder, FLOWSTATE_PORT="0", FLOWSTATE_REVIEW_PORT="0", FLOWSTATE_UPDATE_CHECK="0"
        )
        os.environ["FLOWSTATE_BACKUPS"] = "off"
        django_setup.set_up_django()

        # These modules can be imported only once Django is set up.
        from django.db import connection

        from identity import signin
        from memory.db import database
        from review import demo

        def announce(status: control.Message) -> None:
            link = status["pages"] + signin.make_link(for_terminal=True)  # There is nothing here to protect.
            connection.close()
            print(f"The demo is at {link}\nNothing that you do there touches your own memory. Ctrl+C throws it away.")
            sys.stdout.flush()
            if open_browser and sys.stdout.isatty():
                webbrowser.open(link)

        database.prepare()
        demo.fill()
        startup.run(automatic=False, on_ready=announce)
        logging.shutdown()
