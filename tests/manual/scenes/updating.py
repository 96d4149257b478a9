import sys
from contextlib import closing

from tests.safety.test_updates import Makers
from tests.support.github import GitHub


def prepare(desk):
    desk.run("flowstate projects create Atlas")
    hub = desk.computer.opened.enter_context(closing(GitHub(desk.programs / "github")))
    makers = Makers(desk.computer, hub, lists_a_key=False)
    makers.publish("4.0.0")
    desk.folder = makers.clone
    # With the tests' own Python, manage.py has no packages to install.
    (desk.programs / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (desk.programs / "python3").chmod(0o700)
