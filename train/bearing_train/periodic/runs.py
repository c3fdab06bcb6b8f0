"""A run to failure as the network sees it, built with the device's own code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.periodic import KURTOSIS, Onset, Window, compress
from bearing_edge.snapshot import Floats
from bearing_train.periodic.settings import Preset

Fractions = NDArray[np.float64]


@dataclass(frozen=True)
class Run:
    name: str
    numbers: NDArray[np.intp]
    """Each snapshot's place in the recording, from 0. Those of a stop or a sensor fault are left out."""
    age_s: NDArray[np.float64]
    table1: Floats
    """(snapshots, 27) of the first channel."""
    pictures: Floats
    """(snapshots, pixels), with no pixels unless they stand in for Table 1."""

    def __getitem__(self, part: slice) -> "Run":
        return Run(self.name, self.numbers[part], self.age_s[part], self.table1[part], self.pictures[part])

    def onset(self, baseline_snapshots: int) -> int | None:
        """None if there is none before the last snapshot."""
        onset = Onset(baseline_snapshots)
        for index, kurtosis in enumerate(self.table1[:, KURTOSIS].tolist()):
            onset.update(kurtosis, self.age_s[index])
            if onset.age_s is not None:
                return index if onset.age_s < self.age_s[-1] else None
        return None


@dataclass(frozen=True, eq=False)
class Stretch:
    """A run from its onset to its failure."""

    run: Run
    onset: int
    interval_s: float
    preset: Preset

    @cached_property
    def windows(self) -> Floats:
        """(snapshots, steps, features + 1) for the whole run; before the onset the clock stands at zero."""
        window, windows = Window(self.preset.network.window, self.preset.pool, self.interval_s), []
        rows = self.run.pictures if self.run.pictures.size else compress(self.run.table1)
        for row, since_onset_s in zip(rows, self.since_onset_s.tolist(), strict=True):
            window.push(row, since_onset_s)
            windows.append(window.inputs())
        return np.stack(windows)

    @property
    def since_onset_s(self) -> NDArray[np.float64]:
        return np.maximum(self.run.age_s - self.run.age_s[self.onset], 0)

    @property
    def inputs(self) -> Floats:
        return self.windows[self.onset :]

    @property
    def elapsed_s(self) -> NDArray[np.float64]:
        return self.since_onset_s[self.onset :]

    @property
    def fraction_left(self) -> Fractions:
        return 1 - self.elapsed_s / self.elapsed_s[-1]

    def starts(self) -> list["Stretch"]:
        """This one, and the same bearing as if the monitor had been started later.

        The 3σ rule may fire hours or seconds before a failure, by the luck of its baseline. A few runs show too
        little of that range, but every later start has a baseline and an onset of its own.
        """
        count = self.preset.starts
        later = (self.run[len(self.run.age_s) * step // count :] for step in range(1, count))
        onsets = ((run, run.onset(self.preset.baseline_snapshots)) for run in later)
        return [self, *(Stretch(run, at, self.interval_s, self.preset) for run, at in onsets if at is not None)]

    @cached_property
    def examples(self) -> tuple[Floats, Fractions]:
        """Windows from all the starts, and the fraction left at each of their steps."""
        lags = self.preset.pool * np.arange(self.preset.network.window)[::-1]
        inputs, targets = [], []
        for each in self.starts():
            # Drawing by the root of the length lies between counting every snapshot alike and every stretch alike.
            length = len(each.inputs)
            count = length if self.preset.starts == 1 else round(10 * math.sqrt(length))
            rows = np.linspace(0, length - 1, count).round().astype(np.intp)
            inputs.append(each.inputs[rows])
            targets.append(each.fraction_left[(rows[:, None] - lags).clip(0)])
        return np.concatenate(inputs), np.concatenate(targets)


def stretches(runs: Sequence[Run], preset: Preset) -> list[Stretch]:
    """The clock of all the runs counts in the first one's usual interval between snapshots."""
    interval_s, found = float(np.median(np.diff(runs[0].age_s))), []
    for run in runs:
        onset = run.onset(preset.baseline_snapshots)
        if onset is None:
            raise BearingEdgeError(
                f"{run.name} has no onset: in its {len(run.age_s)} snapshots the kurtosis never stays outside the 3σ "
                f"band of the first {preset.baseline_snapshots}. Leave it out, or --set another baseline_snapshots."
            )
        found.append(Stretch(run, onset, interval_s, preset))
    return found
