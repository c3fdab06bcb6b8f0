"""The baseline of one operating regime: one speed and load, seen by one sensor."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, cast

import numpy as np

from bearing_edge.signal.levels import BANDS, COLUMNS, RMS
from bearing_edge.snapshot import Floats

LEARNING_SNAPSHOTS = 24
"""After these the alarms are active."""
BASELINE_SNAPSHOTS = 50
"""The baseline is the median of these."""
PROVISIONAL_S = 86_400.0
PROVISIONAL_SNAPSHOTS = 8640
PROVISIONAL_SHIFT = math.log(1.1)
"""The first minutes show no day or night, so the limits follow the first day's mean: this far and no further."""
UNKNOWN_SIGMA = 1.0

# A level is high past a fixed ratio, or past its own scatter where that is wider. Only RMS and the bands are watched.
_RATIOS = np.full(COLUMNS, 1000, np.float32)
_RATIOS[RMS], _RATIOS[BANDS] = math.log(1.5), math.log(2)
_SIGMAS = 5
_WIDEST = math.log(3)
_SHIFT_EVERY = 32


@dataclass(slots=True, eq=False)
class Regime:
    """Arrays are (channels, COLUMNS), in the units of `bearing_edge.signal.levels`."""

    rpm: float
    rate_hz: float
    carried: Floats
    """How far the bearing had already risen when this regime was first seen. It must not become normal."""
    level: Floats
    sigma: Floats
    limit: Floats
    """How far above `level` a warning begins."""
    total: Floats
    """The sum of the excess over `settled` healthy snapshots."""
    samples: Floats
    """(snapshots, channels, COLUMNS) while the baseline is being learned."""
    load: float = 0.0
    """The logarithm of the level over that of the first regime at this speed."""
    resting: bool = False
    """Whether it is so quiet that the machine may have been standing."""
    seen: int = 0
    settled: int = 0
    running_s: float = 0.0
    rms_g: list[float] = field(init=False)

    def __post_init__(self) -> None:
        self._set_level(self.level)

    @classmethod
    def begin(cls, levels: Floats, rpm: float, rate_hz: float, carried: Floats, sigma: Floats) -> "Regime":
        samples = np.empty((0, *levels.shape), np.float32)
        return cls(rpm, rate_hz, carried, levels - carried, sigma, _limit(sigma), np.zeros_like(levels), samples)

    @property
    def provisional(self) -> bool:
        return self.running_s < PROVISIONAL_S or self.seen < PROVISIONAL_SNAPSHOTS

    def compare(self, levels: Floats) -> tuple[Floats, float]:
        """The excess of each level over the baseline, and their mean."""
        excess = levels - self.level
        return excess, sum(excess.ravel().tolist()) / excess.size

    def learn(self, levels: Floats, excess: Floats, step_s: float, healthy: bool) -> None:
        self.seen += 1
        self.running_s += step_s
        if self.seen <= BASELINE_SNAPSHOTS:
            if healthy or self.seen <= LEARNING_SNAPSHOTS:
                self._add_sample(levels)
            if self.seen == BASELINE_SNAPSHOTS:
                self.samples = self.samples[:0].copy()
        elif healthy and self.provisional:
            self.total += excess
            self.settled += 1
            if self.settled % _SHIFT_EVERY == 0:
                mean = (self.total - self.settled * self.carried) / np.float32(self.settled + BASELINE_SNAPSHOTS)
                self.limit = _limit(self.sigma) + np.clip(mean, -PROVISIONAL_SHIFT, PROVISIONAL_SHIFT)

    def _add_sample(self, levels: Floats) -> None:
        self.samples = np.concatenate([self.samples, levels[None]])
        self._set_level(median(self.samples) - self.carried)
        if self.seen >= LEARNING_SNAPSHOTS:
            # From successive differences, so that a trend under way does not pass for scatter.
            self.sigma = median(np.abs(np.diff(self.samples, axis=0))) * np.float32(1.05)
            self.limit = _limit(self.sigma)

    def _set_level(self, level: Floats) -> None:
        self.level, self.rms_g = level, np.exp(level[:, RMS]).tolist()

    def dump(self) -> dict[str, Any]:
        return {each.name: np.array(getattr(self, each.name)).tolist() for each in fields(self) if each.init}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Regime":
        values = saved | {name: np.array(rows, np.float32) for name, rows in saved.items() if isinstance(rows, list)}
        values["samples"] = values["samples"].reshape(-1, *values["level"].shape)
        return cls(**cast(dict[str, Any], values))


def _limit(sigma: Floats) -> Floats:
    return np.maximum(_RATIOS, np.minimum(_SIGMAS * sigma, np.float32(_WIDEST)))


def median(rows: Floats) -> Floats:
    """Along the first axis. `np.median` would import numpy.ma, a megabyte that the device cannot spare."""
    ordered = np.sort(rows, axis=0)
    return (ordered[len(rows) // 2] + ordered[(len(rows) - 1) // 2]) / np.float32(2)
