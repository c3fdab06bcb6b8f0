"""Scores the diagnosis on real and simulated bearings, and measures its cost. Needs BEARING_EDGE_DATA."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np
from timing import RESULTS, compare, report

from bearing_data.datasets.cwru_faults import DIAGNOSABLE, FAULTS
from bearing_data.recording import Recording, find_recordings, open_recording
from bearing_data.results import write_results
from bearing_data.simulator import Scenario, simulate
from bearing_edge.diagnosis.diagnoser import Diagnoser
from bearing_edge.diagnosis.finding import Finding
from bearing_edge.machine import FaultOrders, Machine
from bearing_edge.signal.spectrum import Spectrum
from bearing_edge.snapshot import Snapshot
from bearing_edge.verdict import Fault
from bearing_train.results import cells, markdown

DATA = Path(os.environ["BEARING_EDGE_DATA"])
OUTCOMES = ("right", "wrong", "impacts only", "nothing")
GEOMETRIES = [
    FaultOrders(3.083, 4.917, 2.067, 0.385),
    FaultOrders(5.611, 7.389, 3.589, 0.432),
    FaultOrders(7.093, 8.907, 4.201, 0.443),
]
# rpm, rate, samples, snapshots
SENSORS = [(590, 12_800, 25_600, 4), (1480, 20_480, 20_480, 6), (1797, 25_600, 2560, 20), (2960, 6400, 6400, 6)]


def diagnose(snapshots: Iterable[Snapshot], machine: Machine, tachometer: bool = False) -> list[Finding]:
    diagnoser, spectrum, found = Diagnoser(machine), None, []
    for snapshot in snapshots:
        spectrum = spectrum or Spectrum(*snapshot.samples_g.shape, snapshot.rate_hz)
        spectrum.fill(snapshot.samples_g)
        found.append(diagnoser.update(spectrum, snapshot.rpm * tachometer, snapshot.time_s))
    return found


def outcome(found: list[Finding], truth: Fault | None) -> str:
    """A wrong name at any moment makes the whole record wrong."""
    if any(finding.fault not in (None, truth) for finding in found):
        return "wrong"
    return "right" if found[-1].fault else "impacts only" if found[-1].impacts else "nothing"


def pieces(whole: Snapshot, seconds: float, most: int) -> list[Snapshot]:
    length = round(seconds * whole.rate_hz)
    starts = range(0, whole.samples_g.shape[1] - length, length)[:most]
    return [replace(whole, samples_g=whole.samples_g[:, at : at + length], time_s=10.0 * at / length) for at in starts]


def cwru() -> dict[str, dict[str, float]]:
    counts: dict[str, Counter[str]] = {}
    for record, truth in FAULTS.items():
        recording = open_recording(DATA / "cwru" / f"{record}.mat")
        (whole,), machine = recording, recording.machine
        trials = {
            "whole records": diagnose([whole], machine, tachometer=True),
            "told a nominal 1800 rpm": diagnose([whole], replace(machine, rpm=1800.0)),
            "in snapshots of 1 s": diagnose(pieces(whole, 1.0, 10), machine),
            "in 20 snapshots of 0.1 s": diagnose(pieces(whole, 0.1, 20), machine),
            "with no machine file": diagnose([whole], Machine()),
        }
        for name, found in trials.items():
            grade = "44 diagnosable" if record in DIAGNOSABLE else "16 others"
            counts.setdefault(f"{grade}, {name}", Counter())[outcome(found, truth)] += 1
    return {
        row: {name: counts[row][name] for name in OUTCOMES} for row in sorted(counts, key=lambda row: row[0] != "4")
    }


def title(recording: Recording) -> str:
    return f"{str(recording.dataset).upper()} {recording.name}"


def runs_to_failure() -> dict[str, dict[str, float]]:
    """The first snapshot with impacts, with the machine file and without; no figure where there is none."""
    rows = {}
    for recording in sorted(find_recordings([DATA / "xjtu-sy", DATA / "phm2012"]), key=title):
        snapshots = list(recording)
        rows[title(recording)] = row = {"snapshots": float(len(snapshots))}
        for column, machine in (("first impacts", recording.machine), ("with no machine file", Machine())):
            flags = [finding.impacts for finding in diagnose(snapshots, machine, tachometer=bool(machine.rpm))]
            row.update({column: flags.index(True)} if any(flags) else {})
    return rows


def simulated() -> dict[str, dict[str, float]]:
    """Damage from the start that doubles the RMS, under a nameplate speed that is 2% high."""
    rows: dict[str, dict[str, float]] = {}
    faults: list[Fault | None] = ["outer_race", "inner_race", "ball", "cage", None]
    for fault in faults:
        counts: Counter[str] = Counter()
        for seed, (bearing, (rpm, rate_hz, samples, count)) in enumerate(product(GEOMETRIES, SENSORS)):
            scenario = Scenario(seed, 1000, rate_hz=rate_hz, samples=samples, rpm=rpm, bearing=bearing, fault=fault)
            snapshots = islice(simulate(replace(scenario, onset=0, failure_gain=16)), count)
            counts[outcome(diagnose(snapshots, Machine(rpm=1.02 * rpm, bearing=bearing)), fault)] += 1
        rows[(fault or "healthy").replace("_", " ")] = {name: counts[name] for name in OUTCOMES}
    return rows


def cost() -> dict[str, float]:
    recording = open_recording(DATA / "phm2012" / "Learning_set" / "Bearing1_1")
    snapshots = list(recording)
    spectrum = Spectrum(*snapshots[0].samples_g.shape, snapshots[0].rate_hz)
    centered = [each.samples_g - each.samples_g.mean(axis=1, keepdims=True, dtype=np.float32) for each in snapshots]

    def run(interval_s: float, count: int) -> None:
        diagnoser = Diagnoser(recording.machine)
        for number, spectrum.centered in enumerate(centered[:count]):
            diagnoser.update(spectrum, 0.0, number * interval_s)

    spent_s = compare({"close": lambda: run(10, len(centered)), "apart": lambda: run(60, 200)}, rounds=5)
    return {
        "µs a 2 x 2560 snapshot, 10 s apart, over a whole life": 1e6 * spent_s["close"] / len(centered),
        "µs a 2 x 2560 snapshot, 60 s apart": 1e6 * spent_s["apart"] / 200,
    }


if __name__ == "__main__":
    tables = {"CWRU": cwru(), "Run to failure": runs_to_failure(), "Simulated fault": simulated()}
    metrics = {key: value for table, rows in tables.items() for key, value in cells(table, rows).items()}
    write_results(RESULTS / "diagnosis.json", "python benchmarks/diagnosis.py", metrics)
    print(*(markdown(metrics, table) for table in tables), sep="\n\n", end="\n\n")
    report("diagnosis", cost())
