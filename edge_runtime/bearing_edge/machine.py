"""What a machine file tells the monitor, beyond what the signal can."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FaultOrders:
    """Fault frequencies as multiples of the shaft's speed."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float


@dataclass(frozen=True, slots=True)
class Machine:
    name: str | None = None
    rpm: float | None = None
    lead_time_h: float | None = None
    iso_class: str | None = None
    """A key of `bearing_edge.signal.iso_zone.BOUNDARIES_MM_S`."""
    bearing: FaultOrders | None = None
