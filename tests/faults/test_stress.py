"""The short form of `python -m tests.stress`."""

import re
import sys

import pytest

from tests.stress import faults
from tests.support import environment


@pytest.mark.slow
def test_records_chats_guards_and_sync_hold_through_kills_a_locked_database_and_a_full_disk(computer):
    if not faults.can_have_a_disk():
        (pytest.fail if environment.IN_CI else pytest.skip)("It needs Linux, and `unshare --mount` to be allowed.")
    stress = [sys.executable, "-m", "tests.stress", "--minutes", "0", "--windows", "6"]

    said = computer.run(command=stress, cwd=environment.ROOT, timeout=900).stdout

    assert "Every promise held" in said
    for sign_of_a_fault in ("window died", "flowstate_unavailable", "tool_failed"):
        assert sign_of_a_fault in said
    for sign_of_work in (r"Sync: [1-9]", r"secrets\. [1-9]", "stopped [1-9]", "[:,] changes [1-9]"):
        assert re.search(sign_of_work, said), said
