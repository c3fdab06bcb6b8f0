"""What the status page draws, in fixed memory."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from bearing_edge.signal.spectrum import Spectrum
from bearing_edge.snapshot import Floats
from bearing_edge.verdict import Verdict

TREND_POINTS = 400
SPECTRUM_POINTS = 400


class Trends:
    """A bearing's whole life, evenly spread; and its latest verdicts, since a failure is a small part of a life."""

    def __init__(self, saved: Iterable[Verdict] = ()) -> None:
        self._whole: list[Verdict] = []
        self._recent: deque[Verdict] = deque(maxlen=TREND_POINTS)
        self._step_s = 0.0
        for verdict in saved:
            self.add(verdict)
        self._recent.clear()

    def add(self, verdict: Verdict) -> None:
        # Age stands still during a stop, which would otherwise push everything else out.
        if verdict["snapshot"] is None or (self._recent and verdict["age_s"] <= self._recent[-1]["age_s"]):
            return
        self._recent.append(verdict)
        if not self._whole or verdict["age_s"] - self._whole[-1]["age_s"] >= self._step_s:
            self._whole.append(verdict)
        if len(self._whole) > TREND_POINTS:
            self._step_s = 2 * (verdict["age_s"] - self._whole[0]["age_s"]) / TREND_POINTS
            self._whole = list({old["age_s"] // self._step_s: old for old in reversed(self._whole)}.values())[::-1]

    def as_json(self) -> dict[str, list[dict[str, Any]]]:
        whole, recent = list(self._whole), list(self._recent)
        if recent and whole and recent[-1] is not whole[-1]:
            whole.append(recent[-1])
        return {"whole": [_point(verdict) for verdict in whole], "recent": [_point(verdict) for verdict in recent]}


def _point(verdict: Verdict) -> dict[str, Any]:
    return {
        "age_s": verdict["age_s"],
        "state": verdict["state"],
        "indicator": verdict["indicator"],
        "rms_g": max(verdict["rms_g"] or (), default=None),
        "velocity_mm_s": max(verdict["velocity_mm_s"] or (), default=None),
        "rul_s": verdict["rul_s"],
    }


def spectrum_chart(samples_g: Floats, rate_hz: float) -> dict[str, Any]:
    """Amplitudes by channel. Each point is the highest of the bins that it covers, so that no line is lost."""
    spectrum = Spectrum(len(samples_g), samples_g.shape[1], rate_hz)
    spectrum.fill(samples_g)
    amplitudes_g = 2 * np.abs(spectrum.bins)
    bins = amplitudes_g.shape[1]
    step = -(-bins // SPECTRUM_POINTS)
    peaks_g = np.maximum.reduceat(amplitudes_g, np.arange(0, bins, step), axis=1)
    return {"step_hz": step * spectrum.bin_hz, "amplitudes_g": peaks_g.astype(float).round(7).tolist()}
