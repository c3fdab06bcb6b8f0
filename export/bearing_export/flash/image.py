"""The firmware image, with one sensor's settings written into it."""

import struct
from dataclasses import dataclass
from importlib.resources import files

from bearing_edge.errors import BearingEdgeError

# These mirror firmware/sampler.c and firmware/boards/atmega328p.c.
MARKER = b"BRG-SET1"
FIELDS = struct.Struct("<fII")
RATE_HZ = 25_600
BLOCK_SAMPLES = 128
ADC_COUNTS = 4096


@dataclass(frozen=True)
class Settings:
    sensitivity_mv_g: float
    reference_v: float
    burst_s: float = 1.0
    interval_s: float = 10.0

    def __post_init__(self) -> None:
        if self.interval_s < self.burst_s:
            raise BearingEdgeError(
                f"A burst of {self.burst_s:g} s does not fit in an interval of {self.interval_s:g} s. "
                "Lengthen --interval."
            )

    @property
    def g_per_count(self) -> float:
        return 1000 * self.reference_v / ADC_COUNTS / self.sensitivity_mv_g


def make_image(settings: Settings) -> bytes:
    """Bootloaders cannot all write the EEPROM, so the settings go into the program itself."""
    blocks = (round(seconds * RATE_HZ / BLOCK_SAMPLES) for seconds in (settings.burst_s, settings.interval_s))
    before, after = files("bearing_export.flash").joinpath("atmega328p.bin").read_bytes().split(MARKER)
    return before + MARKER + FIELDS.pack(settings.g_per_count, *blocks) + after[FIELDS.size :]
