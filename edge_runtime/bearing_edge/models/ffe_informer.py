"""`ffe-informer` on the device, and the rows that it reads there and in training.

A row is one segment of a snapshot: for each of two channels its waveform, spectrum and statistics; then the time.
"""

import binascii
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_edge.models.bundle import Bundle
from bearing_edge.snapshot import Floats, Snapshot

STATISTICS = 6
STAMPS = 2
FLOOR_G = 1e-6

Rows = NDArray[np.float16]
"""Half precision, so that the history that is saved with the monitor's state stays small."""


def row_width(segment: int) -> int:
    return 2 * (segment + segment // 2 + STATISTICS) + STAMPS


def segment_rows(samples_g: Floats, age_s: float, segment: int, most: int) -> Rows:
    """The first `most` segments of a snapshot (Eq. 1). A lone channel stands in for the second."""
    count = min(most, samples_g.shape[1] // segment)
    pair = samples_g[[0, min(1, len(samples_g) - 1)], : count * segment].astype(float)
    waves = pair.reshape(2, count, segment).swapaxes(0, 1)
    waves -= waves.mean(-1, keepdims=True)
    spectra = np.abs(np.fft.rfft(waves)[..., 1:]) * (2 / segment)  # Eq. 5
    # A failing bearing shakes fifty times harder than a sound one, so amplitudes go in on a logarithmic scale.
    channels = np.concatenate([np.arcsinh(waves), np.log(spectra + FLOOR_G), *_moments(waves), *_moments(spectra)], -1)
    rows = np.empty((count, row_width(segment)), np.float16)
    rows[:, :-STAMPS] = channels.reshape(count, -1)
    # Eq. 7, but the hour does not wrap: outside a test rig, lives last longer than a day.
    rows[:, -STAMPS:] = age_s // 60 % 60 / 59 - 0.5, age_s // 3600 / 23 - 0.5
    return rows


def _moments(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Table 1: the logarithm of the standard deviation, the skewness, and ln(1 + kurtosis)."""
    centred = values - values.mean(-1, keepdims=True)
    squares = centred * centred
    variance = squares.mean(-1, keepdims=True) + FLOOR_G**2
    skewness = (squares * centred).mean(-1, keepdims=True) / variance**1.5
    kurtosis = (squares * squares).mean(-1, keepdims=True) / variance**2
    return np.log(variance) / 2, skewness, np.log1p(kurtosis)


class Model:
    def __init__(self, bundle: Bundle) -> None:
        self._infer = bundle.infer
        self._segment, self._segments = bundle.runtime["segment"], bundle.runtime["segments"]
        self._history = bundle.runtime["history"]
        self._rows: Rows | None = None
        self.shares: Floats = np.empty(0, np.float32)
        """Of life left: at the last snapshot, and then at each segment ahead."""

    def update(self, snapshot: Snapshot, age_s: float) -> dict[str, float | None]:
        new = segment_rows(snapshot.samples_g, age_s, self._segment, self._segments)
        old = new[:1].repeat(self._history, 0) if self._rows is None else self._rows
        self._rows = np.concatenate([old, new])[-self._history :]
        self.shares = shares = self._infer(self._rows[None].astype(np.float32))[0].clip(0, 1)
        return {"fraction_left": round(float(shares[0]), 4), "fraction_left_ahead": round(float(shares[-1]), 4)}

    def dump(self) -> dict[str, Any]:
        if self._rows is None:
            return {}
        return {"shape": list(self._rows.shape), "rows": binascii.b2a_base64(self._rows.tobytes()).decode()}

    def load(self, saved: dict[str, Any]) -> None:
        """History that was kept for a bundle of another shape is of no use, and is left behind."""
        if saved.get("shape") == [self._history, row_width(self._segment)]:
            self._rows = np.frombuffer(binascii.a2b_base64(saved["rows"]), np.float16).reshape(saved["shape"])
