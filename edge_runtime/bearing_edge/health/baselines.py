"""Which operating regime a snapshot belongs to, and how far it has risen above that regime's baseline."""

import math
from typing import Any

import numpy as np

from bearing_edge.health.reading import Reading
from bearing_edge.health.regime import LEARNING_SNAPSHOTS, Regime
from bearing_edge.signal.levels import BANDS, FOURTH, RMS
from bearing_edge.snapshot import Floats

MAX_REGIMES = 24
SPEED_TOLERANCE = 0.05
STANDSTILL_G = 0.01
"""Below this a machine is standing, unless it has been seen to run so quietly."""
SENSOR_NOISE_G = 0.05
"""A cheap ADC can show this much at standstill."""
QUIET = math.log(1 / 4)
DETACHED = math.log(1 / 10)
START = math.log(3)
LOAD_STEP = math.log(1.2)
LOAD_RANGE = math.log(2.5)
"""Load alone does not raise vibration further than this."""
_SAME_SHAPE = 0.12
_SAME_KURTOSIS = 0.08


class Baselines:
    def __init__(self) -> None:
        self._regimes: list[Regime] = []
        """The current one is last."""
        self._recent: Floats = np.zeros((1, 1), np.float32)
        """The excess over the last few snapshots."""
        self._last_rms = 0.0

    @property
    def current(self) -> Regime:
        return self._regimes[-1]

    @property
    def _on_trial(self) -> bool:
        """Whether the current regime is a rise, so far taken for load, that may yet turn out to be damage."""
        if len(self._regimes) < 2 or self.current.seen > LEARNING_SNAPSHOTS:
            return False
        return self.current.load > max(self._regimes[-2].load, 0.0)

    def is_standing(self, reading: Reading) -> bool:
        known = [regime for regime in self._regimes if _matches(regime, reading) and not regime.resting]
        if not known:
            return reading.is_below(STANDSTILL_G / 5 if reading.rpm else STANDSTILL_G)
        loudest = math.log(max(reading.rms_g))
        return all(loudest < max(regime.level[:, RMS].tolist()) + QUIET for regime in known)

    def detached_channel(self, reading: Reading) -> int | None:
        """A channel, from 1, that has gone quiet while the machine runs on."""
        if not self._regimes or not _matches(self.current, reading):
            return None
        pairs = zip(reading.rms_g, self.current.level[:, RMS].tolist(), strict=True)
        return next((number for number, (rms, level) in enumerate(pairs, 1) if math.log(rms) < level + DETACHED), None)

    def discard_standstill(self, reading: Reading) -> bool:
        """Forget all that was learned, if that was a standing machine and it has now started."""
        if not self._regimes or not self._regimes[0].resting or not all(r.resting for r in self._regimes):
            return False
        if math.log(max(reading.rms_g)) - self._last_rms < START and not reading.rpm:
            return False
        self._regimes = []
        return True

    def compare(self, reading: Reading, step_s: float, healthy: bool) -> Floats:
        """(channels, COLUMNS): the logarithm of each level over its baseline."""
        levels, rms = reading.levels, math.log(max(reading.rms_g))
        step = rms - self._last_rms
        if self._on_trial and (step > LOAD_STEP or not healthy):  # a new load would have held steady
            self._regimes.pop()
        if not self._regimes or not _matches(self.current, reading):
            self._change_speed(reading)
        elif abs(step) > LOAD_STEP:
            self._change_load(reading, healthy)
        self._last_rms = rms
        regime = self.current
        regime.learn(levels, step_s, healthy)
        excess = levels - regime.level
        self._recent = self._recent + np.float32(0.125) * (excess - self._recent)
        return excess

    def _change_speed(self, reading: Reading) -> None:
        if not self._regimes:
            self._recent = np.zeros_like(reading.levels)
        elif self._recent.shape != reading.levels.shape:
            self._recent = np.repeat(self._recent.mean(axis=0, keepdims=True), len(reading.levels), axis=0)
        known = self._nearest(reading)
        self._enter(known or self._begin(reading))

    def _change_load(self, reading: Reading, healthy: bool) -> None:
        """Load moves the whole spectrum at once and keeps its shape. Damage reshapes it, and adds impacts."""
        regime = self.current
        step = reading.levels - regime.level - self._recent
        bands = step[:, BANDS]
        gain = float(np.sort(bands, axis=None)[bands.size // 2])
        in_step = np.abs(bands - gain) < _SAME_SHAPE + 2 * regime.sigma[:, BANDS]
        kurtosis_kept = np.abs(step[:, FOURTH] - step[:, RMS]).max() < _SAME_KURTOSIS
        known = self._nearest(reading) or regime
        if self._distance(known, reading) < LOAD_STEP * 0.75 and kurtosis_kept:
            self._enter(known)
        elif (
            kurtosis_kept
            and in_step.mean() >= 0.75
            and abs(gain) > max(LOAD_STEP, 5 * float(regime.sigma[:, RMS].max()))
            and (healthy or gain < 0)
            and regime.load + gain < LOAD_RANGE
        ):
            self._enter(self._begin(reading, regime.load + gain))

    def _distance(self, regime: Regime, reading: Reading) -> float:
        return float(np.abs(reading.levels - regime.level - self._recent)[:, BANDS].mean())

    def _nearest(self, reading: Reading) -> Regime | None:
        known = (regime for regime in self._regimes if _matches(regime, reading))
        return min(known, key=lambda regime: self._distance(regime, reading), default=None)

    def _begin(self, reading: Reading, load: float = 0.0) -> Regime:
        alike = self._regimes and self.current.sigma.shape == reading.levels.shape
        sigma = self.current.sigma if alike else np.full_like(reading.levels, np.inf)
        regime = Regime.begin(reading.levels, reading.rpm, reading.rate_hz, self._recent, sigma)
        regime.load, regime.resting = load, not reading.rpm and reading.is_below(SENSOR_NOISE_G)
        return regime

    def _enter(self, regime: Regime) -> None:
        others = [other for other in self._regimes if other is not regime]
        if len(others) == MAX_REGIMES:
            others.remove(min(others, key=lambda other: other.seen))
        self._regimes = [*others, regime]

    def dump(self) -> dict[str, Any]:
        return {
            "regimes": [regime.dump() for regime in self._regimes],
            "recent": self._recent.tolist(),
            "last_rms": self._last_rms,
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._regimes = [Regime.load_from(regime) for regime in saved["regimes"]]
        self._recent, self._last_rms = np.array(saved["recent"], np.float32), saved["last_rms"]


def _matches(regime: Regime, reading: Reading) -> bool:
    """Whether speed and sensor are the regime's. A speed of 0 is unknown, and fits any."""
    return (
        len(regime.level) == len(reading.rms_g)
        and abs(reading.rate_hz - regime.rate_hz) < 0.02 * regime.rate_hz
        and (not reading.rpm or abs(reading.rpm - regime.rpm) < SPEED_TOLERANCE * regime.rpm)
    )
