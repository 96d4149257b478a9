"""Switching on search by meaning in a benchmark's home."""

import time

from tests.support import environment

USUAL = "all-MiniLM-L6-v2"


def add_argument(parser):
    parser.add_argument("--meaning", nargs="?", const=USUAL, metavar="MODEL", help="a name to download, or a folder")


def enable(computer, model):
    if model:
        computer.run("meaning", "enable", model, timeout=None, **environment.DOWNLOADS)


def wait_until_indexed(computer):
    while computer.sql("SELECT (SELECT count(*) FROM memory_record) > (SELECT count(*) FROM memory_vector)")[0][0]:
        time.sleep(0.5)
