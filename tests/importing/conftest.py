import pytest

from tests.support.imports import approve_imports, command


@pytest.fixture
def bring(claude, tmp_path):
    """Saves the files, imports them into Atlas and approves that. A single file is named alone."""
    folders = (tmp_path / f"files {number}" for number in range(1000))

    def run(files, *flags, project="Atlas", approve=True):
        folder = next(folders)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        said = command("import", folder / name if len(files) == 1 else folder, "--project", project, *flags)
        if approve:
            approve_imports()
        return said

    return run
