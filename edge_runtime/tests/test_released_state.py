"""A monitor saved in state format 1 goes on where it stopped. The fixture is simulated; never remake it."""

import gzip
import json
from itertools import islice
from pathlib import Path

from bearing_data.simulator import Scenario, simulate
from bearing_edge.models.bundle import load_bundles
from bearing_edge.monitor import Monitor


def test_format_1_keeps_its_baseline_age_fault_and_alarm():
    scenario = Scenario(snapshots=200, samples=8192, channels=1)
    monitor = Monitor(scenario.machine(), load_bundles())
    monitor.load(json.loads(gzip.decompress(Path(__file__).with_name("monitor-format-1.json.gz").read_bytes())))
    verdict = monitor.update(next(islice(simulate(scenario), 190, None)))
    assert (verdict["snapshot"], verdict["age_s"]) == (190, 1900)
    assert (verdict["alarm"], verdict["fault"]) == ("danger", "outer_race")
    assert verdict["indicator"] > 5
