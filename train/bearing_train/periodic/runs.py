"""A run to failure as the network sees it, built with the device's own code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.periodic import KURTOSIS, Onset, Window, compress
from bearing_edge.snapshot import Floats
from bearing_train.periodic.settings import Preset


@dataclass(frozen=True)
class Run:
    name: str
    numbers: NDArray[np.intp]
    """Each snapshot's place in the recording, from 0. Those of a stop or a sensor fault are left out."""
    age_s: NDArray[np.float64]
    table1: Floats
    """(snapshots, 27) of the first channel."""
    pictures: Floats | None = None
    """(snapshots, pixels), where they stand in for Table 1."""

    def onset(self, baseline_snapshots: int) -> int | None:
        onset = Onset(baseline_snapshots)
        for index, (kurtosis, age_s) in enumerate(zip(self.table1[:, KURTOSIS].tolist(), self.age_s, strict=True)):
            onset.update(kurtosis, age_s)
            if onset.age_s is not None:
                return index
        return None


@dataclass(frozen=True)
class Stretch:
    """A run from its onset to its failure."""

    run: Run
    onset: int
    interval_s: float
    windows: Floats
    """(snapshots, steps, features + 1) for the whole run; before the onset the clock stands at zero."""

    @property
    def inputs(self) -> Floats:
        return self.windows[self.onset :]

    @property
    def elapsed_s(self) -> NDArray[np.float64]:
        return self.run.age_s[self.onset :] - self.run.age_s[self.onset]

    @property
    def fraction_left(self) -> NDArray[np.float64]:
        return 1 - self.elapsed_s / self.elapsed_s[-1]


def stretches(runs: Sequence[Run], preset: Preset) -> list[Stretch]:
    """The clock of all the runs counts in the first one's usual interval between snapshots."""
    interval_s = float(np.median(np.diff(runs[0].age_s)))
    return [stretch(run, preset, interval_s) for run in runs]


def stretch(run: Run, preset: Preset, interval_s: float) -> Stretch:
    onset = run.onset(preset.baseline_snapshots)
    if onset is None or run.age_s[onset] == run.age_s[-1]:
        raise BearingEdgeError(
            f"{run.name} has no onset: in its {len(run.age_s)} snapshots the kurtosis never stays outside the 3σ band "
            f"of the first {preset.baseline_snapshots}. Give runs to failure, or change baseline_snapshots with --set."
        )
    window, windows = Window(preset.network.window, preset.pool, interval_s), []
    rows = compress(run.table1) if run.pictures is None else run.pictures
    for row, since_onset_s in zip(rows, np.maximum(run.age_s - run.age_s[onset], 0), strict=True):
        window.push(row, since_onset_s)
        windows.append(window.inputs())
    return Stretch(run, onset, interval_s, np.stack(windows))
