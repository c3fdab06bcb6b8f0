"""A bearing's condition over time: readings in, state and remaining life out."""

import math
from dataclasses import asdict
from typing import Any, NamedTuple

from bearing_edge.diagnosis.finding import Finding
from bearing_edge.health import reasons
from bearing_edge.health.alarms import Alarms
from bearing_edge.health.baselines import Baselines
from bearing_edge.health.reading import Reading
from bearing_edge.health.regime import LEARNING_SNAPSHOTS
from bearing_edge.life.history import History
from bearing_edge.life.model import LifeModel
from bearing_edge.signal.levels import FLOOR
from bearing_edge.verdict import Life, State

STEADY = math.log(1.2)
"""A rise of the quiet part of a snapshot, which no lone knock gives."""
SEVERE = math.log(1.6)
"""No `danger` from the life model until the quiet part has risen this far."""
_KNOCK = math.log(1.5)


class Judgement(NamedTuple):
    state: State
    reason: str
    indicator: float | None = None
    rul_s: Life | None = None


class Condition:
    def __init__(self, life: LifeModel | None, lead_time_s: float = 0.0) -> None:
        self.baselines, self.history, self.alarms = Baselines(), History(), Alarms()
        self._life, self._lead_time_s = life, lead_time_s

    def unfit(self, reading: Reading) -> Judgement | None:
        """The judgement on a reading that says nothing about the bearing."""
        if self.baselines.is_standing(reading):
            self.alarms.high = self.alarms.failing = 0
            return Judgement("stopped", reasons.STOPPED)
        channel = self.baselines.detached_channel(reading)
        return Judgement("sensor_fault", reasons.detached(channel)) if channel else None

    def judge(self, reading: Reading, finding: Finding, step_s: float) -> Judgement:
        """`reading` is of a running machine, `step_s` of running time after the last."""
        alarms = self.alarms
        if alarms.level is None and self.baselines.discard_standstill(reading):
            self.history = History()
        excess = self.baselines.compare(reading, step_s, healthy=alarms.level is None and not finding.impacts)
        regime = self.baselines.current
        self.history.add(excess, reading, step_s)
        armed = self.history.count >= LEARNING_SNAPSHOTS

        margins = excess - regime.limit
        worst = int(margins.argmax())
        risen, floor = excess.item(worst), max(excess[:, FLOOR].tolist())
        steady = floor > STEADY or max(excess[:, 0].tolist()) - floor < math.log(1.1)
        alarms.weigh(margins.item(worst) if armed else -math.inf, steady, finding.impacts)

        severe = armed and floor > SEVERE
        life, failing = None, False
        if self._life and (alarms.level or severe):
            life, ending = self._life.estimate(self.history)
            failing = (severe and ending) or (armed and bool(alarms.level) and life["p10"] < self._lead_time_s)
        alarms.weigh_danger(failing, recovered=floor < STEADY)

        indicator = round(math.exp(risen), 3) if armed else None
        if alarms.level:
            rise = reasons.rise(worst, risen, reading.rate_hz) if armed else ""
            return Judgement(alarms.level, reasons.damaged(alarms.level, rise, finding), indicator, life)
        if regime.seen <= LEARNING_SNAPSHOTS:
            return Judgement("learning", reasons.learning(regime, finding))
        return Judgement("healthy", reasons.healthy(regime, finding), indicator)

    def dump(self) -> dict[str, Any]:
        return {"baselines": self.baselines.dump(), "history": self.history.dump(), "alarms": asdict(self.alarms)}

    def load(self, saved: dict[str, Any]) -> None:
        self.baselines.load(saved["baselines"])
        self.history.load(saved["history"])
        self.alarms = Alarms(**saved["alarms"])
