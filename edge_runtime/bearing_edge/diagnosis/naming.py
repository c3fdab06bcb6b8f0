"""Which part of a bearing a train of impacts points to."""

from bearing_edge.diagnosis.shaft import NOMINAL_RANGE, Shaft
from bearing_edge.diagnosis.trains import Train
from bearing_edge.machine import FaultOrders
from bearing_edge.verdict import Fault

# Rolling elements skid, and thrust changes the contact angle. The wider margin is only for a train with no rival.
SLIP, LONE_SLIP = 0.018, 0.035
RIVAL, LONE_RIVAL = 1.3, 0.5  # times the train's strength: more, unexplained, casts doubt on the speed or geometry
# No sound bearing modulates at its ball spin frequency, so less is enough. Many do at the cage's, as do damaged balls.
LEAST_STRENGTH: dict[Fault, float] = {"outer_race": 1.0, "inner_race": 1.0, "ball": 0.75, "cage": 1.0}
HOLD = 0.7  # of the depth that raised a finding keeps it
LABELS: dict[Fault, str] = {"outer_race": "BPFO", "inner_race": "BPFI", "ball": "2×BSF", "cage": "FTF"}


def fault_orders(bearing: FaultOrders) -> dict[Fault, float]:
    """A ball's defect strikes both races in each turn."""
    return {"outer_race": bearing.bpfo, "inner_race": bearing.bpfi, "ball": 2 * bearing.bsf, "cage": bearing.ftf}


def sideband_orders(bearing: FaultOrders) -> dict[Fault, float]:
    """An inner race's defect goes through the load zone with the shaft, and a ball's with the cage."""
    return {"inner_race": 1.0, "ball": bearing.ftf}


def sidebands(train: Train, fault: Fault, bearing: FaultOrders, shaft: Shaft) -> int:
    order = sideband_orders(bearing).get(fault)
    return train.sidebands(order * shaft.hz) if order else 0


def name_fault(
    trains: list[Train], bearing: FaultOrders, shaft: Shaft, held: Fault | None
) -> tuple[Train, Fault] | None:
    """The first train that fits one fault. A damaged ball is carried round by the cage, so the cage comes last."""
    passing = [train for train in trains if train.line.hz > shaft.hz]
    for train in passing + [train for train in trains if train.line.hz < shaft.hz]:
        rivals = [other for other in passing if other.band.whitened == train.band.whitened]
        rivalry = max((other.strength for other in rivals if not related(other, train, shaft)), default=0)
        fault = fitting_fault(train, bearing, shaft, SLIP)
        loosely = fitting_fault(train, bearing, shaft, LONE_SLIP)
        if not fault and (loosely == held or rivalry < LONE_RIVAL * train.strength):
            fault = loosely
        if (
            fault
            and train.strength >= LEAST_STRENGTH[fault] * (HOLD if fault == held else 1)
            and max((other.strength for other in rivals), default=0) <= RIVAL * train.strength
            and stands_alone(train, fault, rivals, sidebands(train, fault, bearing, shaft))
        ):
            return train, fault
    return None


def stands_alone(train: Train, fault: Fault, rivals: list[Train], flanks: int) -> bool:
    """Whether the train is the cause of the lines around it, rather than an effect of one of them."""
    line = train.line
    if fault == "cage":  # a broken cage knocks, whereas other faults merely swell and fade at its speed
        return train.keeps(0.6) and all(other.height <= 1.2 * line.height for other in train.neighbours)
    if fault == "ball" and flanks:  # it may strike one race harder than the other, which puts a line at BSF itself
        return True
    slower = (other.line for other in rivals if other.strength >= 0.9 * train.strength)
    return not any(line.is_multiple(other.hz, other.error_hz) > 1 for other in slower)


def related(other: Train, train: Train, shaft: Shaft) -> bool:
    """Whether the other is this train again: its harmonic, or a sideband at the shaft's speed."""
    apart = (other.line.hz - train.line.hz) / shaft.hz
    return abs(apart - round(apart)) < 0.05 or bool(other.line.is_multiple(train.line.hz, 0.01 * train.line.hz))


def fitting_fault(train: Train, bearing: FaultOrders, shaft: Shaft, slip: float) -> Fault | None:
    """The one fault whose frequency this train has. Where two fit, sidebands decide, or else a clearly closer fit."""
    low, high = 1 - slip, 1 + slip
    if not shaft.error_hz:
        low, high = min(low, NOMINAL_RANGE[0]), max(high, NOMINAL_RANGE[1])
    doubt = shaft.error_hz / shaft.hz if shaft.error_hz > 0.01 * shaft.hz else 0.0
    shares = {fault: train.line.hz / (order * shaft.hz) for fault, order in fault_orders(bearing).items()}
    fitting = [fault for fault, share in shares.items() if low - doubt <= share <= high + doubt]
    if len(fitting) > 1:
        counts = {fault: sidebands(train, fault, bearing, shaft) for fault in fitting}
        fitting = [fault for fault in fitting if counts[fault] == max(counts.values())]
    if len(fitting) > 1 and shaft.error_hz and not doubt:
        fitting = [fault for fault in fitting if abs(shares[fault] - 1) < SLIP / 2]
    return fitting[0] if len(fitting) == 1 else None
