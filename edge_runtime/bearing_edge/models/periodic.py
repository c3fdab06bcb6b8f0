"""The device side of `periodic`: the onset, the network's window and the interval. Training uses the same parts."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearing_edge.models.bundle import Bundle
from bearing_edge.signal.table1 import NAMES, Table1
from bearing_edge.snapshot import Floats, Snapshot

KURTOSIS, SKEWNESS = NAMES.index("kurtosis"), NAMES.index("skewness")


@dataclass
class Onset:
    """The 3σ first prediction time of Li et al. (2015), dated when it is confirmed, so that it is causal.

    Their candidates for run lengths l and l + 1 agree once a run outside the band outlasts every earlier run by two.
    """

    baseline_snapshots: int
    """With none, the onset is the first snapshot."""
    baseline: list[float] = field(default_factory=list)
    run: int = 0
    longest_run: int = 1
    age_s: float | None = None

    def update(self, kurtosis: float, age_s: float) -> None:
        if self.age_s is None and not self.baseline_snapshots:
            self.age_s = age_s
        if self.age_s is not None:
            return
        if len(self.baseline) < self.baseline_snapshots:
            self.baseline.append(kurtosis)
            return
        mean = statistics.fmean(self.baseline)
        variance = statistics.fmean([(value - mean) ** 2 for value in self.baseline])
        if (kurtosis - mean) ** 2 <= 9 * variance:
            self.run, self.longest_run = 0, max(self.longest_run, self.run)
            return
        self.run += 1
        if self.run >= self.longest_run + 2:
            self.age_s = age_s


def compress(features: Floats) -> Floats:
    """Table 1 on a log scale, since failure multiplies most of it. The features are on the last axis."""
    magnitudes = np.abs(features)
    magnitudes[..., KURTOSIS] = features[..., KURTOSIS] + 3
    compressed = np.log(magnitudes + np.float32(1e-12))
    compressed[..., SKEWNESS] = np.arcsinh(features[..., SKEWNESS])
    return compressed


class Window:
    """The latest `steps` means of `pool` snapshots. A step is its features, then ln(1 + intervals since the onset)."""

    def __init__(self, steps: int, pool: int, interval_s: float) -> None:
        self._shape, self._interval_s = (steps, pool, -1), interval_s
        self.rows: Floats = np.empty((0, 0), np.float32)
        """(steps * pool, features + 1), oldest first."""

    def push(self, features: Floats, since_onset_s: float) -> None:
        row = np.append(features, np.float32(math.log1p(since_onset_s / self._interval_s)))
        if not len(self.rows):
            self.rows = np.tile(row, (self._shape[0] * self._shape[1], 1))
        self.rows[:-1] = self.rows[1:]
        self.rows[-1] = row

    def inputs(self) -> Floats:
        return self.rows.reshape(self._shape).mean(axis=1)


def logit(fraction: ArrayLike) -> NDArray[np.float64]:
    inside = np.clip(np.asarray(fraction, np.float64), 1e-4, 1 - 1e-4)
    return np.log(inside / (1 - inside))


def bounds(fraction: ArrayLike, knots: Sequence[float], errors: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """Quantiles of the true fraction, from those of the logit's error on held-out bearings at each knot."""
    predicted = logit(fraction)
    return 1 / (1 + np.exp([-predicted - np.interp(predicted, knots, error) for error in errors]))


class Model:
    """Adds the fraction of life left since the onset, with its 95% interval. All are null until the onset."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, runtime = bundle, bundle.runtime
        self._onset = Onset(runtime["baseline_snapshots"])
        self._window = Window(**runtime["window"])
        self._table1: Table1 | None = None

    def update(self, snapshot: Snapshot, age_s: float) -> dict[str, float | None]:
        # The bundle refuses any other sensor, so the first snapshot sizes the buffers for good.
        self._table1 = self._table1 or Table1(snapshot.samples_g.shape[1], snapshot.rate_hz)
        features = self._table1(snapshot.samples_g[0])
        self._onset.update(float(features[KURTOSIS]), age_s)
        onset_s = self._onset.age_s
        self._window.push(compress(features), 0 if onset_s is None else age_s - onset_s)
        values: list[float | None] = [None] * 4
        if onset_s is not None:
            fraction = self._bundle.infer(self._window.inputs()[None]).item()
            low, high = bounds(fraction, **self._bundle.runtime["interval"]).tolist()
            values = [round(value, 4) for value in (fraction, min(low, fraction), max(high, fraction), onset_s)]
        return dict(zip(("fraction_left", "fraction_low", "fraction_high", "onset_age_s"), values, strict=True))

    def dump(self) -> dict[str, Any]:
        return {"onset": asdict(self._onset), "rows": self._window.rows.tolist()}

    def load(self, saved: dict[str, Any]) -> None:
        """A bundle with another window may have saved this: the onset stands, and the window is filled anew."""
        self._onset = Onset(**saved["onset"])
        window = self._bundle.runtime["window"]
        if len(saved["rows"]) == window["steps"] * window["pool"]:
            self._window.rows = np.array(saved["rows"], np.float32)
