"""The envelope spectra of recent snapshots at one speed, averaged in fixed memory."""

from binascii import a2b_base64, b2a_base64
from typing import Any

import numpy as np

from bearing_edge.diagnosis.envelope import TINY, USUAL_SHAFT_HZ, Demodulator
from bearing_edge.snapshot import Floats

MEMORY_S = 6.0  # of signal
FEWEST_SEGMENTS, MOST_SEGMENTS = 5, 20
FIRM_SEGMENTS, FIRM_REVOLUTIONS = 6, 12
MARKS = 32
ROOT_EFFICIENCY = 0.84  # a mean of the cube roots of noise scatters as a plain mean of this share of them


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
        self._root = np.zeros((len(self.bands) + 1, self.demodulator.bins), np.float16)

    @property
    def power(self) -> Floats:
        """(bands + 1, bins): squared depths of modulation, and in the last row squared g."""
        root = self._root.astype(np.float32)
        return root * root * root

    @property
    def is_fragile(self) -> bool:
        """Whether it holds so little signal that one bouncing knock could pass for a train."""
        revolutions = self.segments * (self.shaft_hz or USUAL_SHAFT_HZ) / self.bin_hz
        return self.segments < FIRM_SEGMENTS and revolutions < FIRM_REVOLUTIONS

    def add(self, power: Floats, segments: float) -> None:
        if self._is_repeat(power):
            return
        share = segments / (self.weight + segments)
        # Cube roots, so that one snapshot cannot make lines by itself, as the ripples of a bouncing knock would.
        root = (1 - share) * self._root.astype(np.float32) + share * np.cbrt(power)
        self._root = np.minimum(root, 6e4).astype(np.float16)
        self.segments = 1 / (
            (1 - share) ** 2 / self.segments + share**2 / (segments * (ROOT_EFFICIENCY if self.weight else 1))
        )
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
            "root": b2a_base64(self._root.astype("<f2").tobytes(), newline=False).decode(),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Average":
        average = cls(*saved["sensor"])
        average.weight, average.segments = saved["weight"], saved["segments"]
        average._marks = [list(mark) for mark in saved["marks"]]
        average._root = np.frombuffer(a2b_base64(saved["root"]), "<f2").reshape(average._root.shape)
        return average
