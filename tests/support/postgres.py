"""A PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support import environment
from tests.support.computer import PATIENCE, eventually

PASSWORD = "zqx-the-password"


def program(name):
    """Debian keeps the server's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return found[-1] if found else environment.program(name, "Install PostgreSQL.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class Postgres:
    """FlowState is the plain owner of its databases there, and no superuser."""

    def __init__(self, **settings):
        self.programs = program("initdb"), program("postgres")
        self.folder, self.port, self._names = (
            Path(tempfile.mkdtemp(prefix="flowstate-pg-")),
            free_port(),
            itertools.count(),
        )
        self.settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""} | settings
        self._as = {"cwd": self.folder, "env": {"LANG": "C.UTF-8"}}
        if os.name == "posix" and os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self._as["user"] = "nobody"
        flags = ["--username=admin", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        # Sorted as people would, which is what most servers do and SQLite does not.
        flags += ["--locale-provider=icu", "--icu-locale=en"]
        subprocess.run([self.programs[0], *flags, "data"], check=True, capture_output=True, **self._as)
        rules = "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (self.folder / "data/pg_hba.conf").write_text(rules)
        self.start()
        self.sql(f"CREATE ROLE flowstate LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        flags = [f"--{name}={value}" for name, value in self.settings.items()]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen([self.programs[1], "-D", "data", *flags], stderr=log, **self._as)
        eventually(self._answers, "PostgreSQL to start")

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(PATIENCE)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def new_database(self, like="", more=""):
        name = f"memory{next(self._names)}"
        self.sql(f"CREATE DATABASE {name} OWNER flowstate TEMPLATE {like.rpartition('/')[2] or 'template0'} {more}")
        return f"postgres://flowstate:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement):
        return sql(f"postgres://admin@127.0.0.1:{self.port}/postgres", statement)

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.sql("SELECT 1")
        except psycopg.OperationalError:
            return False


def sql(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description is not None else []
