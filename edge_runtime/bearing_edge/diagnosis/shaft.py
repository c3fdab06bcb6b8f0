"""The shaft's true speed, from its own line in the vibration or the envelope."""

from dataclasses import dataclass
from typing import Literal

from bearing_edge.diagnosis.lines import Line

# An induction motor runs up to 5% under its synchronous speed, and a lightly loaded one 3% over its nameplate.
NOMINAL_RANGE = (0.94, 1.04)
MEASURED_RANGE = (0.98, 1.02)
FASTEST_UNTOLD_HZ = 65.0  # a two-pole motor on 60 Hz mains
SLOWEST_UNTOLD_HZ = 4.0
CAGE_ORDERS = (0.33, 0.48)
FEWEST_BINS = 2.2
SEEN, PLAIN = 8.0, 20.0  # surprise of a line where one is expected, and of one anywhere


@dataclass(frozen=True, slots=True)
class Shaft:
    hz: float
    error_hz: float
    source: Literal["confirmed", "given", "found", "contradicted"]
    """Whether the speed was given and seen, only given, only seen, or seen to differ from the given one."""


def find_shaft(
    given_hz: float, measured: bool, vibration: list[Line], envelope: list[Line], bin_hz: float
) -> Shaft | None:
    """`measured` says that the given speed is the sensor's, rather than the nameplate's."""
    if not given_hz:
        line = likeliest_shaft(vibration, envelope, FASTEST_UNTOLD_HZ)
        return line and Shaft(line.hz, line.error_hz, "found") or None
    if given_hz < FEWEST_BINS * bin_hz:
        return Shaft(given_hz, 0.0, "given")

    low, high = (given_hz * share for share in (MEASURED_RANGE if measured else NOMINAL_RANGE))
    for order in (1, 2):
        near = [
            line
            for line in vibration + envelope
            if line.surprise >= SEEN
            and order * low - line.error_hz <= line.hz <= order * high + line.error_hz
            and not (order == 2 and line.is_mains(1, 2))
        ]
        if near:
            line = min(near, key=lambda line: (line.is_mains(1), line.error_hz))
            if measured and abs(line.hz / order - given_hz) <= line.error_hz:
                return Shaft(given_hz, min(line.error_hz / order, 0.003 * given_hz), "confirmed")
            return Shaft(line.hz / order, line.error_hz / order, "confirmed")

    line = likeliest_shaft(vibration, envelope, max(FASTEST_UNTOLD_HZ, given_hz))
    if line and not line.is_mains(1) and not is_cage(line.hz, given_hz):
        return Shaft(line.hz, line.error_hz, "contradicted")
    return Shaft(given_hz, 0.0, "given")


def is_cage(hz: float, shaft_hz: float) -> bool:
    return CAGE_ORDERS[0] < hz / shaft_hz < CAGE_ORDERS[1]


def likeliest_shaft(vibration: list[Line], envelope: list[Line], fastest_hz: float) -> Line | None:
    """No rotor is balanced, so the slow line of greatest velocity is the shaft's, or with misalignment its multiple."""
    for lines in (vibration, envelope):
        slow = [line for line in lines if line.surprise >= PLAIN and SLOWEST_UNTOLD_HZ <= line.hz <= fastest_hz]
        slow = [line for line in slow if not any(is_cage(line.hz, o.hz) and o.height > line.height for o in slow)]
        if slow:
            best = max(slow, key=lambda line: (not line.is_mains(1), line.height / line.hz))
            for line in lines:
                if line.surprise >= SEEN and (order := best.is_multiple(line.hz, line.error_hz)) in (2, 3):
                    return best._replace(hz=best.hz / order, error_hz=best.error_hz / order)
            return best
    return None
