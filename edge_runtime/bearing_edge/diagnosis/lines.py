"""The lines that stand out of averaged spectra, each with the odds against its being noise."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bearing_edge.diagnosis.envelope import TINY
from bearing_edge.snapshot import Floats

REACH = 24  # bins on each side whose median is the floor
FLOOR_BINS = 12  # that median is as steady as a mean of this many independent bins
SMEAR = 0.01  # slip spreads a bearing's line by about this share of its frequency, each way
HANN_BINS = 1.5
MOST_PEAKS = 48
LEAST_SURPRISE = 2.5


class Line(NamedTuple):
    hz: float
    error_hz: float
    height: float
    """The amplitude of the sine that would hold the line's power."""
    surprise: float
    """Noise alone rises this high in a given bin with a probability below exp(-surprise)."""

    def is_multiple(self, of_hz: float, error_hz: float) -> int:
        """Which multiple of that frequency this line is, or 0."""
        order = round(self.hz / of_hz)
        return order if abs(self.hz - order * of_hz) <= self.error_hz + order * error_hz else 0

    def is_mains(self, *multiples: int) -> bool:
        return self.is_multiple(50.0, 0.1) in multiples or self.is_multiple(60.0, 0.12) in multiples


def nearest(lines: list[Line], hz: float, error_hz: float) -> Line | None:
    close = [line for line in lines if abs(line.hz - hz) <= error_hz + line.error_hz]
    return max(close, key=lambda line: line.surprise, default=None)


@lru_cache(maxsize=2)
def mirrored(bins: int) -> np.ndarray:
    return np.pad(np.arange(bins), REACH, "reflect")


def _places(mask: np.ndarray) -> tuple[np.ndarray, int]:
    """The flat places that are set, repeated up to a power of two, and how many of them are real.

    numpy keeps freed small arrays by their exact size, so ever new sizes would creep up to megabytes.
    """
    places = np.flatnonzero(mask)
    count = len(places)
    return places.take(np.arange(1 << (count - 1).bit_length() if count else 0), mode="wrap"), count


def find_lines(power: Floats, bin_hz: float, segments: float) -> list[list[Line]]:
    """The lines of each row of (rows, bins), by rising frequency."""
    found: list[list[Line]] = [[] for _ in power]
    middle = power[:, 2:-1]
    peaks = np.where((middle > power[:, 1:-2]) & (middle >= power[:, 3:]), middle, 0)
    if peaks.shape[1] > 4 * MOST_PEAKS:
        peaks[peaks < np.partition(peaks, -MOST_PEAKS)[:, -MOST_PEAKS, None]] = 0
    places, count = _places(peaks)
    rows, bins = np.divmod(places, peaks.shape[1])
    bins += 2
    offsets = np.arange(-REACH, REACH + 1)
    around = sliding_window_view(power[:, mirrored(power.shape[1])], len(offsets), axis=1)[rows, bins]
    median = np.sort(around)[:, REACH]
    floor = median / (1 - 1 / (9 * segments)) ** 3 + TINY  # Wilson and Hilferty's median of a gamma variable
    ratio = np.maximum(around[:, REACH] / floor, 1)
    # Chernoff's bound on the F distribution: the floor is itself an estimate.
    surprise = segments * ((FLOOR_BINS + 1) * np.log((FLOOR_BINS + ratio) / (FLOOR_BINS + 1)) - np.log(ratio))

    surprise[count:] = 0
    keep, count = _places(surprise >= LEAST_SURPRISE)
    rows, bins, around, floor, ratio, surprise = (each[keep] for each in (rows, bins, around, floor, ratio, surprise))
    inside = np.abs(offsets) <= np.maximum(1, np.rint(SMEAR * bins))[:, None]
    excess = (around - floor[:, None]) * inside
    height = np.sqrt(excess.sum(axis=1).clip(0) / HANN_BINS)
    weights = excess.clip(0)
    hz = (bins + weights @ offsets / weights.sum(axis=1)) * bin_hz
    # Noise averages out. The pull of unresolved neighbours, which crowd the first few bins, does not.
    error_hz = bin_hz * (0.02 + (1.1 / segments**0.5 + 1 / bins) / np.sqrt(ratio - 1))
    highest = excess.argmax(axis=1) == REACH
    columns = (each[:count].tolist() for each in (highest, rows, hz, error_hz, height, surprise))
    for is_highest, row, *values in zip(*columns, strict=True):
        if is_highest:
            found[row].append(Line(*values))
    return found
