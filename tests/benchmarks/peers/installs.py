"""The peers, fetched from their registries into one folder. What is already there is used again."""

import os
import shutil
import subprocess
import sys

from tests.support import environment

NEEDS_PYTHON = (
    "The peers need a Python 3.12 whose sqlite3 can load extensions. "
    "Name one with --python, or put micromamba on PATH to fetch conda-forge's."
)
SUITS = "import sqlite3, sys; assert sys.version_info >= (3, 12); sqlite3.Connection.enable_load_extension"
FOR_NPM = {
    name: value for name, value in os.environ.items() if name.upper() in ("NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY")
}


class Installs:
    def __init__(self, folder, home, python=None):
        self.folder, self._given_python = folder.resolve(), python
        self._environment = environment.isolated(home) | environment.DOWNLOADS | FOR_NPM

    def from_npm(self, package, version):
        """The folder of the package's commands."""

        def install(target):
            npm = shutil.which("npm") or sys.exit("The official server needs node and npm on PATH.")
            quietly = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
            self._run(npm, "install", "--prefix", target, *quietly, f"{package}@{version}")

        return self._once(f"{package.rpartition('/')[2]}-{version}", install) / "node_modules" / ".bin"

    def from_pypi(self, package, version, *more):
        """The folder of the commands of an environment that holds the package."""

        def install(target):
            self._run(self._python(), "-m", "venv", target)
            self._run(target / "bin" / "python", "-m", "pip", "install", f"{package}=={version}", *more)

        return self._once(f"{package}-{version}", install) / "bin"

    def from_hub(self, python, repository, *files):
        """The folder of a model's files. `python` is one that has the hub's client."""

        def download(target):
            fetch = "import sys, huggingface_hub as hub; hub.hf_hub_download(*sys.argv[1:3], local_dir=sys.argv[3])"
            for file in files:
                self._run(python, "-c", fetch, repository, file, target)

        return self._once(repository.replace("/", "-"), download)

    def _python(self):
        def create(target):
            micromamba = shutil.which("micromamba") or sys.exit(NEEDS_PYTHON)
            self._run(micromamba, "create", "--yes", "--prefix", target, "--channel", "conda-forge", "python=3.12")

        python = shutil.which(self._given_python or self._once("python-3.12", create) / "bin" / "python")
        if not python or subprocess.run([python, "-c", SUITS], env=self._environment, capture_output=True).returncode:
            sys.exit(NEEDS_PYTHON)
        return python

    def _once(self, name, install):
        target, finished = self.folder / name, self.folder / f"{name}.finished"
        if not (finished.exists() and target.exists()):
            print(f"Installing {name}.", file=sys.stderr)
            finished.unlink(missing_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            install(target)
            finished.touch()
        return target

    def _run(self, *command):
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"`{' '.join(map(str, command))}` failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
