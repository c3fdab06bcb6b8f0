"""Bare samples with no frames. Their time is samples ÷ rate, and they cannot reveal loss."""

from collections.abc import Iterator

import numpy as np

from bearing_edge.errors import BearingEdgeError
from bearing_edge.link import INTERVAL_S, WINDOW_S
from bearing_edge.link.assembly import Layout, Windows, length_trouble
from bearing_edge.link.decoder import Decoder
from bearing_edge.link.wire import DTYPES, FLOAT32
from bearing_edge.snapshot import Snapshot


class UnframedDecoder(Decoder):
    """Keeps the clock for a sensor that sends none."""

    def __init__(self, layout: Layout, window_s: float = WINDOW_S, interval_s: float = INTERVAL_S) -> None:
        super().__init__()
        self.g_per_count = layout.g_per_count
        self._layout = layout
        self._clock = 0
        self._pending = b""
        self._windows = Windows(self._assembly, layout.rate_hz, window_s, interval_s)
        if trouble := length_trouble(self._windows.length):
            raise BearingEdgeError(f"{trouble} Change --window ({window_s:g} s) or --rate ({layout.rate_hz:g} Hz).")

    def rejoin(self, midway: bool) -> None:
        self._pending = b""
        if self._assembly.samples:
            self._clock += 1  # A gap, so that no snapshot spans the time away.

    def _cut(self, payload: memoryview) -> Iterator[Snapshot]:
        clock, samples = self._clock, len(payload) // self._layout.stride
        self._clock += samples
        self.frames += samples
        return self._windows.cut(self._layout, payload, clock)


class PcmDecoder(UnframedDecoder):
    def feed(self, data: bytes) -> Iterator[Snapshot]:
        data = self._pending + data
        whole = len(data) - len(data) % self._layout.stride
        self._pending = data[whole:]
        for snapshot in self._cut(memoryview(data)[:whole]):
            if self._layout.sample_type != FLOAT32:
                full_scale = np.float32(np.iinfo(DTYPES[self._layout.sample_type]).max)
                rail_g = full_scale * np.float32(self.g_per_count)
                snapshot.clipped = bool(snapshot.samples_g.max() >= rail_g or snapshot.samples_g.min() <= -rail_g)
            yield snapshot
