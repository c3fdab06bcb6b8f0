"""From averaged envelope spectra to a finding: which train of impacts, if any, only a bearing explains."""

from bearing_edge.diagnosis.average import Average
from bearing_edge.diagnosis.finding import Finding
from bearing_edge.diagnosis.lines import Line, find_lines
from bearing_edge.diagnosis.shaft import NOMINAL_RANGE, Shaft, find_shaft
from bearing_edge.diagnosis.trains import Train, find_trains
from bearing_edge.machine import FaultOrders
from bearing_edge.verdict import Fault

SLIP = 0.018  # rolling elements skid, and load changes the contact angle
LOCKED = 0.003  # a line this near to a whole order turns with the shaft
LOWEST_ORDER = 1.5  # no rolling element passes a race's defect less often
LEAST_RATE = 8  # times the highest fault frequency: the band must hold its harmonics on both sides of a resonance
FEWEST_BINS = 4
RIVAL = 1.3  # a train this much stronger than the one that fits means that the speed or the geometry is wrong
# No sound bearing modulates at its ball spin frequency, so less is enough. Many do at the cage's, as do damaged balls.
LEAST_STRENGTH: dict[Fault | None, float] = {None: 1.0, "outer_race": 1.0, "inner_race": 1.0, "ball": 0.75, "cage": 2.0}
LABELS: dict[Fault, str] = {"outer_race": "BPFO", "inner_race": "BPFI", "ball": "2×BSF", "cage": "FTF"}


def fault_orders(bearing: FaultOrders) -> dict[Fault, float]:
    """A ball's defect strikes both races in each turn."""
    return {"outer_race": bearing.bpfo, "inner_race": bearing.bpfi, "ball": 2 * bearing.bsf, "cage": bearing.ftf}


def survey(average: Average, measured: bool) -> tuple[list[list[Line]], list[Line], Shaft | None]:
    """The lines of each band's envelope, those of the vibration itself, and the shaft that they show."""
    *envelopes, vibration = find_lines(average.power, average.bin_hz, average.segments)
    return envelopes, vibration, find_shaft(average.shaft_hz, measured, vibration, envelopes[0], average.bin_hz)


def judge(average: Average, bearing: FaultOrders | None, measured: bool, leniency: float) -> Finding:
    """`leniency`, 1 or less, scales the depth that is asked for."""
    envelopes, vibration, shaft = survey(average, measured)
    trains = [
        train
        for band, lines in zip(average.bands, envelopes, strict=True)
        for train in find_trains(band, lines, leniency * min(LEAST_STRENGTH.values()))
        if train.line.hz >= FEWEST_BINS * average.bin_hz and not has_other_cause(train.line, shaft, vibration)
    ]
    trains.sort(key=lambda train: (train.band.whitened, train.strength), reverse=True)
    lowest_hz = LOWEST_ORDER * shaft.hz if shaft else 0.0
    passing = [train for train in trains if train.line.hz >= lowest_hz and train.strength >= leniency]
    obstacle = obstacle_to_naming(average, bearing, shaft)

    if bearing and shaft and not obstacle:
        fits = [(train, fault) for train in trains if (fault := fitting_fault(train, bearing, shaft, measured))]
        # A damaged ball is carried round by the cage, so the cage is named last.
        for train, fault in sorted(fits, key=lambda fit: fit[1] == "cage"):
            rivals = [other.strength for other in passing if other.band == train.band]
            if train.strength >= max(leniency * LEAST_STRENGTH[fault], max(rivals, default=0) / RIVAL):
                return Finding(True, fault, named_evidence(train, fault, bearing, shaft))
    if not passing:
        return Finding(evidence=f"No fault can be named: {obstacle}." if obstacle else "")
    if not bearing or not average.shaft_hz:
        obstacle = "give the speed and the bearing's geometry in a machine file to name the part"
    reason = obstacle or "they fit no single fault frequency, so check the bearing's geometry and the speed"
    return Finding(True, None, f"Periodic impacts {described(passing[0], shaft)}; {reason}.")


def has_other_cause(line: Line, shaft: Shaft | None, vibration: list[Line]) -> bool:
    """Teeth, vanes, looseness and misalignment repeat a whole number of times a turn; a bearing's impacts never do."""
    if shaft and line.is_multiple(shaft.hz, shaft.error_hz + LOCKED * shaft.hz):
        return True
    # Magnetic pull comes at twice the mains frequency, and a rectifier's ripple at six times.
    hum = [other for other in vibration if other.is_mains(1)]
    return line.is_mains(1, 2, 6) or any(line.is_multiple(other.hz, other.error_hz) for other in hum)


def obstacle_to_naming(average: Average, bearing: FaultOrders | None, shaft: Shaft | None) -> str:
    if not bearing or not shaft or not average.shaft_hz:
        return ""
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
            f"the spectrum shows a shaft at about {60 * shaft.hz:.0f} rpm, which contradicts the given "
            f"{60 * average.shaft_hz:.0f} rpm; check the speed"
        )
    return ""


def fitting_fault(train: Train, bearing: FaultOrders, shaft: Shaft, measured: bool) -> Fault | None:
    """The one fault whose frequency this train has. Where two lie close, the sidebands decide."""
    low, high = NOMINAL_RANGE if shaft.source == "given" and not measured else (1.0, 1.0)
    slack = max(SLIP, shaft.error_hz / shaft.hz + train.line.error_hz / train.line.hz)
    shares = {fault: train.line.hz / (order * shaft.hz) for fault, order in fault_orders(bearing).items()}
    fitting = [fault for fault, share in shares.items() if min(low, 1 - slack) <= share <= max(high, 1 + slack)]
    if len(fitting) > 1:
        counts = {fault: sidebands(train, fault, bearing, shaft) for fault in fitting}
        fitting = [fault for fault in fitting if counts[fault] == max(counts.values())]
    return fitting[0] if len(fitting) == 1 else None


def sidebands(train: Train, fault: Fault, bearing: FaultOrders, shaft: Shaft) -> int:
    """An inner race's defect goes through the load zone with the shaft, and a ball's with the cage."""
    orders = {"inner_race": 1.0, "ball": bearing.ftf}
    return train.sidebands(orders[fault] * shaft.hz) if fault in orders else 0


def described(train: Train, shaft: Shaft | None) -> str:
    order = f" ({train.line.hz / shaft.hz:.2f}× shaft speed)" if shaft else ""
    return (
        f"at {train.line.hz:.1f} Hz{order}, with {len(train.harmonics)} harmonics "
        f"and a modulation depth of {train.depth:.2f} in the envelope ({train.band})"
    )


def named_evidence(train: Train, fault: Fault, bearing: FaultOrders, shaft: Shaft) -> str:
    flanks = ""
    if sidebands(train, fault, bearing, shaft):
        flanks = f", and has sidebands at the {'cage' if fault == 'ball' else 'shaft'}'s speed"
    return (
        f"{fault.replace('_', ' ').capitalize()} damage: impacts {described(train, shaft)}; "
        f"that fits {LABELS[fault]}, {fault_orders(bearing)[fault] * shaft.hz:.1f} Hz{flanks}."
    )
