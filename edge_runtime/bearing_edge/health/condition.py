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
from bearing_edge.signal.levels import BANDS, FLOOR, RMS
from bearing_edge.verdict import Life, State

STEADY = math.log(1.2)
"""A rise in the quiet part of a snapshot, which no lone knock gives."""
EVEN = math.log(1.1)
"""A snapshot whose RMS leads its quiet part by no more than this over the usual holds no knock."""
SEVERE = math.log(1.5)
"""The life model raises no `danger` below this rise in RMS."""


class Judgement(NamedTuple):
    state: State
    reason: str
    indicator: float | None = None
    rul_s: Life | None = None


class Condition:
    def __init__(self, life: LifeModel | None, lead_time_s: float = 0.0) -> None:
        self.baselines, self.history, self.alarms = Baselines(), History(), Alarms()
        self._life, self._lead_time_s = life, lead_time_s
        self.severe, self.floor = False, 0.0
        """Of the last reading: whether it may raise `danger`, and the excess of its quiet part."""

    def unfit(self, reading: Reading) -> Judgement | None:
        """The judgement on a reading that says nothing about the bearing."""
        if self.baselines.is_standing(reading):
            self.alarms.pause()
            return Judgement("stopped", reasons.STOPPED)
        channel = self.baselines.detached_channel(reading)
        return Judgement("sensor_fault", reasons.detached(channel)) if channel else None

    def judge(self, reading: Reading, finding: Finding, step_s: float) -> Judgement:
        """`reading` is of a running machine, `step_s` of running time after the last."""
        alarms = self.alarms
        if alarms.level is None and self.baselines.discard_standstill(reading):
            self.history = History()
        excess = self.baselines.compare(reading, step_s, healthy=alarms.level is None and not finding.impacts)
        regime, history = self.baselines.current, self.history
        history.add(excess, step_s)
        armed = history.count >= LEARNING_SNAPSHOTS
        history.began_damaged |= finding.impacts and not armed

        margins = excess - regime.limit
        worst = int(margins.argmax())
        loudest = excess.max(axis=0).tolist()
        rms, self.floor = loudest[RMS], loudest[FLOOR]
        steady = self.floor > STEADY or rms - self.floor < EVEN
        alarms.weigh(margins.item(worst) if armed else -math.inf, steady, finding.impacts)

        self.severe = armed and rms > SEVERE and (steady or alarms.level is not None)
        trendless = not history.span_s or (history.began_damaged and rms < SEVERE)
        life, failing = self._outlook(reading, finding, trendless)
        alarms.weigh_danger(failing, recovered=rms < STEADY)

        indicator = round(math.exp(max(rms, *loudest[BANDS])), 3) if armed else None
        if alarms.level:
            risen = excess.item(worst)
            rise = reasons.rise(worst, risen, reading.rate_hz) if armed and risen > EVEN else ""
            caveat = reasons.trendless(history.span_s) if trendless else ""
            return Judgement(alarms.level, reasons.damaged(alarms.level, rise, finding, caveat), indicator, life)
        if regime.seen <= LEARNING_SNAPSHOTS:
            return Judgement("learning", reasons.learning(regime, finding))
        return Judgement("healthy", reasons.healthy(regime, finding), indicator)

    def _outlook(self, reading: Reading, finding: Finding, trendless: bool) -> tuple[Life | None, bool]:
        """The life left, where anything is wrong; and whether it is short enough to count towards `danger`."""
        if not self._life or not (self.alarms.level or self.severe):
            return None, False
        life = self._life.estimate(self.history, reading.levels)
        life_share = life["p50"] / self.history.span_s if self.history.span_s else math.inf
        ending = self.severe and self._life.danger.is_met(life_share, finding.impacts, self.floor)
        return life, ending or (not trendless and life["p10"] < self._lead_time_s)

    def dump(self) -> dict[str, Any]:
        return {"baselines": self.baselines.dump(), "history": self.history.dump(), "alarms": asdict(self.alarms)}

    def load(self, saved: dict[str, Any]) -> None:
        self.baselines.load(saved["baselines"])
        self.history = History.restored(saved["history"])
        self.alarms = Alarms(**saved["alarms"])
