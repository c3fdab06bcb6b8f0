"""All that the monitor needs of a snapshot once its samples are gone."""

from dataclasses import dataclass

from bearing_edge.snapshot import Floats

QUIET_VELOCITY_MM_S = 0.5
"""Even a well balanced machine shakes more than this; a sensor's own noise integrates to less."""


@dataclass(slots=True)
class Reading:
    levels: Floats
    """(channels, COLUMNS), as in `bearing_edge.signal.levels`."""
    rms_g: list[float]
    velocity_mm_s: list[float]
    rate_hz: float
    rpm: float

    def is_below(self, rms_g: float) -> bool:
        """Whether this could be a sensor's own noise of up to `rms_g`, on a machine at rest."""
        return max(self.rms_g) < rms_g and max(self.velocity_mm_s) < QUIET_VELOCITY_MM_S
