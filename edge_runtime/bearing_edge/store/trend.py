"""A trend in fixed memory: the more verdicts arrive, the fewer of them it takes."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bearing_edge.verdict import Verdict


class Point(NamedTuple):
    bearing: int
    """Counts the bearings that this sensor has watched, from 1."""
    unix_s: float
    """The host's wall clock: a label for people, from which nothing is worked out."""
    verdict: Verdict


# What thinning spares, for as long as there is room.
_LANDMARKS: tuple[Callable[[Point], object], ...] = (
    lambda point: (point.bearing, point.verdict["alarm"], point.verdict["state"]),
    lambda point: (point.bearing, point.verdict["alarm"]),
    lambda point: None,
)


def thinned(points: list[Point], limit: int) -> list[Point]:
    """Drop every second point until `limit` are left, sparing the last and those at which something changed."""
    for landmark in _LANDMARKS:
        while len(points) > limit:
            marks = [landmark(point) for point in points]
            last = len(points) - 1
            kept = [point for i, point in enumerate(points) if i % 2 == 0 or i == last or marks[i] != marks[i - 1]]
            stuck, points = len(kept) > 0.9 * len(points), kept
            if stuck:
                break
    return points


class Trend:
    def __init__(self, limit: int, points: Iterable[Point] = ()) -> None:
        self.points = thinned(list(points), limit * 3 // 4)
        self._limit = limit
        self._stride = 1
        self._skipped = 0

    def add(self, bearing: int, verdict: Verdict, changed: bool) -> None:
        self._skipped += 1
        if changed or self._skipped >= self._stride:
            self._skipped = 0
            self.points.append(Point(bearing, time.time(), verdict))
            if len(self.points) > self._limit:
                self.points = thinned(self.points, self._limit * 3 // 4)
                self._stride *= 2
