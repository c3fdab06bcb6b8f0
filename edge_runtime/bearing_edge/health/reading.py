"""All that the monitor needs of a snapshot once its samples are gone."""

from dataclasses import dataclass

from bearing_edge.snapshot import Floats


@dataclass(slots=True)
class Reading:
    levels: Floats
    """(channels, COLUMNS), as in `bearing_edge.signal.levels`."""
    rms_g: list[float]
    velocity_mm_s: list[float]
    rate_hz: float
    rpm: float

    def is_below(self, rms_g: float, velocity_mm_s: float) -> bool:
        return max(self.rms_g) < rms_g and max(self.velocity_mm_s) < velocity_mm_s
