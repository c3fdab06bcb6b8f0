from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy import signal

from bearing_data.simulator import Scenario, simulate
from bearing_data.simulator.degradation import Shape, damage


def test_a_seed_gives_one_run():
    scenario = Scenario(snapshots=5, knocks=0.5)
    first, again, other = ([each.samples_g for each in simulate(replace(scenario, seed=seed))] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("shape", get_args(Shape))
def test_damage_runs_from_none_to_failure(shape):
    assert damage(shape, np.array([0.0, 1.0]), np.random.default_rng(0)) == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize(("fault", "order"), [("outer_race", 3.585), ("inner_race", 5.415), ("ball", 4.714)])
def test_impacts_come_at_the_fault_frequency(fault, order):
    *_, last = simulate(Scenario(fault=fault, snapshots=2, samples=25_600, rpm=1800))
    hertz, power = signal.periodogram(np.abs(signal.hilbert(last.samples_g[0])), 25_600)
    assert hertz[60 + power[60:200].argmax()] == pytest.approx(30 * order, rel=0.01)
    assert last.samples_g[0].std() == pytest.approx(12 * 0.3, rel=0.15)
