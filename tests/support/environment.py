"""What a test's processes may know about the machine."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FLOWSTATE = [Path(sysconfig.get_path("scripts"), "flowstate.exe" if sys.platform == "win32" else "flowstate")]
IN_CI = bool(os.environ.get("CI"))
# The benchmarks and the stress run are not run by pytest, and they measure real processes.
COLD_START = bool(os.environ.get("TEST_COLD_START")) or "PYTEST_VERSION" not in os.environ
ENGINE = "TEST_ENGINE"
ON_POSTGRES = os.environ.get(ENGINE) == "postgres"
"""Then the tests that use the `store` run on a PostgreSQL server, and the others are left out."""

_NEEDED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "WINEUSERNAME")  # Without the last, Wine gives OpenSSL no seed.
_SYSTEM = {name: os.environ[name] for name in _NEEDED if name in os.environ}
_REGISTRY = {"PIP_INDEX_URL", "UV_DEFAULT_INDEX", "HTTPS_PROXY"}
_REGISTRY |= {"PIP_CERT", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"}
DOWNLOADS = {
    name: value for name, value in os.environ.items() if name.upper() in _REGISTRY or name.startswith("HF_HUB_")
}
"""What it takes to reach the package index and the model hub. Only the tests that download get it."""
_SERVICES = ("GITHUB_API", "RELAY_ACME_DIRECTORY", "RELAY_CERTSPOTTER", "RELAY_CRTSH")
EVERYWHERE = {"FLOWSTATE_UPDATE_CHECK": "0"} | {f"FLOWSTATE_{name}": "http://127.0.0.1:0" for name in _SERVICES}
EVERYWHERE["FLOWSTATE_CLAUDE_BIN"] = os.devnull
"""So that no test asks the checkout's origin, GitHub, a certificate authority, its logs or a model for anything."""

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals or permissions")


def isolated(home):
    return {
        **_SYSTEM,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "FLOWSTATE_HOME": str(home / ".flowstate"),
        **EVERYWHERE,
        "LANG": "C.UTF-8",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }


def program(name, how_to_get_it):
    """The path of a program that a test needs. Without it the test is skipped, except in CI, where it fails."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        (pytest.fail if IN_CI else pytest.skip)(f"`{name}` is not on PATH. {how_to_get_it}")
    return path


def copy_checkout(target):
    """The project as a clone has it. The compiled modules come along, which saves seconds at its first start."""
    shutil.copytree(ROOT, target, ignore=shutil.ignore_patterns(".*", "dist"), dirs_exist_ok=True)
    shutil.copy(ROOT / ".gitignore", target)
    shutil.copytree(ROOT / ".claude-plugin", target / ".claude-plugin", dirs_exist_ok=True)
    return target
