"""What the life model remembers of a bearing, in fixed memory.

Every memory is as long as a set share of the time observed, never a set count of seconds or snapshots. So a
stretched clock gives the same inputs, and denser snapshots nearly the same.
"""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bearing_edge.signal.levels import BANDS, FLOOR, FOURTH, PEAK, RMS
from bearing_edge.snapshot import Floats

PRESENT = 2048
"""The present is the last 1/2048 of the time observed, or the last eight snapshots if they are shorter."""
TRENDS = (512, 128, 32, 8)
"""The broadband rise is also averaged over the last 1/512 of the time, and so on."""
USUAL = 3
"""What is usual for a bearing is its mean level, weighted by the square of the time, so that run-in fades."""
LEAST_SHARE = 1e-3
"""Age says little about a rise that is younger than this share of it: the rise then sets the time scale."""
VISIBLE_RISE = math.log(1.5)

LEVEL_INPUTS = 19
RELATIVE_INPUTS = LEVEL_INPUTS + 4
"""The first inputs, which hold no seconds and no g. `general` reads only these."""
INPUTS = RELATIVE_INPUTS + 3

_LOWEST, _STEP, _STEPS = -1.0, 0.05, 100


def _none() -> Floats:
    return np.zeros((0, 0), np.float32)


@dataclass(slots=True, eq=False)
class History:
    """Tables are (channels, COLUMNS) of excess over the baseline, as logarithms."""

    count: int = 0
    span_s: float = 0.0
    began_damaged: bool = False
    """Impacts were there while the baseline was learned, so the time before the damage is unknown."""
    present: Floats = field(default_factory=_none)
    usual: Floats = field(default_factory=_none)
    rise: float = 0.0
    """How far the typical band is above its usual level. The last stage of damage lifts nearly all bands."""
    trends: list[float] = field(default_factory=lambda: [0.0] * len(TRENDS))
    time_at_rise: list[float] = field(default_factory=lambda: [0.0] * _STEPS)
    """A histogram of `rise`, weighted as `usual` is."""

    def add(self, excess: Floats, step_s: float) -> None:
        if self.present.shape != excess.shape:
            self._fit_channels(excess)
        before_s, self.span_s, self.count = self.span_s, self.span_s + step_s, self.count + 1
        kept = before_s / self.span_s if self.span_s else 0.0
        self.present = excess + (self.present - excess) * min(kept**PRESENT, 0.875)
        # In float64: over a year, a snapshot's weight falls below what float32 can add.
        self.usual = self.usual + (excess - self.usual) * (1 - kept**USUAL)
        self.rise = rise = _quarters((self.present - self.usual)[:, BANDS].ravel().tolist())[0]
        self.trends = [rise + (trend - rise) * kept**parts for trend, parts in zip(self.trends, TRENDS, strict=True)]
        self.time_at_rise[_step(rise)] += self.span_s**USUAL - before_s**USUAL

    def _fit_channels(self, excess: Floats) -> None:
        past = self.usual.mean(axis=0) if self.count else excess
        self.present, self.usual = excess, np.broadcast_to(past, excess.shape).astype(np.float64)

    def inputs(self, levels: Floats) -> tuple[list[float], float]:
        """The network's inputs, and the seconds of which its answer is a multiple. Some time must have passed."""
        present, risen = self.present.tolist(), (self.present - self.usual).tolist()
        over_baseline = _summary(present)
        weakest = [
            min(_quarters(channel[BANDS])[0] for channel in risen),
            min(channel[FLOOR] for channel in risen),
            min(channel[RMS] for channel in risen),
        ]
        total = self.span_s**USUAL
        shares = [
            sum(self.time_at_rise[_step(rise) :]) / total for rise in (self.rise - 0.2, self.rise - 0.5, 0.3, 0.7)
        ]
        scale_s = self.span_s * min(1.0, max(shares[0], 1e-9) / USUAL / LEAST_SHARE)
        if self.began_damaged:  # the less it has grown in all this time, the slower it is
            scale_s *= VISIBLE_RISE / min(max(over_baseline[3], VISIBLE_RISE / 100), VISIBLE_RISE)
        table = levels.tolist()
        absolute = [math.log(scale_s), sum(row[RMS] for row in table) / len(table), max(row[PEAK] for row in table)]
        times = [math.log(share + USUAL * LEAST_SHARE) for share in shares]
        return [*_summary(risen), *over_baseline, *weakest, *self.trends, *times, *absolute], scale_s

    def dump(self) -> dict[str, Any]:
        return {each.name: np.array(getattr(self, each.name)).tolist() for each in fields(self)}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "History":
        history = cls(**saved)
        history.present, history.usual = np.array(saved["present"], np.float32), np.array(saved["usual"])
        history.time_at_rise = list(history.time_at_rise)
        return history


def _step(rise: float) -> int:
    return min(max(int((rise - _LOWEST) / _STEP), 0), _STEPS - 1)


def _quarters(values: list[float]) -> tuple[float, float, float]:
    """The means of the middle half, the lowest quarter and the highest quarter."""
    values, quarter = sorted(values), len(values) // 4
    return (
        sum(values[quarter:-quarter]) / (2 * quarter),
        sum(values[:quarter]) / quarter,
        sum(values[-quarter:]) / quarter,
    )


def _summary(table: list[list[float]]) -> list[float]:
    """Six figures that do not depend on the number or order of the channels."""
    return [
        *_quarters([band for channel in table for band in channel[BANDS]]),
        max(channel[RMS] for channel in table),
        sum(channel[FLOOR] for channel in table) / len(table),
        sum(channel[FOURTH] - channel[RMS] for channel in table) / len(table),
    ]
