"""From averaged envelope spectra to a finding: which train of impacts, if any, only a bearing explains."""

from dataclasses import dataclass

from bearing_edge.diagnosis.average import Average
from bearing_edge.diagnosis.finding import Finding
from bearing_edge.diagnosis.lines import Line, find_lines
from bearing_edge.diagnosis.naming import HOLD, LABELS, LEAST_STRENGTH, fault_orders, name_fault, sidebands
from bearing_edge.diagnosis.shaft import FASTEST_UNTOLD_HZ, NOMINAL_RANGE, PLAIN, Shaft, check_speed, contradiction, find_speed
from bearing_edge.diagnosis.trains import Train, find_trains
from bearing_edge.machine import FaultOrders
from bearing_edge.verdict import Fault

LOCKED = 0.002  # a line this near to a whole order turns with the shaft
LOWEST_ORDER = 1.5  # no race's defect is struck less often
LEAST_RATE = 8  # times the highest fault frequency: the band must hold its harmonics on both sides of a resonance
FEWEST_BINS = 4
LEAST_BLIND_SHARPNESS = 0.35
FAINTEST = HOLD * min(LEAST_STRENGTH.values())


@dataclass(frozen=True, slots=True)
class Survey:
    trains: list[Train]
    """Those that neither the shaft nor the mains explain, the best first."""
    shaft: Shaft | None


def survey(average: Average, bearing: FaultOrders | None, measured: bool) -> Survey:
    *envelopes, vibration = find_lines(average.power, average.bin_hz, average.segments)
    trains = [
        train
        for band, lines in zip(average.bands, envelopes, strict=True)
        for train in find_trains(band, lines, FAINTEST)
        if train.line.hz >= FEWEST_BINS * average.bin_hz
    ]
    trains.sort(key=lambda train: (train.band.whitened, train.strength), reverse=True)
    if not average.shaft_hz:
        shaft = find_speed(vibration)
    elif average.shaft_hz < 2 * average.bin_hz:  # too slow to have a line of its own
        shaft = check_speed(average.shaft_hz, measured, [])
    else:
        shaft = check_speed(average.shaft_hz, measured, vibration + envelopes[0])
        if shaft.source != "confirmed":
            possible_hz = possible_speeds(shaft, trains, bearing)
            shaft = contradiction(shaft, possible_hz, bearing.ftf if bearing else None, vibration, envelopes[0]) or shaft
    return Survey([train for train in trains if not has_other_cause(train, shaft, vibration)], shaft)


def judge(average: Average, bearing: FaultOrders | None, measured: bool, held: Finding) -> Finding:
    """`measured` says that the speed is the sensor's. `held` is the finding so far, which is easier to keep."""
    seen = survey(average, bearing, measured)
    shaft = seen.shaft
    obstacle = "give the speed and the bearing's geometry in a machine file to name the part"
    possible = bearing and average.shaft_hz
    if bearing and shaft and possible:
        obstacle = obstacle_to_naming(average, bearing, shaft)
        if not obstacle and (named := name_fault(seen.trains, bearing, shaft, held.fault)):
            return Finding(True, named[1], named_evidence(*named, bearing, shaft))
    least = HOLD if held.impacts else 1.0
    for train in seen.trains:
        if train.strength >= least and train.line.hz >= lowest_hz(shaft) and not may_be_locked(train.line, shaft):
            obstacle = obstacle or "they fit no single fault frequency, so check the bearing's geometry and the speed"
            return Finding(True, None, f"Periodic impacts {described(train, shaft)}; {obstacle}.")
    return Finding(evidence=f"No fault can be named: {obstacle}." if possible and obstacle else "")


