"""Whether the speed has moved so far that new spectra no longer belong in an average."""

import numpy as np

from bearing_edge.diagnosis.average import Average
from bearing_edge.diagnosis.envelope import TINY
from bearing_edge.diagnosis.shaft import FASTEST_UNTOLD_HZ
from bearing_edge.snapshot import Floats

DRIFT = 0.006
DRIFT_BINS = 0.08
PROMINENT = 15.0  # times the floor's power: a weaker line wanders with the noise


def speeds_differ(one_hz: float, other_hz: float, bin_hz: float, error_bins: float = 0.0) -> bool:
    return abs(one_hz - other_hz) > max(DRIFT * other_hz, DRIFT_BINS * bin_hz) + error_bins * bin_hz


def shaft_line_moved(average: Average, vibration: Floats) -> bool:
    """With no tachometer, the strongest slow line of the vibration stands in for one."""
    past = average.power[-1]
    end = min(int(max(FASTEST_UNTOLD_HZ, 1.1 * average.shaft_hz) / average.bin_hz) + 2, len(past) - 1)
    if end <= 2:
        return False
    peak = 2 + int(past[2:end].argmax())
    low = np.sort(past[: max(end, 48)])
    prominence = float(past[peak] / (low[len(low) // 2] + TINY))
    if prominence < PROMINENT:
        return False
    then, now = past[peak - 1 : peak + 2], vibration[peak - 1 : peak + 2]
    if now.sum() < 0.2 * then.sum():
        return True
    then_hz, now_hz = (average.bin_hz * (peak + float((p[2] - p[0]) / p.sum())) for p in (then, now))
    return speeds_differ(now_hz, then_hz, average.bin_hz, 1.5 / prominence**0.5)
