"""The check that a raw-waveform model learns from one sensor."""

import math

import numpy as np

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.bundle import RATE_TOLERANCE
from bearing_edge.snapshot import Snapshot
from bearing_train.checkpoint import Sensor


def sensor_of(snapshot: Snapshot, name: str, expected: Sensor | None = None) -> Sensor:
    """The snapshot's sensor, or else `expected`, whose rate and channels it must have."""
    channels, samples = snapshot.samples_g.shape
    if not np.isfinite(snapshot.samples_g).all():
        raise BearingEdgeError(f"{name} has samples that are not numbers at {snapshot.time_s:g} s. Remove that part.")
    if expected is None:
        return Sensor(rate_hz=snapshot.rate_hz, channels=channels, samples=samples)
    if channels != expected.channels or not math.isclose(snapshot.rate_hz, expected.rate_hz, rel_tol=RATE_TOLERANCE):
        raise BearingEdgeError(
            f"{name} has {channels} channels at {snapshot.rate_hz:g} Hz, but the model is for {expected.channels} at "
            f"{expected.rate_hz:g} Hz. Give recordings of one sensor, or choose among their --channels."
        )
    return expected
