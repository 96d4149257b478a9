"""A credential store for tests: a JSON file in the temporary home, which other files can lock or cut off."""

import json
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import InitError, KeyringLocked

VARIABLES = {"PYTHON_KEYRING_BACKEND": "file_keyring.Keyring", "PYTHONPATH": str(Path(__file__).parent)}


class Keyring(KeyringBackend):
    priority = 1

    def _read(self):
        if (Path.home() / "locked").exists():
            raise KeyringLocked
        if (Path.home() / "out-of-reach").exists():
            raise InitError
        store = Path.home() / "keyring.json"
        return json.loads(store.read_text()) if store.exists() else {}

    def get_password(self, service, username):
        return self._read().get(f"{service}/{username}")

    def set_password(self, service, username, password):
        (Path.home() / "keyring.json").write_text(json.dumps({**self._read(), f"{service}/{username}": password}))
