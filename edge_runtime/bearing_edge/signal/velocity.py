"""Velocity RMS, by integration in the frequency domain."""

import math

import numpy as np

from bearing_edge.signal.spectrum import Spectrum

BAND_HZ = (10.0, 1000.0)
MM_S2_PER_G = 9806.65
_HANN_POWER = 3 / 8


class VelocityMeter:
    def __init__(self, spectrum: Spectrum) -> None:
        self._spectrum = spectrum
        self._first = max(1, math.ceil(BAND_HZ[0] / spectrum.bin_hz - 1e-6))
        self._end = max(self._first, min(int(BAND_HZ[1] / spectrum.bin_hz) + 1, spectrum.length // 2))
        omega = 2 * np.pi * spectrum.bin_hz * np.arange(self._first, self._end)
        # Both sides of the spectrum; the window below is four times Hann's; real and imaginary parts alternate.
        self._weights = np.repeat(2 * (MM_S2_PER_G / omega) ** 2 / (16 * _HANN_POWER), 2).astype(np.float32)

    def measure(self) -> list[float]:
        """mm/s per channel. Integration magnifies whatever leaks into the low bins, hence a Hann window."""
        bins = self._spectrum.bins[:, self._first - 1 : self._end + 1]
        slopes = bins[:, 1:] - bins[:, :-1]
        windowed = (slopes[:, :-1] - slopes[:, 1:]).view(np.float32)
        return [math.sqrt(power) for power in np.square(windowed, out=windowed).dot(self._weights).tolist()]