def possible_speeds(shaft: Shaft, trains: list[Train], bearing: FaultOrders | None) -> list[float]:
    """The given speed, and any in its range at which one of the strongest trains would be a fault's."""
    if shaft.error_hz or not bearing:
        return [shaft.hz]
    implied_hz = (train.line.hz / order for train in trains[:3] for order in fault_orders(bearing).values())
    return [shaft.hz, *(hz for hz in implied_hz if NOMINAL_RANGE[0] <= hz / shaft.hz <= NOMINAL_RANGE[1])]


def lowest_hz(shaft: Shaft | None) -> float:
    """Anything slower may be the shaft itself, a belt or a cage."""
    return LOWEST_ORDER * shaft.hz if shaft else FASTEST_UNTOLD_HZ


def has_other_cause(train: Train, shaft: Shaft | None, vibration: list[Line]) -> bool:
    """Teeth, vanes, looseness and misalignment repeat a whole number of times a turn; a bearing's impacts never do."""
    line = train.line
    hum = [other for other in train.neighbours if other.height >= 0.8 * line.height and other.hz < line.hz]
    hum += [other for other in vibration if other.surprise >= PLAIN and other.is_mains(1)]
    return bool(
        (shaft and line.is_multiple(shaft.hz, shaft.error_hz + LOCKED * shaft.hz))
        or train.is_overtone_below(lowest_hz(shaft))
        # Magnetic pull comes at twice the mains frequency, and a rectifier's ripple at six times.
        or line.is_mains(1, 2, 6)
        or any(line.is_multiple(other.hz, other.error_hz) for other in hum if other.is_mains(1, 2))
        # With no shaft to compare with, only their sharpness tells impacts from the swell of a passing vane.
        or (not shaft and train.sharpness < LEAST_BLIND_SHARPNESS)
    )


def may_be_locked(line: Line, shaft: Shaft | None) -> bool:
    """Whether a nominal speed, which nothing has confirmed, leaves room for this line to be a whole order."""
    if shaft is None or shaft.error_hz:
        return False
    return int(line.hz / (NOMINAL_RANGE[0] * shaft.hz)) >= line.hz / (NOMINAL_RANGE[1] * shaft.hz)


def obstacle_to_naming(average: Average, bearing: FaultOrders, shaft: Shaft) -> str:
    highest_hz = max(fault_orders(bearing).values()) * average.shaft_hz
    if average.rate_hz < LEAST_RATE * highest_hz:
        return (
            f"the sample rate, {average.rate_hz:g} Hz, is too slow for fault frequencies up to {highest_hz:.0f} Hz; "
            f"sample at {LEAST_RATE * highest_hz:.0f} Hz or more"
        )
    if average.shaft_hz < 1.5 * average.bin_hz:
        return (
            f"snapshots of {1 / average.bin_hz:.2g} s are too short at {60 * average.shaft_hz:.0f} rpm; "
            f"take {10 / average.shaft_hz:.2g} s or more"
        )
    if shaft.source == "contradicted":
        return (
            f"the spectrum suggests a shaft at about {60 * shaft.hz:.0f} rpm, which contradicts the given "
            f"{60 * average.shaft_hz:.0f} rpm; check the speed"
        )
    return ""


def described(train: Train, shaft: Shaft | None) -> str:
    order = f" ({train.line.hz / shaft.hz:.2f}× shaft speed)" if shaft else ""
    return (
        f"at {train.line.hz:.1f} Hz{order}, with {len(train.harmonics)} harmonics "
        f"and a modulation depth of {train.depth:.2f} in the envelope ({train.band})"
    )


def named_evidence(train: Train, fault: Fault, bearing: FaultOrders, shaft: Shaft) -> str:
    flanks = ""
    if sidebands(train, fault, bearing, shaft):
        flanks = f", with sidebands at the {'cage' if fault == 'ball' else 'shaft'}'s speed"
    return (
        f"{fault.replace('_', ' ').capitalize()} damage: impacts {described(train, shaft)}; "
        f"that fits {LABELS[fault]} ({fault_orders(bearing)[fault] * shaft.hz:.1f} Hz){flanks}."
    )
