"""Which operating regime a snapshot belongs to, and how far it has risen above that regime's baseline."""

import math
from collections import deque
from typing import Any

import numpy as np

from bearing_edge.health.reading import Reading
from bearing_edge.health.regime import LEARNING_SNAPSHOTS, UNKNOWN_SIGMA, Regime, median
from bearing_edge.signal.levels import BANDS, FLOOR, FOURTH, RMS
from bearing_edge.snapshot import Floats

MAX_REGIMES = 24
SPEED_TOLERANCE = 0.05
SPEED_EFFECT = 0.1
"""What speed does to the levels within that tolerance. It is not carried on, or a slow ramp would pile it up."""
# Pairs of RMS in g and velocity in mm/s.
STANDSTILL = (0.01, 0.5)
"""Below this a machine is standing, unless it has been seen to run so quietly."""
TURNING_STANDSTILL = (0.002, 0.5)
"""The same when a speed is reported, which may be only a recording's nominal one."""
SENSOR_NOISE = (0.06, 0.5)
"""A cheap ADC can show this much at standstill. Even a well balanced machine has more velocity."""
TURNING_SENSOR_NOISE = (0.02, 0.5)
QUIET, QUIET_NOISE = 1 / 4, 1 / 2
"""Of the baseline: standing; and standing if it could be sensor noise too."""
DETACHED = 1 / 10
START = math.log(3)
LOAD_STEP = math.log(1.2)
LOAD_RANGE = math.log(2.5)
"""Load alone does not raise vibration further than this."""
_SAME_SHAPE = 0.12
_SAME_KURTOSIS = 0.08
_RECENT = 5


