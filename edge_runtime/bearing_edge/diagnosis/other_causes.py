"""What else makes lines in an envelope: the shaft, with its teeth and vanes, and the mains."""

from bearing_edge.diagnosis.envelope import USUAL_SHAFT_HZ
from bearing_edge.diagnosis.lines import SMEAR, Line
from bearing_edge.diagnosis.shaft import FASTEST_UNTOLD_HZ, NOMINAL_RANGE, SEEN, Shaft
from bearing_edge.diagnosis.trains import Train

LOCKED = 0.002  # a line this near to a whole order turns with the shaft
VAGUE = 0.2  # orders of doubt, beyond which a shaft's line cannot say what is a whole order
LOWEST_ORDER = 1.5  # no race's defect is struck less often
HIGHEST_UNTOLD_ORDER = 12  # faster impacts are more likely a gear's, when nothing else can tell
SHARP = 0.35  # below this, a train may be no more than the deep swell from a passing vane


def lowest_hz(shaft: Shaft | None) -> float:
    """Anything slower may be the shaft itself, a belt or a cage."""
    return LOWEST_ORDER * shaft.hz if shaft else FASTEST_UNTOLD_HZ


def unexplained(trains: list[Train], shaft: Shaft | None, vibration: list[Line]) -> list[Train]:
    buzz = [(hz, train) for hz in (50, 60, 100, 120) for train in trains if train.line.is_multiple(hz, 0.2) == 1]
    return [
        train
        for train in trains
        if not turns_with_shaft(train, shaft)
        and not is_electrical(train, buzz, vibration)
        and not is_overtone(train, lowest_hz(shaft))
    ]


def turns_with_shaft(train: Train, shaft: Shaft | None) -> bool:
    """Teeth, vanes, looseness and misalignment repeat a whole number of times a turn; a bearing's impacts never do."""
    line, sharp = train.line, train.sharpness >= SHARP
    if shaft is None:
        return not sharp or line.hz > HIGHEST_UNTOLD_ORDER * USUAL_SHAFT_HZ
    if shaft.source == "found" and shaft.error_hz * line.hz / shaft.hz > VAGUE * shaft.hz:
        return not (
            sharp
            and line.hz <= HIGHEST_UNTOLD_ORDER * shaft.hz
            and len(train.harmonics) > 2
            and all(other.height <= 1.1 * line.height for other in train.neighbours if other.hz > lowest_hz(shaft))
            and line.surprise >= 3 * SEEN
        )
    if not sharp and may_turn_with_shaft(line, shaft):
        return True
    return bool(line.is_multiple(shaft.hz, shaft.error_hz * (1 if sharp else 2) + LOCKED * shaft.hz))


def may_turn_with_shaft(line: Line, shaft: Shaft | None) -> bool:
    """Whether the speed is so uncertain that this line could be a whole order, though it does not look like one."""
    if shaft is None:
        return False
    if shaft.error_hz:
        order = line.hz / shaft.hz
        return order > HIGHEST_UNTOLD_ORDER and bool(line.is_multiple(shaft.hz, 4 * shaft.error_hz))
    return int(line.hz / (NOMINAL_RANGE[0] * shaft.hz)) >= line.hz / (NOMINAL_RANGE[1] * shaft.hz)


def is_electrical(train: Train, buzz: list[tuple[int, Train]], vibration: list[Line]) -> bool:
    """Magnetic pull comes at twice the mains frequency, and a rectifier's ripple at six times."""
    line = train.line
    hum = [other for other in vibration if other.surprise >= 2 * SEEN and other.is_mains(1)]
    louder_hz = [hz for hz, other in buzz if other.strength >= 0.8 * train.strength]
    return (
        line.is_mains(1, 2, 6)
        or any(line.is_multiple(other.hz, other.error_hz) for other in hum)
        or any(line.is_multiple(hz, SMEAR * hz) for hz in louder_hz)
    )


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
