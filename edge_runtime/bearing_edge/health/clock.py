"""A bearing's running time, from the sensor's clock alone."""

from dataclasses import dataclass, field

_REMEMBERED = 5
_LONGEST_GAP = 3


@dataclass(slots=True)
class RunningClock:
    age_s: float = 0.0
    time_s: float | None = None
    boot: int = 0
    gaps_s: list[float] = field(default_factory=list)

    def step_s(self, time_s: float, boot: int) -> float:
        """Time since the last snapshot. Nobody knows what ran during a long gap or a reboot: each counts as one."""
        gap_s = time_s - self.time_s if self.time_s is not None and boot == self.boot else 0.0
        self.time_s, self.boot = time_s, boot
        usual_s = sorted(self.gaps_s)[(len(self.gaps_s) - 1) // 2] if self.gaps_s else max(gap_s, 0.0)
        if gap_s <= 0:
            return usual_s
        self.gaps_s = [*self.gaps_s[1 - _REMEMBERED :], gap_s]
        return gap_s if gap_s <= _LONGEST_GAP * usual_s * (1 + 1e-6) else usual_s