class Baselines:
    def __init__(self) -> None:
        self._regimes: list[Regime] = []
        """The current one is last."""
        self._recent: deque[Floats] = deque(maxlen=_RECENT)
        """The last few excesses. Their median is the bearing's own rise, which a change of regime must keep."""
        self._recent_means: deque[float] = deque(maxlen=_RECENT)

    @property
    def current(self) -> Regime:
        return self._regimes[-1]

    def is_standing(self, reading: Reading) -> bool:
        loudest_g, known = max(reading.rms_g), False
        quiet = QUIET_NOISE if reading.is_below(*SENSOR_NOISE) else QUIET
        for regime in reversed(self._regimes):
            if not regime.resting and _matches(regime, reading):
                if loudest_g >= quiet * max(regime.rms_g):
                    return False
                known = True
        if known and quiet == QUIET and self._young():
            # The first snapshots may have caught a hammer or a start: a quieter level that outlasts them is the truth.
            self.current.seen -= 1
            if not self.current.seen:
                self._forget()
                return False
        return known or reading.is_below(*(TURNING_STANDSTILL if reading.rpm else STANDSTILL))

    def detached_channel(self, reading: Reading) -> int | None:
        """A channel, from 1, that has gone quiet while the machine runs on."""
        if self._regimes and self.current.seen > _RECENT:
            for number, (rms_g, usual_g) in enumerate(zip(reading.rms_g, self.current.rms_g, strict=False), 1):
                if rms_g < DETACHED * usual_g and _matches(self.current, reading):
                    return number
        return None

    def discard_standstill(self, reading: Reading) -> bool:
        """Forget all that was learned, if that was a standing machine and it has now started."""
        resting = bool(self._regimes) and all(regime.resting for regime in self._regimes)
        if not (resting or self._young()):
            return False
        # Wear that has crept up to such a level has raised a warning on its way, and is not asked about.
        started = reading.levels[:, FLOOR].max() - self.current.level[:, FLOOR].max() > START
        if started or (resting and reading.rpm and not self.current.rpm):
            self._forget()
        return not self._regimes

    def _young(self) -> bool:
        return len(self._regimes) == 1 and self.current.seen < LEARNING_SNAPSHOTS

    def _forget(self) -> None:
        self.load(Baselines().dump())

    def compare(self, reading: Reading, step_s: float, healthy: bool) -> Floats:
        """(channels, COLUMNS): the logarithm of each level over its baseline."""
        if not self._regimes or not _matches(self.current, reading):
            self._change_speed(reading)
        elif not healthy and self._on_trial():
            self._regimes.pop()
        regime = self.current
        excess, mean = regime.compare(reading.levels)
        means = self._recent_means
        # A damaged bearing is too unsteady to show a new load, but may return to a known one.
        stepped = means and abs(mean - sorted(means)[len(means) // 2]) > LOAD_STEP and abs(mean) > _SAME_SHAPE
        if stepped and (healthy or len(self._regimes) > 1):
            self._change_load(reading, healthy)
            regime = self.current
            excess, mean = regime.compare(reading.levels)
        regime.learn(reading.levels, excess, step_s, healthy)
        if not healthy or mean < 2 * LOAD_STEP:  # more is a passing disturbance until it has raised a warning
            self._recent.append(excess)
            means.append(mean)
        return excess

    def _on_trial(self) -> bool:
        """Whether the current regime is a rise, so far taken for load, that may yet turn out to be damage."""
        if len(self._regimes) < 2 or self.current.seen > LEARNING_SNAPSHOTS:
            return False
        return self.current.load > max(self._regimes[-2].load, 0.0) and self.current.rpm == self._regimes[-2].rpm

    def _change_speed(self, reading: Reading) -> None:
        if self._recent and self._recent[0].shape != reading.levels.shape:
            shared = median(np.array(self._recent)).mean(axis=0, keepdims=True)
            self._recent = deque([np.repeat(shared, len(reading.levels), axis=0)], _RECENT)
        carried = median(np.array(self._recent)) if self._recent else np.zeros_like(reading.levels)
        kept = carried - np.clip(carried, -SPEED_EFFECT, SPEED_EFFECT)
        self._enter(self._nearest(reading, carried)[0] or self._begin(reading, kept, reading.rpm))

    def _change_load(self, reading: Reading, healthy: bool) -> None:
        """Load moves the whole spectrum at once and keeps its shape. Damage reshapes it, and adds impacts."""
        carried = median(np.array(self._recent))
        if self._on_trial() and (reading.levels - self.current.level - carried)[:, FLOOR].max() > LOAD_STEP:
            self._regimes.pop()  # a new load would have held steady
        regime = self.current
        step = reading.levels - regime.level - carried
        if np.abs(step[:, FOURTH] - step[:, RMS]).max() > _SAME_KURTOSIS:
            return
        known, distance = self._nearest(reading, carried)
        if known and distance < 0.75 * LOAD_STEP:
            self._enter(known)
            return
        bands = step[:, BANDS]
        gain = float(median(bands.ravel()))
        if (
            healthy
            and np.mean(np.abs(bands - gain) < _SAME_SHAPE + 2 * regime.sigma[:, BANDS]) >= 0.75
            and abs(gain) > max(LOAD_STEP, 5 * float(regime.sigma[:, RMS].max()))
            and regime.load + gain < LOAD_RANGE
        ):
            self._enter(self._begin(reading, carried, regime.rpm, regime.load + gain))

    def _nearest(self, reading: Reading, carried: Floats) -> tuple[Regime | None, float]:
        """The known regime that best continues the bearing's own rise, and how far off it is."""
        sound = (reading.levels - carried)[:, BANDS]
        known = [regime for regime in self._regimes if _matches(regime, reading)]
        distances = [float(np.abs(sound - regime.level[:, BANDS]).mean()) for regime in known]
        return min(zip(known, distances, strict=True), key=lambda pair: pair[1], default=(None, math.inf))

    def _begin(self, reading: Reading, carried: Floats, rpm: float, load: float = 0.0) -> Regime:
        alike = self._regimes and self.current.sigma.shape == reading.levels.shape
        sigma = self.current.sigma if alike else np.full_like(reading.levels, UNKNOWN_SIGMA)
        regime = Regime.begin(reading.levels, rpm, reading.rate_hz, carried, sigma)
        regime.load, regime.resting = load, reading.is_below(*(TURNING_SENSOR_NOISE if rpm else SENSOR_NOISE))
        return regime

    def _enter(self, regime: Regime) -> None:
        others = [other for other in self._regimes if other is not regime]
        if len(others) == MAX_REGIMES:
            others.remove(min(others, key=lambda other: other.seen))
        self._regimes = [*others, regime]

    def dump(self) -> dict[str, Any]:
        return {
            "regimes": [regime.dump() for regime in self._regimes],
            "recent": [excess.tolist() for excess in self._recent],
            "recent_means": list(self._recent_means),
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._regimes = [Regime.restored(regime) for regime in saved["regimes"]]
        self._recent = deque((np.array(excess, np.float32) for excess in saved["recent"]), _RECENT)
        self._recent_means = deque(saved["recent_means"], _RECENT)


def _matches(regime: Regime, reading: Reading) -> bool:
    """Whether speed and sensor are the regime's. A speed of 0 is unknown, and fits any."""
    return (
        len(regime.rms_g) == len(reading.rms_g)
        and abs(reading.rate_hz - regime.rate_hz) < 0.02 * regime.rate_hz
        and (not reading.rpm or abs(reading.rpm - regime.rpm) < SPEED_TOLERANCE * regime.rpm)
    )
