"""What a sensor would put on the line for each snapshot, in each format."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bearing_edge.link.wire import Encoder
from bearing_edge.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Sending:
    data: bytes
    time_s: float | None
    """When the sensor would begin to send it, on the recording's clock; None for straight after the last."""
    stall_s: float = 0.0
    """How long the line goes dead afterwards."""
    unplug: bool = False
    """Whether the adapter is pulled out for that time."""


def digitized(snapshots: Iterable[Snapshot], g_per_count: float) -> Iterator[Snapshot]:
    """As a 16-bit ADC would see them."""
    for snapshot in snapshots:
        counts = np.clip(np.rint(np.nan_to_num(snapshot.samples_g) / np.float32(g_per_count)), -32768, 32767)
        clipped = snapshot.clipped or bool(np.abs(counts).max() >= 32767)
        yield replace(snapshot, samples_g=counts * np.float32(g_per_count), clipped=clipped)


def gapless(snapshots: Iterable[Snapshot]) -> Iterator[Snapshot]:
    """Each begins as the last one ends, as in a stream."""
    time_s = 0.0
    for snapshot in snapshots:
        yield replace(snapshot, time_s=time_s)
        time_s += snapshot.samples_g.shape[1] / snapshot.rate_hz


def as_frames(snapshots: Iterable[Snapshot], encoder: Encoder, g_per_count: float | None = None) -> Iterator[Sending]:
    for snapshot in snapshots:
        yield Sending(encoder.encode(snapshot, g_per_count), snapshot.time_s)


def as_text(snapshots: Iterable[Snapshot]) -> Iterator[Sending]:
    """In g. Nine digits give back any float32 exactly."""
    yield Sending(b"\r\n", None)  # A reader may skip its first line, in case it joined halfway through one.
    for snapshot in gapless(snapshots):
        lines = io.BytesIO()
        np.savetxt(lines, snapshot.samples_g.T, "%.9g", ",", "\r\n")
        yield Sending(lines.getvalue(), snapshot.time_s)


def as_pcm(snapshots: Iterable[Snapshot], g_per_count: float | None = None) -> Iterator[Sending]:
    """float32 in g, or int16 counts of snapshots that were digitized at `g_per_count`."""
    for snapshot in gapless(snapshots):
        rows = snapshot.samples_g.T
        values = np.rint(rows / np.float32(g_per_count)).astype("<i2") if g_per_count else rows.astype("<f4")
        yield Sending(values.tobytes(), snapshot.time_s)
