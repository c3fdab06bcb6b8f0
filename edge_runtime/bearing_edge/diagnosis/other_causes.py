"""What else makes lines in an envelope: the shaft, with its teeth and vanes, and the mains."""

from bearing_edge.diagnosis.lines import Line
from bearing_edge.diagnosis.shaft import FASTEST_UNTOLD_HZ, NOMINAL_RANGE, SEEN, Shaft
from bearing_edge.diagnosis.trains import Train

LOCKED = 0.002  # a line this near to a whole order turns with the shaft
VAGUE = 0.2  # orders of doubt, beyond which a shaft's line cannot say what is a whole order
LOWEST_ORDER = 1.5  # no race's defect is struck less often
SHARP = 0.35  # below this, a train may be no more than the deep swell from a passing vane


def lowest_hz(shaft: Shaft | None) -> float:
    """Anything slower may be the shaft itself, a belt or a cage."""
    return LOWEST_ORDER * shaft.hz if shaft else FASTEST_UNTOLD_HZ


def has_other_cause(train: Train, shaft: Shaft | None, vibration: list[Line]) -> bool:
    return turns_with_shaft(train, shaft) or is_electrical(train, vibration) or is_overtone(train, lowest_hz(shaft))


def turns_with_shaft(train: Train, shaft: Shaft | None) -> bool:
    """Teeth, vanes, looseness and misalignment repeat a whole number of times a turn; a bearing's impacts never do."""
    sharp = train.sharpness >= SHARP
    if shaft is None:
        return not sharp
    if shaft.source == "found" and shaft.error_hz * train.line.hz / shaft.hz > VAGUE * shaft.hz:
        return not sharp or len(train.harmonics) < 3
    return bool(train.line.is_multiple(shaft.hz, shaft.error_hz * (1 if sharp else 2) + LOCKED * shaft.hz))


def may_turn_with_shaft(line: Line, shaft: Shaft | None) -> bool:
    """Whether a nominal speed, which nothing has confirmed, leaves room for this line to be a whole order."""
    if shaft is None or shaft.error_hz:
        return False
    return int(line.hz / (NOMINAL_RANGE[0] * shaft.hz)) >= line.hz / (NOMINAL_RANGE[1] * shaft.hz)


def is_electrical(train: Train, vibration: list[Line]) -> bool:
    """Magnetic pull comes at twice the mains frequency, and a rectifier's ripple at six times."""
    line = train.line
    hum = [other for other in train.neighbours if other.height >= 0.8 * line.height and other.is_mains(1, 2)]
    hum += [other for other in vibration if other.surprise >= 2 * SEEN and other.is_mains(1)]
    return line.is_mains(1, 2, 6) or any(line.is_multiple(other.hz, other.error_hz) for other in hum)


def is_overtone(train: Train, slow_hz: float) -> bool:
    """Whether this line is a harmonic of a far taller one, or one tooth among equals in the comb of a slow one."""
    line = train.line
    for other in train.neighbours:
        order = line.is_multiple(other.hz, other.error_hz)
        if order > 1 and other.hz >= slow_hz and other.height > 2 * line.height:
            return True
        if order > 1 and other.hz < slow_hz:
            teeth = [train.height_at(line.hz * n / order) for n in (order - 1, order + 1)]
            if all(teeth) and sum(teeth) >= 1.4 * line.height:
                return True
    return False
