"""Trains of impacts: lines of the envelope with their harmonics."""

from dataclasses import dataclass
from math import hypot

from bearing_edge.diagnosis.envelope import Band
from bearing_edge.diagnosis.lines import SMEAR, Line, nearest

# Noise is given about 50,000 chances a judgement (bands, bins, and places for the harmonics), 3 million times a year.
# The sum of three surprises passes 33 with a probability of 2.7e-12, which makes under 0.5 a year.
LEAST_SURPRISE = 33.0
LEAST_SHARPNESS = 0.25  # impacts have harmonics; the smooth swell from a vane or a magnetic pole has next to none
LEAST_SHARE = 0.4  # of the tallest faster line, whose high harmonics fold back as faint false ones


@dataclass(frozen=True, slots=True)
class Train:
    band: Band
    harmonics: dict[int, Line]
    neighbours: list[Line]
    """Every line in this band's envelope."""
    sharpness: float
    """The second and third harmonics together, against the first."""

    @property
    def line(self) -> Line:
        return self.harmonics[1]

    @property
    def depth(self) -> float:
        """Of the first three harmonics together."""
        return self.line.height * hypot(1, self.sharpness)

    @property
    def strength(self) -> float:
        """Above 1, deeper than a sound bearing's modulation."""
        return self.depth / self.band.least_depth

    def keeps(self, share: float) -> bool:
        """Whether the fourth harmonic, and each before it, still has this share of the first's height."""
        return sum(line.height >= share * self.line.height for line in self.harmonics.values()) == 4

    def height_at(self, hz: float) -> float:
        line = nearest(self.neighbours, hz, self.line.error_hz + 0.003 * hz)
        return line.height if line else 0.0

    def sidebands(self, spacing_hz: float) -> int:
        """How many lines flank the first two harmonics at that distance."""
        carriers = [line for order, line in self.harmonics.items() if order <= 2]
        places = [(line.hz + side * spacing_hz, line.error_hz) for line in carriers for side in (-1, 1)]
        return sum(bool(nearest(self.neighbours, hz, error_hz + 0.04 * spacing_hz)) for hz, error_hz in places)


def find_trains(band: Band, lines: list[Line], least_strength: float) -> list[Train]:
    if sum(line.surprise for line in lines) < LEAST_SURPRISE:
        return []
    trains = []
    for line in lines:
        if line.height < 0.5 * least_strength * band.least_depth:
            continue
        error_hz = max(line.error_hz, 0.7 * SMEAR * line.hz)
        above = [other for other in lines if other.hz > 1.5 * line.hz]
        harmonics = {1: line} | {n: other for n in (2, 3, 4) if (other := nearest(above, n * line.hz, n * error_hz))}
        overtones = [harmonics[order] for order in (2, 3) if order in harmonics]
        train = Train(band, harmonics, lines, hypot(*(other.height for other in overtones)) / line.height)
        if (
            train.strength >= least_strength
            and train.sharpness >= LEAST_SHARPNESS
            and all(line.height >= LEAST_SHARE * other.height for other in above)
            and line.surprise + sum(other.surprise for other in overtones) >= LEAST_SURPRISE
            # A few tones beat with one another, but only a long comb of them is a train of impacts.
            and (band.whitened or train.keeps(0.2))
        ):
            trains.append(train)
    return trains
