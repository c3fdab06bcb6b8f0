"""The waveform of a simulated machine: shaft tones, and noise and impacts that ring the housing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_data.simulator.degradation import damage
from bearing_data.simulator.scenario import Scenario
from bearing_edge.snapshot import Snapshot

HEALTHY_G = 0.3
SENSOR_NOISE_G = 0.003
SHAFT_TONES_G = np.array([0.02, 0.008, 0.004])
SLIP = 0.01
"""The scatter of the time between impacts: rolling elements slide a little."""
DAY_S = 86_400.0


def simulate(scenario: Scenario) -> Iterator[Snapshot]:
    course, housing, random = map(np.random.default_rng, np.random.SeedSequence(scenario.seed).spawn(3))
    shares = np.arange(1, scenario.snapshots + 1) / scenario.snapshots
    gains = np.ones(scenario.snapshots)
    if scenario.fault:
        progress = np.clip((shares - scenario.onset) / (1 - scenario.onset), 0, 1)
        head_start = 0.25 if scenario.onset == 0 else 0.0
        gains = scenario.failure_gain ** (head_start + (1 - head_start) * damage(scenario.shape, progress, course))
    machine = _Machine(scenario, housing, random)
    for number, (share, gain) in enumerate(zip(shares, gains, strict=True)):
        time_s = number * scenario.interval_s
        speed, load = next(((s, w) for at, s, w in reversed(scenario.duties) if share > at), (1.0, 1.0))
        if any(start < share <= end for start, end in scenario.stops):
            speed, samples_g = 0.0, random.normal(0, SENSOR_NOISE_G, (scenario.channels, scenario.samples))
        else:
            samples_g = machine.vibration(share, gain, speed, speed * load * _drift(scenario, time_s))
        rpm = speed * scenario.rpm if scenario.reports_rpm else 0.0
        yield Snapshot(samples_g.astype(np.float32), scenario.rate_hz, time_s, rpm)


def _drift(scenario: Scenario, time_s: float) -> float:
    days = time_s / DAY_S
    weather = 0.5 * math.sin(2 * math.pi * days) + 0.5 * math.sin(2 * math.pi * days / 365)
    return (1 + scenario.run_in * math.exp(-days / 2)) * (1 + scenario.temperature_drift * weather)


class _Machine:
    def __init__(self, scenario: Scenario, housing: np.random.Generator, random: np.random.Generator) -> None:
        self.scenario, self.random = scenario, random
        self.time_s = np.arange(scenario.samples) / scenario.rate_hz
        bins = np.linspace(0, 1, scenario.samples // 2 + 1)
        # Three structural resonances a channel, placed as shares of the Nyquist frequency.
        centres = housing.uniform([0.08, 0.22, 0.5], [0.18, 0.42, 0.8], (scenario.channels, 3))[..., None]
        modes = 2j * 0.06 * bins * centres / (centres**2 - bins**2 + 2j * 0.06 * bins * centres)
        self.noise_path = _unit_gain(0.25 + modes[:, 0] + 0.6 * modes[:, 1] + 0.3 * modes[:, 2])
        self.impact_path = _unit_gain(0.2 * modes[:, 0] + modes[:, 1] + housing.uniform(0.3, 1) * modes[:, 2])
        self.impact_path *= np.linspace(1, 0.6, scenario.channels)[:, None]
        self.hiss_path = _unit_gain(np.minimum(bins / 0.3, 1.0)[None] ** 2 + 0j)

    def vibration(self, share: float, gain: float, speed: float, level: float) -> NDArray[np.float64]:
        """(channels, samples) in g. `gain` is what damage has done to the RMS; `level` what operation has."""
        scenario, random = self.scenario, self.random
        shaft_hz = speed * scenario.rpm / 60
        roughness = gain**0.5
        noise = random.standard_normal((scenario.channels, scenario.samples))
        spectrum = np.fft.rfft(noise) * (roughness * self.noise_path)
        if gain > 1:
            spectrum += np.fft.rfft(self._impacts(shaft_hz)) * (math.sqrt(gain**2 - roughness**2) * self.impact_path)
        if random.random() < scenario.knocks:
            blow = np.exp(-2j * np.pi * random.integers(scenario.samples) * np.fft.rfftfreq(scenario.samples))
            spectrum += blow * self.impact_path * random.uniform(1, 4) * math.sqrt(scenario.samples)
        if scenario.cavitation is not None and share > scenario.cavitation:  # bubbles collapse at random moments
            bubbles = random.standard_normal(scenario.samples) * (random.random(scenario.samples) < 0.1)
            spectrum += np.fft.rfft(bubbles) * (6 * self.hiss_path)
        tones_g = SHAFT_TONES_G * speed**2
        if scenario.unbalance is not None and share > scenario.unbalance:
            tones_g = tones_g * [30, 3, 1]
        turns = shaft_hz * self.time_s + random.random()
        tones = tones_g @ np.sin(2 * np.pi * np.outer([1, 2, 3], turns))
        return np.fft.irfft(spectrum, scenario.samples) * (HEALTHY_G * level * random.lognormal(0, 0.02)) + tones

    def _impacts(self, shaft_hz: float) -> NDArray[Any]:
        """One impulse each time a rolling element meets the defect, scaled to an RMS of about 1."""
        scenario, random, orders = self.scenario, self.random, self.scenario.bearing
        # A defect that turns with the shaft or the cage passes in and out of the load zone.
        order, load_zone_order = {
            "outer_race": (orders.bpfo, 0.0),
            "inner_race": (orders.bpfi, 1.0),
            "ball": (2 * orders.bsf, orders.ftf),
            "cage": (orders.ftf, 0.0),
        }[scenario.fault or "outer_race"]
        impact_hz = order * shaft_hz
        count = int(scenario.samples / scenario.rate_hz * impact_hz * 1.1) + 2
        moments_s = (np.cumsum(random.normal(1, SLIP, count)) - random.random()) / impact_hz
        strengths = random.lognormal(0, 0.15, count)
        if load_zone_order:
            strengths *= 0.9 + 0.7 * np.cos(2 * np.pi * (load_zone_order * shaft_hz * moments_s + random.random()))
        places = np.maximum(moments_s * scenario.rate_hz, 0).astype(int)
        train = np.bincount(places, strengths, scenario.samples)[: scenario.samples]
        return train * math.sqrt(scenario.rate_hz / impact_hz)


def _unit_gain(path: NDArray[Any]) -> NDArray[Any]:
    """Scale each row so that white noise passes with its RMS unchanged."""
    return path / np.sqrt(np.mean(np.abs(path) ** 2, axis=-1, keepdims=True))
