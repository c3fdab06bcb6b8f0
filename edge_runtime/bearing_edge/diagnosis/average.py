"""The envelope spectra of recent snapshots at one speed, averaged in fixed memory."""

from binascii import a2b_base64, b2a_base64
from typing import Any

import numpy as np

from bearing_edge.diagnosis.envelope import TINY, Demodulator
from bearing_edge.snapshot import Floats

MEMORY_S = 6.0  # of signal
FEWEST_SEGMENTS, MOST_SEGMENTS = 5, 20
MARKS = 32


class Average:
    def __init__(self, samples: int, rate_hz: float, shaft_hz: float) -> None:
        self.samples, self.rate_hz = samples, rate_hz
        self.shaft_hz = shaft_hz
        """The speed as it was given, by the sensor or the machine file; 0 if unknown."""
        self.demodulator = Demodulator(samples, rate_hz, shaft_hz)
        self.bin_hz, self.bands = self.demodulator.bin_hz, self.demodulator.bands
        self.memory = min(max(MEMORY_S * self.bin_hz, FEWEST_SEGMENTS), MOST_SEGMENTS)
        self.weight = 0.0
        """What the past counts for against one new segment."""
        self.segments = 1.0
        """A plain mean of this many independent segments would scatter as much."""
        self._marks: list[list[int]] = []
        """A few levels of each recent snapshot, by which it would be known again."""
        # Half precision halves what is written to the SD card, and a restart then changes no later finding.
        self._amplitude = np.zeros((len(self.bands) + 1, self.demodulator.bins), np.float16)

    @property
    def power(self) -> Floats:
        """(bands + 1, bins): squared depths of modulation, and in the last row squared g."""
        return np.square(self._amplitude, dtype=np.float32)

    def add(self, power: Floats, segments: float) -> None:
        if self._is_repeat(power):
            return
        share = segments / (self.weight + segments)
        self._amplitude = np.sqrt((1 - share) * self.power + share * power).clip(max=6e4).astype(np.float16)
        self.segments = 1 / ((1 - share) ** 2 / self.segments + share**2 / segments)
        self.weight = min(self.weight + segments, self.memory)

    def clear(self) -> None:
        self.weight, self._marks = 0.0, []

    def _is_repeat(self, power: Floats) -> bool:
        """A looped recording or a stuck buffer brings the same noise again, which would pass for lines."""
        levels = np.rint(20 * np.log10(power[0, -1 : 0 : -(power.shape[1] // 8)][:7] + TINY))
        if self._marks and (np.abs(np.array(self._marks) - levels).max(axis=1) <= 1).any():
            return True
        self._marks = [levels.astype(int).tolist(), *self._marks[: MARKS - 1]]
        return False

    def dump(self) -> dict[str, Any]:
        return {
            "sensor": [self.samples, self.rate_hz, self.shaft_hz],
            "weight": self.weight,
            "segments": self.segments,
            "marks": [list(mark) for mark in self._marks],
            "amplitude": b2a_base64(self._amplitude.astype("<f2").tobytes(), newline=False).decode(),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Average":
        average = cls(*saved["sensor"])
        average.weight, average.segments = saved["weight"], saved["segments"]
        average._marks = [list(mark) for mark in saved["marks"]]
        average._amplitude = np.frombuffer(a2b_base64(saved["amplitude"]), "<f2").reshape(average._amplitude.shape)
        return average
