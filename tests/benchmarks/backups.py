"""Time a backup, a restore and an erasure while an app writes: python -m tests.benchmarks.backups [--records N]"""

import argparse

from tests.benchmarks.importing import measure, write_beads
from tests.support.computer import temporary_computer


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with temporary_computer() as computer:
        write_beads(computer.home / "issues.jsonl", count)
        window = computer.window()
        for name in ("Atlas", "Borealis"):
            window.create_project(name)
        print(f"| {count:,} records | Time | Peak memory | An app's write meanwhile: median, longest |")
        print("|---|---|---|---|")
        computer.run("import", "issues.jsonl", "--project", "Atlas", timeout=None)
        measure(computer, "Filling it", None, "approve", "1")
        measure(computer, "`backup`", window, "backup")
        (backup,) = computer.folder.glob("backups/*.sqlite3")
        measure(computer, "`restore --force`", window, "restore", backup, "--force", "--yes")
        window.ok("manage_memory", action="delete", project="Atlas", record_type="decision", record_id=1)
        measure(computer, "`erase` of one record", window, "erase", "D1")
        print(f"The backup has {backup.stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
