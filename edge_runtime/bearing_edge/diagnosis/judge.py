"""From averaged envelope spectra to a finding: which train of impacts, if any, only a bearing explains."""

from dataclasses import dataclass

from bearing_edge.diagnosis.average import Average
from bearing_edge.diagnosis.finding import Finding
from bearing_edge.diagnosis.lines import find_lines
from bearing_edge.diagnosis.naming import HOLD, LABELS, LEAST_STRENGTH, fault_orders, name_fault, sidebands
from bearing_edge.diagnosis.other_causes import lowest_hz, may_turn_with_shaft, unexplained
from bearing_edge.diagnosis.shaft import NOMINAL_RANGE, Shaft, check_speed, contradiction, find_speed
from bearing_edge.diagnosis.trains import Train, find_trains
from bearing_edge.machine import FaultOrders
from bearing_edge.verdict import Fault

LEAST_RATE = 8  # times the highest fault frequency: the band must hold its harmonics on both sides of a resonance
FEWEST_BINS = 4
LEAST_BLIND_S = 0.95  # of signal, to give an unknown shaft's line a chance to show before doing without it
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
            shaft = (
                contradiction(shaft, possible_hz, bearing.ftf if bearing else None, vibration, envelopes[0]) or shaft
            )
    return Survey(unexplained(trains, shaft, vibration), shaft)


def judge(average: Average, bearing: FaultOrders | None, measured: bool, held: Finding) -> Finding:
    """`measured` says that the speed is the sensor's. `held` is the finding so far, which is easier to keep."""
    seen = survey(average, bearing, measured)
    shaft = seen.shaft
    obstacle = "give the speed and the bearing's geometry in a machine file to name the part"
    possible = bearing and average.shaft_hz
    if bearing and shaft and possible:
        obstacle = obstacle_to_naming(average, bearing, shaft)
        if not obstacle and not average.is_fragile and (named := name_fault(seen.trains, bearing, shaft, held.fault)):
            return Finding(True, named[1], named_evidence(*named, bearing, shaft))
    if average.is_fragile or (not shaft and average.segments < LEAST_BLIND_S * average.bin_hz):
        obstacle = obstacle if possible and obstacle else "there is too little signal so far; a second or more is best"
        return Finding(evidence=f"No fault can be named: {obstacle}.")
    least = HOLD if held.impacts else 1.0
    for train in seen.trains:
        if train.strength >= least and train.line.hz >= lowest_hz(shaft) and not may_turn_with_shaft(train.line, shaft):
            obstacle = obstacle or "they fit no single fault frequency, so check the bearing's geometry and the speed"
            return Finding(True, None, f"Periodic impacts {described(train, shaft)}; {obstacle}.")
    return Finding(evidence=f"No fault can be named: {obstacle}." if possible and obstacle else "")


def possible_speeds(shaft: Shaft, trains: list[Train], bearing: FaultOrders | None) -> list[float]:
    """The given speed, and any in its range at which one of the strongest trains would be a fault's."""
    if shaft.error_hz or not bearing:
        return [shaft.hz]
    passing_hz = [train.line.hz for train in trains if train.line.hz > 2 * shaft.hz]
    implied_hz = (hz / order for hz in passing_hz[:3] for order in fault_orders(bearing).values())
    return [shaft.hz, *(hz for hz in implied_hz if NOMINAL_RANGE[0] <= hz / shaft.hz <= NOMINAL_RANGE[1])]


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
