"""The one FFT of a snapshot, which every feature shares."""

from functools import cache

import numpy as np

from bearing_edge.snapshot import Floats


@cache
def fast_length(at_most: int) -> int:
    """The longest even length with no prime factor above 5. A prime length would cost ten times as much."""
    odd_parts = (3**threes * 5**fives for threes in range(6) for fives in range(6))
    return max(odd << ((at_most // odd).bit_length() - 1) for odd in odd_parts if 2 * odd <= at_most)


class Spectrum:
    """Buffers sized once for a sensor, and filled anew for each snapshot."""

    def __init__(self, channels: int, samples: int, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.length = fast_length(samples)
        """Samples that the FFT takes, from the start of the snapshot."""
        self.bin_hz = rate_hz / self.length
        self.centered: Floats = np.empty((channels, samples), np.float32)
        """(channels, samples) in g, mean removed."""
        self.bins = np.empty((channels, self.length // 2 + 1), np.complex64)
        """(channels, length / 2 + 1), divided by the length: a sine of amplitude A has magnitude A / 2."""
        self._mean_weights = np.full((samples, 1), 1 / samples, np.float32)

    def fill(self, samples_g: Floats) -> None:
        np.subtract(samples_g, samples_g.dot(self._mean_weights), out=self.centered)
        self.bins = np.fft.rfft(self.centered[:, : self.length], norm="forward").astype(np.complex64, copy=False)
