"""Envelope spectra of a stretch of vibration, in each of a few frequency bands.

A defect rings the structure each time that it is struck, so the loudness of the ringing (its envelope) repeats at the
fault frequency. The envelope is divided by its mean, so a line's height is a depth of modulation, whatever the gain.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bearing_edge.signal.spectrum import fast_length
from bearing_edge.snapshot import Floats

USUAL_SHAFT_HZ = 30.0
SEGMENT_REVOLUTIONS = 36  # tells a fault order from a whole order 0.09 away; any longer, and slip smears the lines
TOP_ORDER = 40
HIGHEST_RINGING_HZ = 20_000.0  # above this an accelerometer gives little but its own noise
MOST_HOPS = 255  # between half-overlapping segments of one snapshot; more would take seconds and show no more
LEAST_FLOOR = 0.005  # of the RMS height of all bins; the quietest band of the published runs has twice this
TINY = 1e-20


@dataclass(frozen=True, slots=True)
class Band:
    low_hz: float
    high_hz: float
    whitened: bool
    least_depth: float
    """Sound bearings modulate their noise too, as each ball enters the load zone. Only a deeper train is damage."""

    def __str__(self) -> str:
        return f"{self.low_hz / 1000:.2g}–{self.high_hz / 1000:.3g} kHz" + (", prewhitened" if self.whitened else "")


def bands(rate_hz: float) -> list[Band]:
    """The whole band and its quarters, prewhitened; then one as recorded, for a train so regular that it is tones."""
    top_hz = min(rate_hz / 2, HIGHEST_RINGING_HZ)
    quarters = [Band(low * top_hz / 4, high * top_hz / 4, True, 0.20) for low, high in pairwise(range(5))]
    return [Band(0.0, top_hz, True, 0.14), *quarters, Band(min(1000.0, top_hz / 4), top_hz, False, 0.40)]


def hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def _split(bins: np.ndarray, span: slice, count: int) -> np.ndarray:
    """(channels, bands, bins of each)."""
    return bins[:, span].reshape(len(bins), count, -1)


class Demodulator:
    """Sized for one sensor and one speed."""

    def __init__(self, samples: int, rate_hz: float, shaft_hz: float) -> None:
        shaft_hz = shaft_hz or USUAL_SHAFT_HZ
        wanted = max(64, round(SEGMENT_REVOLUTIONS * rate_hz / shaft_hz))
        self.length = fast_length(samples if samples < 1.5 * wanted else wanted)
        self.bin_hz = rate_hz / self.length
        self.bands = bands(rate_hz)
        self.bins = max(8, int(min(TOP_ORDER * shaft_hz, 0.9 * self.bands[0].high_hz) / self.bin_hz))
        # Without a taper the skirts of strong tones would bury the quiet bands.
        edge = self.length // 10
        self._taper = np.insert(hann(2 * edge), edge, np.ones(self.length - 2 * edge))
        self._window = hann(self.length)
        self._plans = [self._plan(self.bands[:1]), self._plan(self.bands[1:-1]), self._plan(self.bands[-1:])]

    def _plan(self, adjoining: list[Band]) -> tuple[slice, int, Floats]:
        """The bins of equal, adjoining bands, their count, and a window long enough that no envelope line aliases."""
        first, count = int(adjoining[0].low_hz / self.bin_hz), len(adjoining)
        width = (int(adjoining[-1].high_hz / self.bin_hz) - first) // count
        points = fast_length(max(width, self.bins) + self.bins + width // 16 + 16)
        window = hann(max(points, 2 * self.bins))
        return slice(first, first + count * width), count, window / window.sum()

    def measure(self, centered_g: Floats) -> tuple[Floats, float]:
        """Power as (bands + 1, bins), the last row being the vibration's own; and how many segments it is worth."""
        spare = centered_g.shape[1] - self.length
        hops = min(round(2 * spare / self.length), MOST_HOPS)
        starts = [spare * hop // max(hops, 1) for hop in range(hops + 1)]
        total = sum(self._segment(centered_g[:, start : start + self.length]) for start in starts)
        return np.divide(total, len(starts), dtype=np.float32), 1 + min(1.5 * spare / self.length, hops)

    def _segment(self, segment_g: Floats) -> Floats:
        power = np.empty((len(self.bands) + 1, self.bins), np.float32)
        recorded = np.fft.rfft(segment_g * self._taper, norm="forward")
        # Cepstral prewhitening keeps the phases alone: a tone then weighs no more than any other bin.
        heights = np.abs(recorded)
        white = recorded * (1 / (heights + TINY))
        whole, quarters, plain = self._plans
        # A band with no noise holds only the rounding of tones, which repeats with them and would whiten into a train.
        noisy = heights > LEAST_FLOOR * np.sqrt(np.square(heights).mean(axis=1, keepdims=True))
        for rows, (span, count, window) in ((slice(0, 1), whole), (slice(1, -2), quarters)):
            filled = _split(noisy, span, count).mean(axis=2, keepdims=True) > 0.5
            power[rows] = self._envelope_power(_split(white, span, count) * filled, window, compress=True)
        power[-2:-1] = self._envelope_power(_split(recorded, *plain[:2]), plain[2], compress=False)
        low = np.fft.rfft(segment_g * self._window, norm="forward")[:, : self.bins]
        power[-1] = np.square(4 * np.abs(low)).max(axis=0)
        return power

    def _envelope_power(self, bins: np.ndarray, window: Floats, compress: bool) -> Floats:
        analytic = np.fft.ifft(bins, len(window), norm="ortho")
        envelope = np.square(np.abs(analytic))
        envelope *= 1 / ((envelope @ window)[..., None] + TINY)
        # Both keep one hard knock from outweighing a train of light ones. A logarithm would give harmonics to the
        # beat of two tones, so it is only for bands whose tones are gone.
        envelope = np.log(envelope + 0.3) if compress else np.minimum(envelope, 6)
        envelope -= (envelope @ window)[..., None]
        lines = np.fft.rfft(envelope * window, norm="ortho")[..., : self.bins]
        return np.square(np.abs(lines).max(axis=0)) * (4 * len(window))
