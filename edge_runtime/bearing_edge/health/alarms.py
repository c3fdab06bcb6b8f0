"""From evidence to a state, with persistence on the way up and hysteresis on the way down."""

import math
from dataclasses import dataclass

from bearing_edge.verdict import Alarm

WARNING_SNAPSHOTS = 3
KNOCKING_SNAPSHOTS = 12
"""Needed in place of WARNING_SNAPSHOTS when only a part of each snapshot is loud, as under a hammer."""
DANGER_SNAPSHOTS = 2
CALM_SNAPSHOTS = 60
HYSTERESIS = math.log(1.15)


@dataclass(slots=True)
class Alarms:
    level: Alarm | None = None
    """The bearing's present condition."""
    latched: Alarm | None = None
    """The worst since the last acknowledgement."""
    high: int = 0
    failing: int = 0
    calm: int = 0

    def weigh(self, margin: float, steady: bool, impacts: bool) -> None:
        """`margin` is the logarithm of the worst level over its limit; `steady` says that no lone knock explains it."""
        self.high = self.high + (KNOCKING_SNAPSHOTS // WARNING_SNAPSHOTS if steady else 1) if margin > 0 else 0
        if self.level is None and (impacts or self.high >= KNOCKING_SNAPSHOTS):
            self._change("warning")
        elif self.level == "warning":
            self._relax(margin < -HYSTERESIS and not impacts, to=None)

    def weigh_danger(self, failing: bool, recovered: bool) -> None:
        self.failing = self.failing + 1 if failing else 0
        if self.level == "warning" and self.failing >= DANGER_SNAPSHOTS:
            self._change("danger")
        elif self.level == "danger":
            self._relax(recovered and not failing, to="warning")
        if self.level and self.latched != "danger":
            self.latched = self.level

    def pause(self) -> None:
        """The machine stands. It will pass through its resonances as it starts, so that gets some grace."""
        self.high, self.failing = -KNOCKING_SNAPSHOTS, 0

    def _relax(self, calm: bool, to: Alarm | None) -> None:
        self.calm = self.calm + 1 if calm else 0
        if self.calm >= CALM_SNAPSHOTS:
            self._change(to)

    def _change(self, level: Alarm | None) -> None:
        self.level, self.calm = level, 0
