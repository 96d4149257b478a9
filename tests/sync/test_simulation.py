"""The short form of the simulation."""

import pytest

from tests.sync.simulation import simulate


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3, 4])
def test_three_computers_converge_and_lose_nothing_under_partitions_kills_restores_and_wrong_clocks(tmp_path, seed):
    done = simulate(seed, 300, tmp_path.resolve())

    assert all(done[what] for what in ("receipts", "travel", "killed", "restored", "skew", "items", "repairs")), done


@pytest.mark.slow
def test_they_converge_and_leave_no_project_closed_if_projects_are_deleted_in_chunks(tmp_path):
    assert simulate(5, 150, tmp_path.resolve())["chunks"]
