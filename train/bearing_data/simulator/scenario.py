"""What happens to a simulated machine, and when."""

from dataclasses import dataclass

from bearing_data.simulator.degradation import Shape
from bearing_edge.machine import FaultOrders, Machine
from bearing_edge.verdict import Fault

ORDERS_6205 = FaultOrders(bpfo=3.585, bpfi=5.415, bsf=2.357, ftf=0.398)


@dataclass(frozen=True)
class Scenario:
    """Moments are given as shares of the run, from 0 to 1."""

    seed: int = 0
    snapshots: int = 600
    interval_s: float = 10.0
    rate_hz: float = 25_600.0
    samples: int = 2560
    channels: int = 2
    rpm: float = 1797.0
    bearing: FaultOrders = ORDERS_6205
    reports_rpm: bool = True
    """Whether the sensor has a tachometer."""

    fault: Fault | None = "outer_race"
    """None for a bearing that stays healthy. A damaged one fails at the end of the run."""
    onset: float = 0.5
    """When damage begins; 0 for a bearing that is damaged when it is fitted."""
    shape: Shape = "exponential"
    failure_gain: float = 12.0
    """RMS at failure, roughly, as a multiple of the healthy level."""

    unbalance: float | None = None
    """When the rotor loses its balance."""
    cavitation: float | None = None
    """When the pump begins to cavitate."""
    stops: tuple[tuple[float, float], ...] = ()
    """When the machine stands still: from, to."""
    duties: tuple[tuple[float, float, float], ...] = ()
    """Changes of operation: when, speed as a multiple of `rpm`, and load as a multiple of the first."""
    run_in: float = 0.0
    """Extra vibration of a new bearing, as a share of its later level. It fades over the first days."""
    temperature_drift: float = 0.0
    """The swing of the level with day and season, as a share of it."""
    knocks: float = 0.0
    """The share of snapshots that catch a lone blow on the housing."""

    def machine(self) -> Machine:
        return Machine(name="simulated", rpm=self.rpm, bearing=self.bearing)


DEMO = Scenario(
    seed=7, snapshots=480, interval_s=3600.0, samples=8192, onset=0.42, shape="accelerating", stops=((0.22, 0.26),)
)
