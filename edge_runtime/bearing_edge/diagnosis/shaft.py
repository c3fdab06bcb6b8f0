"""The shaft's true speed, from its own lines in the vibration or the envelope."""

from dataclasses import dataclass
from typing import Literal

from bearing_edge.diagnosis.lines import Line, nearest

# An induction motor runs up to 5% under its synchronous speed, and a lightly loaded one 3% over its nameplate.
NOMINAL_RANGE = (0.94, 1.04)
NOMINAL_ERROR, MEASURED_ERROR = 0.015, 0.007
FASTEST_UNTOLD_HZ = 65.0  # a two-pole motor on 60 Hz mains
SLOWEST_UNTOLD_HZ = 4.0
CAGE_ORDERS = (0.33, 0.48)
SEEN = 8.0  # the surprise of a line that can be relied on


@dataclass(frozen=True, slots=True)
class Shaft:
    hz: float
    error_hz: float
    """0 for a nameplate's speed that nothing has confirmed, which may be anywhere in NOMINAL_RANGE."""
    source: Literal["confirmed", "given", "found", "contradicted"]
    """A given speed is confirmed by its own line, or contradicted by another shaft's; one not given is found."""


def contradiction(
    shaft: Shaft, possible_hz: list[float], cage_order: float | None, vibration: list[Line], envelope: list[Line]
) -> Shaft | None:
    """Another shaft, whose lines none of the possible speeds explains, and which outweigh those that they do."""
    margins = {1.0: 0.012, 2.0: 0.012}  # by order
    if cage_order:  # a defect also meets the cage: at the cage's speed, or at its speed relative to the shaft
        margins |= {n * order: 0.025 for n in (1, 2, 3, 4) for order in (cage_order, 1 - cage_order)}
    lines = [line for line in vibration if not line.is_mains(1, 2)] + envelope
    fastest_hz = max(FASTEST_UNTOLD_HZ, 2.2 * shaft.hz)
    slow = [line for line in lines if line.surprise >= SEEN and SLOWEST_UNTOLD_HZ <= line.hz <= fastest_hz]
    expected = [(order * hz, margin) for order, margin in margins.items() for hz in possible_hz]
    strays = [line for line in slow if all(abs(hz - line.hz) > margin * hz + line.error_hz for hz, margin in expected)]
    rival = max((comb(line, 1, lines) for line in strays), key=surprise, default=[])
    taken = {line for _, line in rival} | set(strays)
    if surprise(rival) < max(SEEN, sum(line.surprise for line in slow if line not in taken)):
        return None
    return Shaft(*fundamental(rival), "contradicted")


def check_speed(given_hz: float, measured: bool, lines: list[Line]) -> Shaft:
    """Sharpen a speed with the lines near it. `measured` says that it is the sensor's, rather than the nameplate's."""
    low_hz, high_hz = (given_hz * share for share in NOMINAL_RANGE)
    combs = [
        comb(line, order, lines)
        for line in lines
        for order in (1, 2)
        if order * low_hz - line.error_hz <= line.hz <= order * high_hz + line.error_hz
    ]
    best = max(combs, key=lambda harmonics: surprise(without_hum(harmonics)), default=[])
    if surprise(without_hum(best)) < SEEN:
        return Shaft(given_hz, MEASURED_ERROR * given_hz / 2 if measured else 0.0, "given")
    given = Line(given_hz, given_hz * (MEASURED_ERROR if measured else NOMINAL_ERROR), 0.0, 0.0)
    seen = surprise([(order, line) for order, line in best if order == 1]) >= SEEN
    return Shaft(*fundamental([(1, given), *best]), "confirmed" if seen else "given")


def find_speed(lines: list[Line]) -> Shaft | None:
    """No rotor is balanced, so the slow line of greatest velocity is the shaft's, or with misalignment its multiple."""
    slow = [line for line in lines if line.surprise >= SEEN and SLOWEST_UNTOLD_HZ <= line.hz <= FASTEST_UNTOLD_HZ]
    slow = [line for line in slow if not any(is_cage(line, other) for other in slow)]
    if not slow:
        return None
    best = max(slow, key=lambda line: (not line.is_mains(1), line.height / line.hz))
    orders = (best.is_multiple(line.hz, line.error_hz) for line in lines if line.surprise >= SEEN)
    order = next((order for order in orders if order in (2, 3)), 1)
    return Shaft(*fundamental(comb(best, order, lines)), "found")


def is_cage(line: Line, shaft: Line) -> bool:
    return CAGE_ORDERS[0] < line.hz / shaft.hz < CAGE_ORDERS[1] and line.height < shaft.height


def comb(line: Line, order: int, lines: list[Line]) -> list[tuple[int, Line]]:
    """The first three harmonics of the frequency that this line is that multiple of. A fourth might be a bearing's."""
    hz, error_hz = line.hz / order, line.error_hz / order
    found = ((n, line if n == order else nearest(lines, n * hz, min(n * error_hz, 0.03 * hz))) for n in (1, 2, 3))
    return [(n, harmonic) for n, harmonic in found if harmonic]


def without_hum(harmonics: list[tuple[int, Line]]) -> list[tuple[int, Line]]:
    """A line at the mains frequency is no sign of a shaft at half of it."""
    return [(order, line) for order, line in harmonics if order == 1 or not line.is_mains(1, 2, 3)]


def surprise(harmonics: list[tuple[int, Line]]) -> float:
    return sum(line.surprise for _, line in harmonics)


def fundamental(harmonics: list[tuple[int, Line]]) -> tuple[float, float]:
    """The frequency and its error, each line weighing by its precision."""
    weights = [(order / line.error_hz) ** 2 for order, line in harmonics]
    total = sum(weight * line.hz / order for weight, (order, line) in zip(weights, harmonics, strict=True))
    return total / sum(weights), sum(weights) ** -0.5
