"""Which snapshots are worth demodulating. Damage grows over many minutes, so those seconds apart need not all be."""

from dataclasses import dataclass

MEASURE_EVERY, JUDGE_EVERY = 20, 60
SPARSE_S = 30.0
JUMP = 2.0  # in power
JUMP_SNAPSHOTS = 4  # running; knocks come singly
JUMP_EVERY, JUMP_BURST = 300, 3  # a level that never settles gets one fresh look in so many snapshots


@dataclass(slots=True)
class Pace:
    count: int = 0
    age_s: float = 0.0
    urgent: int = 0
    """How many of the next snapshots are taken whatever their spacing."""
    power: float = 0.0
    """The level that the average stands for."""
    run: int = 0
    """Snapshots running that were far above that level, or (negative) far below."""
    debt: int = 0
    """Quiet snapshots that it would take to pay for the recent jumps."""

    def step(self, age_s: float | None) -> tuple[bool, bool]:
        """Whether to demodulate the snapshot that has come, and whether to judge the average after it."""
        prompt = age_s is None or age_s - self.age_s >= SPARSE_S or self.urgent > 0
        self.count, self.age_s, self.urgent = self.count + 1, age_s or 0.0, max(0, self.urgent - 1)
        return prompt or self.count % MEASURE_EVERY == 0, prompt or self.count % JUDGE_EVERY == 0

    def jumped(self, power: float) -> bool:
        """Whether the level has moved far, and stayed there."""
        side = (power > JUMP * self.power) - (JUMP * power < self.power)
        self.run = self.run + side if self.run * side > 0 else side
        self.debt = max(0, self.debt - 1)
        if abs(self.run) < JUMP_SNAPSHOTS and self.power:
            return False
        self.power, self.run = power, 0
        if self.debt > JUMP_BURST * JUMP_EVERY:
            return False
        self.debt += JUMP_EVERY
        return True
