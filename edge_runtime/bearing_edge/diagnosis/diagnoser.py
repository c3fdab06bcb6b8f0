"""Snapshots in, findings out: when to demodulate, when to start afresh, and when to change one's mind."""

from dataclasses import asdict
from math import isfinite
from typing import Any

from bearing_edge.diagnosis.average import Average
from bearing_edge.diagnosis.finding import Finding
from bearing_edge.diagnosis.judge import judge
from bearing_edge.diagnosis.speed_change import shaft_line_moved, speeds_differ
from bearing_edge.machine import Machine
from bearing_edge.signal.spectrum import Spectrum

# Damage grows over many minutes, so snapshots that come seconds apart need not all be demodulated.
MEASURE_EVERY, JUDGE_EVERY = 16, 48
SPARSE_S = 30.0
JUMP = 2.5  # in power, for two snapshots running: something has happened, so start afresh
DISSENTS = 3  # judgements in a row that it takes to withdraw or rename a finding


class Diagnoser:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.finding = Finding()
        self.average: Average | None = None
        self.measured_speed = False
        self._age_s = 0.0
        self._count = 0
        self._level = 0.0
        self._jumped = False
        self._odd = False
        self._dissents = 0

    def update(self, spectrum: Spectrum, rpm: float, age_s: float | None = None) -> Finding:
        """Take a snapshot of the running machine. `rpm` is the sensor's, or 0. Without `age_s`, none is skipped."""
        average = self._average_for(spectrum, rpm)
        prompt = age_s is None or age_s - self._age_s >= SPARSE_S or average.weight < average.memory or self._odd
        self._age_s = age_s or 0.0
        self._count += 1
        flat = spectrum.centered.ravel()
        level = float(flat @ flat)
        jumped = not self._level / JUMP <= level <= self._level * JUMP
        if not (prompt or self._count % MEASURE_EVERY == 0 or (jumped and self._jumped)) or not isfinite(level):
            self._jumped = jumped
            return self.finding

        power, segments = average.demodulator.measure(spectrum.centered)
        moved = not rpm and average.weight > 0 and shaft_line_moved(average, power[-1])
        self._odd = moved and not self._odd
        if self._odd:  # it is left out, and the next snapshot tells whether the speed has changed
            return self.finding
        if moved or (jumped and self._jumped):
            average.weight = 0.0
        if not average.weight:
            self._level, jumped = level, False
        elif not jumped:
            self._level += (level - self._level) / 4
        self._jumped = jumped
        average.add(power, segments)
        if prompt or average.weight < average.memory or self._count % JUDGE_EVERY == 0:
            self._consider(judge(average, self.machine.bearing, self.measured_speed, self.finding), average)
        return self.finding

    def _average_for(self, spectrum: Spectrum, rpm: float) -> Average:
        """Lines move with the speed, so an average holds one speed and one sensor only."""
        shaft_hz = (rpm or self.machine.rpm or 0.0) / 60
        samples, average = spectrum.centered.shape[1], self.average
        self.measured_speed = rpm > 0
        if (
            average is None
            or (average.samples, average.rate_hz) != (samples, spectrum.rate_hz)
            or (shaft_hz != average.shaft_hz and speeds_differ(shaft_hz, average.shaft_hz, average.bin_hz))
        ):
            average = self.average = Average(samples, spectrum.rate_hz, shaft_hz)
        return average

    def _consider(self, new: Finding, average: Average) -> None:
        old = self.finding
        if new.impacts >= old.impacts and old.fault in (None, new.fault):
            self._dissents = 0
        else:
            # A young average that shows nothing is no sign that the damage has gone.
            self._dissents += new.fault is not None or average.weight >= average.memory
            if self._dissents < DISSENTS:
                return
            self._dissents = 0
        self.finding = old if new == old else new

    def dump(self) -> dict[str, Any]:
        return {
            "finding": asdict(self.finding),
            "average": self.average and self.average.dump(),
            "measured_speed": self.measured_speed,
            "pace": [self._age_s, self._count, self._level, self._jumped, self._odd, self._dissents],
        }

    def load(self, saved: dict[str, Any]) -> None:
        self.finding = Finding(**saved["finding"])
        self.average = saved["average"] and Average.restored(saved["average"])
        self.measured_speed = saved["measured_speed"]
        self._age_s, self._count, self._level, self._jumped, self._odd, self._dissents = saved["pace"]
